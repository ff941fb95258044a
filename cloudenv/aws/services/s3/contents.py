"""What each bucket stores, and until when its lifecycle rules leave that readable."""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

from moto.s3.models import FakeKey, S3Backend

from cloudenv.aws.account import Account
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import key_of
from cloudenv.aws.services.s3.lifecycle import (
    EXPIRED,
    LifecycleAction,
    ages,
    applying,
    covering,
    outlives_expiry,
)
from cloudenv.aws.services.s3.objects import ARCHIVES
from cloudenv.aws.stores import Store, StoredItem
from cloudenv.aws.timers import DAY, sweep_after

hooks = Hooks()


@hooks.stores(S3Backend)
def _buckets(account: Account, backend: Any) -> Iterator[Store]:
    for name, bucket in backend.buckets.items():
        objects = partial(_versions, account, backend, bucket)
        yield Store(f"s3:{name}", bucket.keys, objects, _lifetimes(account, bucket))


def _versions(account: Account, backend: Any, bucket: Any, key: str) -> list[StoredItem]:
    return [
        StoredItem(
            version.value,
            _readable_until(account, bucket, version, covering(backend, bucket, version), since, newer),
            key_of(version),
            current=newer < 0,
            obstacle=_obstacle(version),
            details=(
                *(version.version_id, version.storage_class, str(dict(version.metadata))),
                *(version.lock_mode, version.lock_until, version.lock_legal_status == "ON"),
                str(backend.tagger.get_tag_dict_for_resource(version.arn)),
            ),
        )
        for version, since, newer in ages(bucket.keys.getlist(key))
        if isinstance(version, FakeKey)
    ]


def _obstacle(version: Any) -> str | None:
    if hasattr(version, "customer_key"):
        return "is encrypted with a key that the account does not hold"
    return "is archived" if version.storage_class in ARCHIVES else None


def _readable_until(
    account: Account, bucket: Any, version: Any, actions: list[LifecycleAction], since: float, newer: int
) -> float:
    ending = [each for each in applying(actions, newer) if each.stage in (*ARCHIVES, EXPIRED)]
    archived, expired = (
        sweep_after(account, min((each.due(since) for each in ending if each.stage in stages), default=inf))
        for stages in (ARCHIVES, (EXPIRED,))
    )
    if newer < 0 and expired < inf and outlives_expiry(bucket, version):
        expired = max(expired + DAY, _readable_until(account, bucket, version, actions, expired, 0))
    return min(archived, expired)


def _lifetimes(account: Account, bucket: Any) -> dict[Any, float]:
    """By prefix, how long a new object with no tags lasts. With versioning, a second rule must end its version."""
    ending = [each for each in getattr(bucket, "actions", ()) if each.stage in (*ARCHIVES, EXPIRED)]
    found: dict[Any, float] = {}
    old = [each for each in ending if each.noncurrent and not each.newer_versions]
    old.sort(key=lambda each: each.due(0))
    for action in (each for each in ending if not (each.noncurrent or each.scope.tags)):
        seconds = max(0.0, action.due(account.now) - account.now)
        if action.stage == EXPIRED and bucket.is_versioned:
            prefix = action.scope.prefix
            same = (
                each
                for each in old
                if prefix.startswith(each.scope.prefix) or each.scope.prefix.startswith(prefix)
            )
            seconds += next((each.due(0) for each in same), inf)
        found[action.scope.prefix] = min(seconds, found.get(action.scope.prefix, inf))
    return found
