"""What S3 refuses of a bucket's CORS, website, replication, lifecycle and other settings."""

from typing import Any

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3.documents import check_filter, documents_of, has_tags, require_distinct_ids
from cloudenv.aws.services.s3.errors import invalid, invalid_request, malformed
from cloudenv.aws.services.s3.objects import backend_of, bucket_in
from cloudenv.models import Json

hooks = Hooks()

_METHODS = ("GET", "PUT", "HEAD", "POST", "DELETE")
_MOST_CORS_RULES, _MOST_ROUTING_RULES, _MOST_RULES, _LONGEST_ID = 100, 50, 1000, 255
_DAYS_BEFORE_INFREQUENT_ACCESS = 30
_SIZE_DEFAULTS = ("all_storage_classes_128K", "varies_by_storage_class")
_NO_ACTION = {"ID", "Status", "Prefix", "Filter"}
# These have errors of their own, or may be in either case.
_CHECKED_ELSEWHERE = (
    "BucketLogsPermission",
    "FilterRuleName",
    "Event",
    "Permission",
    "Protocol",
    "StorageClass",
    "Type",
)


def _require_some(name: str, items: list[Any], most: int) -> None:
    if not 0 < len(items) <= most:
        raise malformed(f"{name} must have 1 to {most} entries.")


@hooks.before("s3", "PutBucketAccelerateConfiguration")
def _check_acceleration(call: Call) -> None:
    if "." in call.params["Bucket"]:
        raise invalid_request("A bucket with a period in its name cannot have Transfer Acceleration.")


@hooks.before("s3", *(each for each in catalog.operation_names("s3") if each.startswith("PutBucket")))
def _check_spelling(call: Call) -> None:
    """S3 takes a header's value in either case, but not a document's."""
    shape = call.operation.model.input_shape
    if (name := shape.serialization.get("payload")) in call.params and not call.account.is_being_built:
        _require_exact(shape.members[name], call.params[name])


def _require_exact(shape: Any, value: Any) -> None:
    if shape.type_name == "structure":
        for name, each in value.items():
            _require_exact(shape.members[name], each)
    elif shape.type_name == "list":
        for each in value:
            _require_exact(shape.member, each)
    elif (
        value not in (choices := shape.metadata.get("enum") or [value])
        and shape.name not in _CHECKED_ELSEWHERE
    ):
        raise malformed(f"{value[:100]!r} is not one of {', '.join(choices)}.")


@hooks.before("s3", "PutBucketVersioning")
def _check_versioning(call: Call) -> None:
    status = call.params["VersioningConfiguration"].get("Status")
    if status is None:
        raise AwsError("IllegalVersioningConfigurationException", "The configuration needs a Status.")
    if status == "Suspended" and "Replication" in documents_of(bucket_in(call)):
        message = "Versioning cannot be suspended while the bucket has a replication configuration."
        raise AwsError("InvalidBucketState", message, 409)


@hooks.before("s3", "PutBucketCors")
def _check_cors(call: Call) -> None:
    rules = call.params["CORSConfiguration"]["CORSRules"]
    _require_some("CORSRules", rules, _MOST_CORS_RULES)
    for rule in rules:
        if not (rule["AllowedMethods"] and rule["AllowedOrigins"]):
            raise malformed("A rule needs a method and an origin.")
        if any(each not in _METHODS for each in rule["AllowedMethods"]):
            raise invalid_request(f"A rule can allow only these methods: {', '.join(_METHODS)}.")
        if any(each.count("*") > 1 for each in (*rule["AllowedOrigins"], *rule.get("AllowedHeaders", ()))):
            raise invalid_request("An allowed origin or header can have only one wildcard.")
        if any("*" in each for each in rule.get("ExposeHeaders", ())):
            raise invalid_request("An exposed header cannot have a wildcard.")


@hooks.before("s3", "PutBucketWebsite")
def _check_website(call: Call) -> None:
    site = call.params["WebsiteConfiguration"]
    if "RedirectAllRequestsTo" in site:
        if len(site) > 1:
            raise invalid("RedirectAllRequestsTo must be alone.", "RedirectAllRequestsTo", "not null")
    elif "IndexDocument" not in site:
        raise invalid("The site needs an IndexDocument or RedirectAllRequestsTo.", "IndexDocument", "null")
    elif not (suffix := site["IndexDocument"]["Suffix"]) or "/" in suffix:
        raise invalid("The IndexDocument's Suffix cannot be empty or have a slash.", "IndexDocument", suffix)
    rules = site.get("RoutingRules", [])
    if "RoutingRules" in site:
        _require_some("RoutingRules", rules, _MOST_ROUTING_RULES)
    if any(rule.get("Condition") == {} for rule in rules):
        raise invalid_request("A Condition cannot be empty. Leave it out to redirect every request.")
    for redirect in (site.get("RedirectAllRequestsTo", {}), *(rule["Redirect"] for rule in rules)):
        if redirect.get("Protocol", "http") not in ("http", "https"):
            raise invalid_request("The Protocol must be http or https.")
        if {"ReplaceKeyPrefixWith", "ReplaceKeyWith"} <= redirect.keys():
            raise invalid_request("A redirect can replace the key or its prefix, but not both.")


