"""A bucket's notification configuration, and the events that calls on its objects set off."""

import re
from copy import deepcopy
from hashlib import md5
from itertools import combinations
from typing import Any

from moto.events.models import EventsBackend
from moto.s3 import notifications
from moto.s3.models import FakeKey, NotificationConfiguration

from cloudenv.aws import access, outbox
from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.s3.documents import documents_of, require_distinct_ids
from cloudenv.aws.services.s3.errors import invalid, malformed
from cloudenv.aws.services.s3.objects import bucket_in
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

# Each kind of destination: its service, its name in S3's errors, and moto's list of them.
_DESTINATIONS = {
    "Topic": ("sns", "Topic", "topic"),
    "Queue": ("sqs", "Queue", "queue"),
    "LambdaFunction": ("lambda", "CloudFunction", "cloud_function"),
}
_MOST_CONFIGURATIONS = 100
_EVENTS = {
    "PutObject": "ObjectCreated:Put",
    "CopyObject": "ObjectCreated:Copy",
    "CompleteMultipartUpload": "ObjectCreated:CompleteMultipartUpload",
    "PutObjectTagging": "ObjectTagging:Put",
    "DeleteObjectTagging": "ObjectTagging:Delete",
    "RestoreObject": "ObjectRestore:Post",
}
_WITHOUT_A_CALL = ("ObjectCreated:Put", "ObjectRestore:Completed")
_NO_CONTENT = md5(usedforsecurity=False).hexdigest()


def _entries(configuration: Json) -> list[tuple[str, Json]]:
    return [(kind, each) for kind in _DESTINATIONS for each in configuration.get(f"{kind}Configurations", ())]


def _rules(entry: Json) -> list[Json]:
    rules: list[Json] = entry.get("Filter", {}).get("Key", {}).get("FilterRules", [])
    return rules


@hooks.before("s3", "PutBucketNotificationConfiguration")
def _check(call: Call) -> None:
    entries = _entries(call.params["NotificationConfiguration"])
    if len(entries) > _MOST_CONFIGURATIONS:
        raise invalid(f"A bucket has {_MOST_CONFIGURATIONS} notifications at most.")
    for kind, entry in entries:
        service, argument, _ = _DESTINATIONS[kind]
        if not re.fullmatch(rf"arn:[\w-]+:{service}:[\w-]*:\d*:.+", arn := entry[f"{kind}Arn"]):
            raise invalid("The ARN could not be parsed", argument, arn)
        if not entry["Events"]:
            raise malformed("A configuration needs at least one event.")
    require_distinct_ids(entry.get("Id") for _, entry in entries)
    scopes = [(set(entry["Events"]), *_affixes(entry)) for _, entry in entries]
    for (events, prefix, suffix), (other_events, other_prefix, other_suffix) in combinations(scopes, 2):
        if (
            _nest(prefix, other_prefix)
            and _nest(suffix[::-1], other_suffix[::-1])
            and any(_same_event(one, other) for one in events for other in other_events)
        ):
            raise invalid("Configurations overlap: two for the same event type must have distinct filters.")


def _affixes(entry: Json) -> tuple[str, str]:
    by_name: dict[str, str] = {}
    for rule in _rules(entry):
        if rule.keys() != {"Name", "Value"}:
            raise malformed("A filter rule needs a Name and a Value.")
        if (name := rule["Name"].lower()) not in ("prefix", "suffix"):
            raise invalid("filter rule name must be either prefix or suffix", "FilterRule.Name", rule["Name"])
        if name in by_name:
            raise invalid("Cannot specify more than one prefix rule or suffix rule in a filter.")
        by_name[name] = rule["Value"]
    return by_name.get("prefix", ""), by_name.get("suffix", "")


