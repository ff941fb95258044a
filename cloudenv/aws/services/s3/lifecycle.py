"""Lifecycle rules, which run each midnight UTC.

The rules for counting days, for small objects and for versions are those of the S3 guide's "Lifecycle
configuration elements".
"""

from collections.abc import Iterator
from copy import deepcopy
from datetime import UTC, datetime
from email.utils import formatdate
from math import ceil, inf
from typing import Any, NamedTuple
from urllib.parse import quote

from moto.s3.models import FakeDeleteMarker, FakeKey, S3Backend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_seconds
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3.documents import conditions_of, documents_of, with_ids
from cloudenv.aws.services.s3.errors import malformed
from cloudenv.aws.services.s3.notifications import announce
from cloudenv.aws.services.s3.objects import ARCHIVES, backend_of, bucket_in, new_marker
from cloudenv.aws.timers import DAY, set_timer, sweep_after
from cloudenv.models import Json

hooks = Hooks()

_SWEEP = "s3 lifecycle"
EXPIRED = "expired"
# An object only ever moves to the right.
_STAGES = (
    "STANDARD", "STANDARD_IA", "INTELLIGENT_TIERING", "ONEZONE_IA", "GLACIER_IR", "GLACIER", "DEEP_ARCHIVE",
    EXPIRED,
)  # fmt: skip
_SMALLEST_MOVED = 128 * 1024
_LAST_DATE = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_SIZES = "TransitionDefaultMinimumObjectSize"


class _Scope(NamedTuple):
    prefix: str
    tags: frozenset[tuple[str, str]]
    larger_than: float
    smaller_than: float


class LifecycleAction(NamedTuple):
    scope: _Scope
    stage: str
    noncurrent: bool
    days: float | None
    date: float
    newer_versions: int
    rule: str

    def due(self, since: float) -> float:
        return self.date if self.days is None else since + self.days * DAY


def _actions_in(rule: Json, sizes: str | None) -> Iterator[LifecycleAction]:
    given = conditions_of(rule)
    sizes_covered = given.get("ObjectSizeGreaterThan", -1), given.get("ObjectSizeLessThan", inf)
    scope = _Scope(given["Prefix"], given["Tags"], *sizes_covered)
    names_a_size = "ObjectSizeGreaterThan" in given or "ObjectSizeLessThan" in given
    for name, value in rule.items():
        if "Transition" not in name and "Expir" not in name:
            continue
        for each in value if isinstance(value, list) else [value]:
            stage = EXPIRED if "Expir" in name else each.get("StorageClass")
            any_size = (
                names_a_size or stage == EXPIRED or (stage in ARCHIVES and sizes == "varies_by_storage_class")
            )
            days = each.get("Days", each.get("NoncurrentDays"))
            if stage in _STAGES and (days is not None or "Date" in each):
                yield LifecycleAction(
                    scope if any_size else scope._replace(larger_than=_SMALLEST_MOVED - 1),
                    stage,
                    name.startswith("Noncurrent"),
                    days,
                    as_seconds(each["Date"]) if days is None else inf,
                    each.get("NewerNoncurrentVersions", 0),
                    rule["ID"],
                )


@hooks.before("s3", "PutBucketLifecycle", "PutBucketLifecycleConfiguration")
def _require_a_setting(call: Call) -> None:
    if not any(value for name, value in call.params.items() if name != "Bucket"):
        raise malformed("The request has no configuration.")


@hooks.after("s3", "PutBucketLifecycle", "PutBucketLifecycleConfiguration", "DeleteBucketLifecycle")
def _keep_rules(call: Call, result: Json) -> None:
    """moto drops their sizes and their counts of versions."""
    bucket = bucket_in(call)
    sizes = call.params.get(_SIZES, "all_storage_classes_128K")
    given = with_ids(
        [_in_lists(each) for each in call.params.get("LifecycleConfiguration", {}).get("Rules", ())]
    )
    documents_of(bucket)["Lifecycle"] = {_SIZES: sizes, "Rules": deepcopy(given)}
    if call.operation.name == "PutBucketLifecycleConfiguration":
        result[_SIZES] = sizes
    rules = [each for each in given if each["Status"] == "Enabled"]
    bucket.actions = [action for rule in rules for action in _actions_in(rule, sizes)]
    bucket.aborts = [
        (conditions_of(rule)["Prefix"], rule["AbortIncompleteMultipartUpload"]["DaysAfterInitiation"] * DAY)
        for rule in rules
        if rule.get("AbortIncompleteMultipartUpload")
    ]
    bucket.rules_put = getattr(bucket, "rules_put", 0) + 1
    bucket.tidies = [
        conditions_of(rule)["Prefix"]
        for rule in rules
        if rule.get("Expiration", {}).get("ExpiredObjectDeleteMarker") or "Days" in rule.get("Expiration", {})
    ]
    _sweep_tonight(call.account, bucket)


def _in_lists(rule: Json) -> Json:
    """The older operation takes one transition of each kind."""
    return dict(
        (f"{name}s", [each]) if name.endswith("Transition") else (name, each) for name, each in rule.items()
    )


@hooks.instead("s3", "GetBucketLifecycleConfiguration")
def _show_rules(call: Call) -> Json:
    bucket = bucket_in(call)
    kept: Json = documents_of(bucket).get("Lifecycle", {})
    if not kept.get("Rules"):
        message = "The lifecycle configuration does not exist"
        raise AwsError("NoSuchLifecycleConfiguration", message, 404, BucketName=bucket.name)
    return deepcopy(kept)