@hooks.before("s3", "PutBucketReplication")
def _check_replication(call: Call) -> None:
    """A bucket that this account does not have may be another's."""
    if not bucket_in(call).is_versioned:
        raise invalid_request(
            "Versioning must be 'Enabled' on the bucket to apply a replication configuration"
        )
    rules = call.params["ReplicationConfiguration"]["Rules"]
    _require_some("Rules", rules, _MOST_RULES)
    if call.account.is_being_built:
        return
    require_distinct_ids(rule.get("ID") for rule in rules)
    buckets = backend_of(call.account).buckets
    for rule in rules:
        check_filter(rule.get("Filter", {}))
        if "Filter" in rule and "Prefix" in rule:
            raise malformed("A rule takes a Filter or a Prefix, but not both.")
        if not (arn := rule["Destination"]["Bucket"]).startswith("arn:aws:s3:::"):
            raise invalid("The destination must be a bucket's ARN.", "Bucket", arn)
        if (name := arn.removeprefix("arn:aws:s3:::")) == call.params["Bucket"]:
            raise invalid_request("Destination bucket cannot be the same as the source bucket.")
        if not (buckets[name].is_versioned if name in buckets else "Account" in rule["Destination"]):
            raise invalid_request("Destination bucket must have versioning enabled.")
        if "Filter" in rule and "DeleteMarkerReplication" not in rule:
            raise invalid_request("A rule with a Filter must have DeleteMarkerReplication.")
        if has_tags(rule) and rule["DeleteMarkerReplication"].get("Status") == "Enabled":
            raise invalid_request("A rule that filters by tag cannot replicate delete markers.")


@hooks.before("s3", "PutBucketLifecycleConfiguration")
def _check_lifecycle(call: Call) -> None:
    if call.params.get("TransitionDefaultMinimumObjectSize", _SIZE_DEFAULTS[0]) not in _SIZE_DEFAULTS:
        raise invalid_request(f"TransitionDefaultMinimumObjectSize must be {' or '.join(_SIZE_DEFAULTS)}.")
    if call.account.is_being_built:
        return
    rules = call.params.get("LifecycleConfiguration", {}).get("Rules", [])
    _require_some("Rules", rules, _MOST_RULES)
    require_distinct_ids(rule.get("ID") for rule in rules)
    for rule in rules:
        _check_lifecycle_rule(rule)
        _check_times(rule.get("Transitions", []), rule.get("Expiration", {}), "Days")
        noncurrent = rule.get("NoncurrentVersionTransitions", []), rule.get("NoncurrentVersionExpiration", {})
        _check_times(*noncurrent, "NoncurrentDays")


def _check_lifecycle_rule(rule: Json) -> None:
    if ("Filter" in rule) == ("Prefix" in rule):
        raise malformed("A rule takes either a Filter, which may be empty, or a Prefix.")
    check_filter(rule.get("Filter", {}))
    if len(rule.get("ID", "")) > _LONGEST_ID:
        raise invalid(f"An ID has {_LONGEST_ID} characters at most.", "ID", rule["ID"])
    expiration = rule.get("Expiration", {})
    if len(expiration) > 1:
        raise malformed("An Expiration takes one of Date, Days and ExpiredObjectDeleteMarker.")
    if {} in (rule.get("NoncurrentVersionExpiration"), rule.get("AbortIncompleteMultipartUpload")):
        raise malformed("An action needs its days.")
    if not any(value for name, value in rule.items() if name not in _NO_ACTION):
        raise invalid_request("At least one action needs to be specified in a rule")
    if has_tags(rule) and (
        "AbortIncompleteMultipartUpload" in rule or "ExpiredObjectDeleteMarker" in expiration
    ):
        raise invalid_request("A rule that filters by tag cannot abort uploads or remove delete markers.")


def _check_times(transitions: list[Json], expiration: Json, days: str) -> None:
    for each in (*transitions, expiration):
        if (date := each.get("Date")) and date.timestamp() % 86_400:
            raise invalid("'Date' must be at midnight GMT", "Date", date.isoformat())
    for each in transitions:
        if "StorageClass" not in each or (days in each) == ("Date" in each):
            raise malformed("A transition takes a StorageClass, and either its days or a Date.")
        least = _DAYS_BEFORE_INFREQUENT_ACCESS * each["StorageClass"].endswith("_IA")
        if each.get(days, least) < least:
            raise invalid(
                f"'{days}' in this Transition action must be greater than or equal to {least}", days
            )
    if days in expiration and expiration[days] <= max((each.get(days, 0) for each in transitions), default=0):
        raise invalid(f"'{days}' for Expiration must be positive, and greater than any transition's.", days)