def _nest(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _same_event(one: str, other: str) -> bool:
    return one == other or ("*" in one + other and _nest(one.removesuffix("*"), other.removesuffix("*")))


@hooks.instead("s3", "PutBucketNotificationConfiguration")
def _put(call: Call) -> None:
    """moto names the configurations. It takes only filter rules that have a value and a name in lower case."""
    bucket, given = bucket_in(call), call.params["NotificationConfiguration"]
    kept, plain = deepcopy({name: each for name, each in given.items() if each != []}), deepcopy(given)
    for _, entry in _entries(plain):
        rules = [{**rule, "Name": rule["Name"].lower()} for rule in _rules(entry) if rule["Value"]]
        entry["Filter"] = {"Key": {"FilterRules": rules}}
        if not rules:
            del entry["Filter"]
    ask_moto(call._replace(params={**call.params, "NotificationConfiguration": plain}))
    if "EventBridgeConfiguration" in given:  # which moto reads as absent, since it is empty
        bucket.notification_configuration = bucket.notification_configuration or NotificationConfiguration()
        bucket.notification_configuration.event_bridge = {}
        call.account.backend(EventsBackend, bucket.region_name)  # so that the default bus is in the inventory
    for kind, (_, _, motos) in _DESTINATIONS.items():
        for number, entry in enumerate(kept.get(f"{kind}Configurations", ())):
            entry["Id"] = getattr(bucket.notification_configuration, motos)[number].id
            for rule in _rules(entry):
                rule["Name"] = rule["Name"].capitalize()
    documents_of(bucket)["Notification"] = kept


@hooks.instead("s3", "GetBucketNotificationConfiguration")
def _get(call: Call) -> Json:
    kept: Json = deepcopy(documents_of(bucket_in(call)).get("Notification", {}))
    return kept


def version_of(bucket: Any, key: str, id: str | None = None) -> Any:
    """An object or a delete marker, or None. With no id, the current one."""
    if not id:
        return bucket.keys.get(key)
    return next((each for each in bucket.keys.getlist(key, []) if each.version_id == id), None)


@hooks.before("s3", *_EVENTS)
def _note_the_key(call: Call) -> None:
    """So that `_announce_for_moto` can tell this call's own write from another service's."""
    bucket_in(call).key_in_hand = call.params["Key"]


@hooks.after("s3", *_EVENTS)
def _announce_change(call: Call, result: Json) -> None:
    bucket, operation = bucket_in(call), call.operation.name
    bucket.key_in_hand = None
    if isinstance(version := version_of(bucket, call.params["Key"], call.params.get("VersionId")), FakeKey):
        announce(bucket, _EVENTS[operation], version, call)
    if operation == "PutObject":
        # Ids are drawn from the count of events, and in released tasks an upload counts as two.
        call.account.clock.order += 2


@hooks.after("s3", "DeleteObject", "DeleteObjects")
def _announce_deletion(call: Call, result: Json) -> None:
    """S3 announces it even where there was nothing to delete."""
    bucket = bucket_in(call)
    if bucket.versioning_status and not bucket.notification_configuration:
        return
    failed = {(each.get("Key"), each.get("VersionId")) for each in result.get("Errors", ())}
    for target in call.params["Delete"]["Objects"] if "Delete" in call.params else [call.params]:
        key, id = target["Key"], target.get("VersionId")
        left = version_of(bucket, key, id)
        if (key, id) in failed or (left is not None and (id or isinstance(left, FakeKey))):
            continue
        if left is None:
            _emit(bucket, {"name": "ObjectRemoved:Delete", "key": key, "version": id}, call)
        else:
            announce(bucket, "ObjectRemoved:DeleteMarkerCreated", left, call)


def announce(bucket: Any, name: str, version: Any, call: Call | None = None) -> None:
    """Without a call, it is S3's own doing."""
    event = {"name": name, "key": version.name, "version": version.version_id, "etag": _NO_CONTENT}
    if isinstance(version, FakeKey) and bucket.notification_configuration:
        event |= {"size": version.size, "etag": version.etag.strip('"'), "class": version.storage_class}
        if name == "ObjectRestore:Completed":
            event["until"] = f"{version._expiry:%Y-%m-%d}T00:00:00Z"
    _emit(bucket, event, call)


def _emit(bucket: Any, event: Json, call: Call | None) -> None:
    if bucket.notification_configuration:
        now = ambient.world().now
        bucket.sequence = max(getattr(bucket, "sequence", 0) + 1, int(now * 1e6))
        event["sequencer"] = f"{bucket.sequence:018X}"
        event["time"] = as_date(now).isoformat(timespec="milliseconds")[:-6] + "Z"
        event |= _requester(call) if call else {}
    outbox.emit(outbox.PUSH, bucket.arn, event=event)


def _requester(call: Call) -> Json:
    caller = call.caller
    if caller.kind == "service":
        return {"requester": caller.name}
    who = caller.account
    if holder := access.holder_of(call.account.inventory, caller):
        who = holder.config["unique_id"] + f":{caller.arn.rpartition('/')[2]}" * (caller.kind == "session")
    context = access.ELSEWHERE if caller.kind == "session" else access.ordinary_context(call.region, 0)
    return {"requester": caller.account, "principal": f"AWS:{who}", "address": context["aws:SourceIp"]}


@patches.override(notifications, "send_event")
def _announce_for_moto(_: Any, account_id: str, event_name: Any, bucket: Any, key: Any) -> None:
    """We own a bucket's events. Of moto's we keep those that no call to S3 makes, such as a query's result."""
    name = getattr(event_name, "value", event_name).removeprefix("s3:")
    is_the_calls = name == "ObjectCreated:Put" and key.name == getattr(bucket, "key_in_hand", None)
    if name in _WITHOUT_A_CALL and not is_the_calls:
        announce(bucket, name, key)


patches.silence(
    notifications,
    "send_test_event",
    reason="We own the delivery of a bucket's events, its test event included.",
)
