"""Object Lock: a bucket's default retention, and each version's retention and legal hold."""

from datetime import datetime
from typing import Any, NamedTuple

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import objects
from cloudenv.aws.services.s3.errors import invalid, invalid_request, malformed
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_MODES = ("GOVERNANCE", "COMPLIANCE")
_LONGEST = {"Days": 36_500, "Years": 100}
_MODE, _UNTIL = "x-amz-object-lock-mode", "x-amz-object-lock-retain-until-date"


class Lock(NamedTuple):
    mode: str | None
    until: datetime | None
    legal_hold: str | None


def of(stored: Any) -> Lock:
    until = datetime.fromisoformat(stored.lock_until) if stored.lock_until else None
    return Lock(stored.lock_mode, until, stored.lock_legal_status)


def apply(lock: Lock, stored: Any) -> None:
    stored.lock_mode, stored.lock_legal_status = lock.mode, lock.legal_hold
    stored.lock_until = lock.until and lock.until.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def protected() -> AwsError:
    return AwsError("AccessDenied", "Access Denied because object protected by object lock.", 403)


def _malformed() -> AwsError:
    return malformed("The lock's settings are incomplete, or contradict each other.")


def _require_locking(bucket: Any) -> None:
    if not bucket.object_lock_enabled:
        raise invalid_request("Bucket is missing Object Lock Configuration")


def _require_future(call: Call, until: datetime | None, name: str) -> None:
    if until and until.timestamp() <= call.account.now:
        raise invalid("The retain until date must be in the future!", name, until.isoformat())


def requested(call: Call, bucket: Any) -> Lock:
    """What a write asks for."""
    mode, until, hold = (
        call.params.get(f"ObjectLock{name}") for name in ("Mode", "RetainUntilDate", "LegalHoldStatus")
    )
    if mode or until or hold:
        _require_locking(bucket)
    if bool(mode) != bool(until):
        raise invalid(f"{_UNTIL} and {_MODE} must both be supplied", _UNTIL if mode else _MODE)
    _require_future(call, until, _UNTIL)
    return Lock(mode and mode.upper(), until, hold and hold.upper())


def with_default(lock: Lock, bucket: Any, now: float) -> Lock:
    if lock.mode or not bucket.has_default_lock:
        return lock
    days = (bucket.default_lock_days or 0) + 365 * (bucket.default_lock_years or 0)
    return Lock(bucket.default_lock_mode, as_date(int(now) + days * DAY), lock.legal_hold)


def _locked_object(call: Call) -> Any:
    _require_locking(objects.bucket_in(call))
    return objects.named_in(call)[1]


@hooks.instead("s3", "GetObjectRetention", "GetObjectLegalHold")
def _get(call: Call) -> Json:
    lock = of(_locked_object(call))
    if call.operation.name == "GetObjectRetention" and lock.mode:
        return {"Retention": {"Mode": lock.mode, "RetainUntilDate": lock.until}}
    if call.operation.name == "GetObjectLegalHold" and lock.legal_hold:
        return {"LegalHold": {"Status": lock.legal_hold}}
    raise AwsError("NoSuchObjectLockConfiguration", "The object has no such lock.", 404)


@hooks.instead("s3", "PutObjectLegalHold")
def _hold(call: Call) -> None:
    status = call.params.get("LegalHold", {}).get("Status")
    if status not in ("ON", "OFF"):
        raise _malformed()
    _locked_object(call).lock_legal_status = status


@hooks.instead("s3", "PutObjectRetention")
def _retain(call: Call) -> None:
    """Anybody may extend a retention. Any other change takes a bypass, which compliance mode has none of."""
    stored, given = _locked_object(call), call.params.get("Retention", {})
    mode, until, old = given.get("Mode"), given.get("RetainUntilDate"), of(stored)
    if "Retention" not in call.params or (given and not (mode in _MODES and until)):
        raise _malformed()
    _require_future(call, until, "RetainUntilDate")
    bypasses = old.mode == "GOVERNANCE" and call.params.get("BypassGovernanceRetention")
    binds = old.until and old.until.timestamp() > call.account.now and not bypasses
    if binds and (mode != old.mode or until < old.until):
        raise protected()
    apply(Lock(mode, until, old.legal_hold), stored)


@hooks.instead("s3", "PutObjectLockConfiguration")
def _configure(call: Call) -> None:
    bucket, given = objects.bucket_in(call), call.params.get("ObjectLockConfiguration")
    if given is None:
        raise AwsError("MissingRequestBodyError", "Request Body is empty")
    default = given.get("Rule", {}).get("DefaultRetention", {})
    periods = default.keys() & _LONGEST.keys()
    is_complete = default.get("Mode") in _MODES and len(periods) == 1
    if given.get("ObjectLockEnabled") != "Enabled" or ("Rule" in given and not is_complete):
        raise _malformed()
    for unit in periods:
        if not 0 < default[unit] <= _LONGEST[unit]:
            raise invalid(f"The period must be from 1 to {_LONGEST[unit]}.", unit, default[unit])
    if not bucket.is_versioned:
        message = "Versioning must be 'Enabled' on the bucket to apply a Object Lock configuration"
        raise AwsError("InvalidBucketState", message, 409)
    bucket.object_lock_enabled, bucket.default_lock_mode = True, default.get("Mode")
    bucket.default_lock_days, bucket.default_lock_years = default.get("Days"), default.get("Years")


@hooks.instead("s3", "GetObjectLockConfiguration")
def _configuration(call: Call) -> Json:
    bucket = objects.bucket_in(call)
    if not bucket.object_lock_enabled:
        message = "Object Lock configuration does not exist for this bucket"
        raise AwsError("ObjectLockConfigurationNotFoundError", message, 404, BucketName=bucket.name)
    period = objects.present(Days=bucket.default_lock_days or None, Years=bucket.default_lock_years or None)
    rule = {"Rule": {"DefaultRetention": {"Mode": bucket.default_lock_mode, **period}}} if period else {}
    return {"ObjectLockConfiguration": {"ObjectLockEnabled": "Enabled", **rule}}
