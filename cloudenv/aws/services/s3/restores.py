"""Archived objects, and the temporary copies that make them readable."""

from email.utils import format_datetime
from math import ceil
from typing import Any

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import notifications, objects
from cloudenv.aws.services.s3.errors import invalid, malformed
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_DONE = "s3 restore"
_HOUR = 3600
_MOST_DAYS = 30_000
# Seconds, within the times of the S3 guide's "Archive retrieval options".
_TAKES = {
    "GLACIER": {"Expedited": 120, "Standard": 4 * _HOUR, "Bulk": 8 * _HOUR},
    "DEEP_ARCHIVE": {"Standard": 12 * _HOUR, "Bulk": 48 * _HOUR},
}


def status(stored: Any, now: float) -> Json:
    """Empty unless a copy is there or on its way."""
    ready, expiry = getattr(stored, "restored", (0, 0))
    if now >= expiry:
        return {}
    if now < ready:
        return {"IsRestoreInProgress": True}
    return {"IsRestoreInProgress": False, "RestoreExpiryDate": as_date(expiry)}


def header(stored: Any, now: float) -> str | None:
    found = status(stored, now)
    if expiry := found.get("RestoreExpiryDate"):
        return f'ongoing-request="false", expiry-date="{format_datetime(expiry, usegmt=True)}"'
    return 'ongoing-request="true"' if found else None


def require_readable(stored: Any, now: float) -> None:
    if stored.storage_class in _TAKES and "RestoreExpiryDate" not in status(stored, now):
        raise _wrong_class(stored)


def _wrong_class(stored: Any) -> AwsError:
    message = "The operation is not valid for the object's storage class"
    return AwsError("InvalidObjectState", message, 403, StorageClass=stored.storage_class)


@hooks.instead("s3", "RestoreObject")
def _restore(call: Call) -> None:
    """Asking again moves the expiry of a copy that is there, or speeds up one that is on its way."""
    bucket, stored = objects.named_in(call)
    request, now = call.params.get("RestoreRequest", {}), call.account.now
    if stored.storage_class not in _TAKES:
        raise _wrong_class(stored)
    if "Days" not in request:
        raise malformed("A restore needs a number of Days.")
    if not 0 < request["Days"] <= _MOST_DAYS:
        raise invalid(f"Days must be from 1 to {_MOST_DAYS}.", "Days", request["Days"])
    tier = request.get("GlacierJobParameters", request).get("Tier", "Standard")
    if (seconds := _TAKES[stored.storage_class].get(tier)) is None:
        raise invalid(f"{stored.storage_class} has no such retrieval option.", "Tier", tier)
    in_progress = status(stored, now).get("IsRestoreInProgress")
    if in_progress and now + seconds >= stored.restored[0]:
        raise AwsError("RestoreAlreadyInProgress", "Object restore is already in progress", 409)
    ready = now if in_progress is False else now + seconds
    stored.restored = ready, (ceil(ready / DAY) + request["Days"]) * DAY
    stored.set_expiry(as_date(stored.restored[1]))
    stored.status = "RESTORED"  # or moto would announce that when it next looks at the object
    if ready > now:
        call.account.clock.schedule(_DONE, {"name": bucket.name, "key": stored.name, "ready": ready}, seconds)


@hooks.handles(_DONE)
def _finish(account: Account, name: str, key: str, ready: float) -> None:
    bucket = objects.backend_of(account).buckets.get(name)
    for stored in bucket.keys.getlist(key, ()) if bucket else ():
        if getattr(stored, "restored", (0, 0))[0] == ready:
            notifications.announce(bucket, "ObjectRestore:Completed", stored)