@hooks.after("s3", "PutObject", "CopyObject", "CompleteMultipartUpload", "GetObject", "HeadObject")
def _show_expiry(call: Call, result: Json) -> None:
    """Only of the current version, and only where it is not asked for by its id."""
    bucket = bucket_in(call)
    if not getattr(bucket, "actions", None) or "VersionId" in call.params:
        return
    version = bucket.keys[call.params["Key"]]
    actions = applying(covering(backend_of(call.account), bucket, version), -1)
    ends = [
        (each.due(as_seconds(version.last_modified)), each.rule) for each in actions if each.stage == EXPIRED
    ]
    due, rule = min(ends, key=lambda each: each[0], default=(inf, ""))
    if due < _LAST_DATE:
        date = formatdate(ceil(due / DAY) * DAY, usegmt=True)
        result["Expiration"] = f'expiry-date="{date}", rule-id="{quote(rule, safe=" =")}"'


@hooks.after("s3", "CreateMultipartUpload")
def _note_start(call: Call, result: Json) -> None:
    bucket_in(call).multiparts[result["UploadId"]].began = call.account.now


def _abort_uploads(account: Account, bucket: Any) -> None:
    for id, upload in list(bucket.multiparts.items()):
        charge(len(bucket.aborts))
        age = account.now - getattr(upload, "began", account.now)
        if any(upload.key_name.startswith(prefix) and age >= most for prefix, most in bucket.aborts):
            del bucket.multiparts[id]


def _sweep_tonight(account: Account, bucket: Any) -> None:
    if bucket.actions or bucket.tidies or bucket.aborts:
        set_timer(account, bucket, _SWEEP, sweep_after(account), name=bucket.name)


def covering(backend: Any, bucket: Any, version: Any) -> list[LifecycleAction]:
    actions = [each for each in getattr(bucket, "actions", ()) if version.name.startswith(each.scope.prefix)]
    if not actions:
        return []
    is_object = isinstance(version, FakeKey)
    size = version.size if is_object else 0
    tags = set(backend.tagger.get_tag_dict_for_resource(version.arn).items()) if is_object else set()
    return [
        each
        for each in actions
        if each.scope.larger_than < size < each.scope.smaller_than and each.scope.tags <= tags
    ]


def ages(versions: list[Any]) -> Iterator[tuple[Any, float, int]]:
    """Each version, when it became what it is, and how many newer ones are noncurrent: -1 for the current."""
    successors = [*versions[1:], versions[-1]]
    for number, (version, successor) in enumerate(zip(versions, successors, strict=True)):
        yield version, as_seconds(successor.last_modified), len(versions) - number - 2


def applying(actions: list[LifecycleAction], newer: int) -> Iterator[LifecycleAction]:
    return (each for each in actions if (each.newer_versions <= newer if each.noncurrent else newer < 0))


@hooks.handles(_SWEEP)
def _sweep(account: Account, name: str) -> None:
    backend = backend_of(account)
    bucket: Any = backend.buckets.get(name)
    if not hasattr(bucket, "actions"):
        return
    _abort_uploads(account, bucket)
    for key, versions in list(bucket.keys.lists()):
        charge(10 * len(versions))
        kept = [each for age in ages(versions) for each in _swept(account, backend, bucket, *age)]
        if kept and versions[-1] not in kept:  # versioning is suspended, and no older version may come back
            kept.append(new_marker(bucket, key))
        if not kept or (kept == versions[-1:] and _is_spare_marker(bucket, kept[0])):
            dict.pop(bucket.keys, key)
        else:
            bucket.keys.setlist(key, kept)
    account.mark_changed(S3Backend, "aws")  # objects' keys and ACLs are in their bucket's config
    _sweep_tonight(account, bucket)


def _is_spare_marker(bucket: Any, version: Any) -> bool:
    return isinstance(version, FakeDeleteMarker) and version.name.startswith(tuple(bucket.tidies))


def _swept(account: Account, backend: Any, bucket: Any, version: Any, since: float, newer: int) -> list[Any]:
    """What takes the version's place."""
    tags = isinstance(version, FakeKey) and backend.tagger.get_tag_dict_for_resource(version.arn)
    standing = bucket.rules_put, since, newer, tags
    # With a thousand rules, a month of sweeps cannot go through them all for each object each night.
    if getattr(version, "standing", None) == standing and account.now < version.next_due:
        return [version]
    charge(len(bucket.actions) // 2)
    actions = [(each.due(since), each.stage) for each in applying(covering(backend, bucket, version), newer)]
    stage = max((stage for due, stage in actions if due <= account.now), key=_rank, default=None)
    version.standing = standing
    version.next_due = min(
        (due for due, each in actions if due > account.now or each == EXPIRED), default=inf
    )
    if not isinstance(version, FakeKey):
        return [] if stage == EXPIRED and newer >= 0 else [version]
    if stage == EXPIRED and newer < 0 and outlives_expiry(bucket, version):
        marker = FakeDeleteMarker(version)
        _announce(bucket, marker, "LifecycleExpiration:DeleteMarkerCreated")
        return [version, marker]
    if stage == EXPIRED and not version.is_locked(governance_bypass=False):
        _announce(bucket, version, "LifecycleExpiration:Delete")
        return []
    if stage and stage != EXPIRED and _rank(stage) > _rank(version.storage_class):
        version.set_storage_class(stage)
        _announce(bucket, version, "LifecycleTransition")
    return [version]


def _rank(stage: str | None) -> int:
    return _STAGES.index(stage) if stage in _STAGES else 0


def outlives_expiry(bucket: Any, version: Any) -> bool:
    return bool(bucket.is_versioned or version.version_id != "null")


def _announce(bucket: Any, version: Any, name: str) -> None:
    if bucket.notification_configuration:
        announce(bucket, name, version)
