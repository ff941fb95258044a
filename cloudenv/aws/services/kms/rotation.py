"""Rotation gives a key new material, and keeps the old for decrypting."""

import hashlib
from copy import deepcopy
from typing import Any

from moto.kms.models import KmsBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date, as_seconds
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.kms import stored
from cloudenv.aws.timers import DAY, set_timer
from cloudenv.models import Json

hooks = Hooks()

_DUE = "kms rotation"
_MOST_ON_DEMAND = 25


def _rotatable(call: Call) -> Any:
    key = stored.find(call)
    if key.key_spec != stored.SYMMETRIC or stored.is_replica(key):
        raise stored.unsuited(key, "is a replica, or is not a symmetric encryption key")
    key.ring = stored.ring_of(key)
    return key


def _tell_the_replicas(account: Account, key: Any) -> None:
    for each in stored.relatives(account, key):
        each.ring, each.key_rotation_status = deepcopy(key.ring), key.key_rotation_status


def _rotate(account: Account, key: Any, how: str) -> None:
    ring = key.ring
    material = ring.waiting or stored.new_material(key, hashlib.sha256(ring.materials[-1].secret).digest())
    material.rotated_at, material.rotation, ring.waiting = account.now, how, None
    ring.materials.append(material)


@hooks.instead("kms", "EnableKeyRotation", "DisableKeyRotation")
def _switch(call: Call) -> None:
    key, account = _rotatable(call), call.account
    if key.origin == "EXTERNAL":
        raise stored.unsuited(key, "has imported material, which rotates only on demand")
    was_on, key.key_rotation_status = key.key_rotation_status, call.operation.name == "EnableKeyRotation"
    if key.key_rotation_status:
        ring = key.ring
        since = ring.next_rotation - ring.period_days * DAY if was_on else account.now
        ring.period_days = call.params.get("RotationPeriodInDays", ring.period_days if was_on else 365)
        ring.next_rotation = since + ring.period_days * DAY
        set_timer(account, ring, _DUE, ring.next_rotation, region=key.region, id=key.id)
    _tell_the_replicas(account, key)


@hooks.handles(_DUE)
def _rotate_when_due(account: Account, region: str, id: str) -> None:
    """A key that is not enabled is looked at again a period later."""
    key: Any = account.backend(KmsBackend, region).keys.get(id)
    if key is None or not key.key_rotation_status:
        return
    if key.ring.next_rotation <= account.now:
        if key.enabled:
            _rotate(account, key, "AUTOMATIC")
        key.ring.next_rotation = account.now + key.ring.period_days * DAY
        _tell_the_replicas(account, key)
    set_timer(account, key.ring, _DUE, key.ring.next_rotation, region=region, id=id)


@hooks.instead("kms", "RotateKeyOnDemand")
def _rotate_now(call: Call) -> Json:
    key = _rotatable(call)
    if key.origin == "EXTERNAL" and not key.ring.waiting:
        raise AwsError("KMSInvalidStateException", f"{key.arn} has no imported material to rotate to.")
    if sum(each.rotation == "ON_DEMAND" for each in key.ring.materials) >= _MOST_ON_DEMAND:
        raise AwsError("LimitExceededException", f"A key rotates on demand at most {_MOST_ON_DEMAND} times.")
    _rotate(call.account, key, "ON_DEMAND")
    _tell_the_replicas(call.account, key)
    return {"KeyId": key.arn}


@hooks.instead("kms", "GetKeyRotationStatus")
def _status(call: Call) -> Json:
    key = stored.find(call)
    is_on = stored.is_aws_managed(key) or (key.key_rotation_status and key.key_state != "PendingDeletion")
    status = {"KeyRotationEnabled": is_on, "KeyId": key.arn}
    if is_on:
        ring = stored.ring_of(key)
        due = ring.next_rotation or as_seconds(key.creation_date) + ring.period_days * DAY
        status |= {"RotationPeriodInDays": ring.period_days, "NextRotationDate": as_date(due)}
    return status


@hooks.instead("kms", "ListKeyRotations")
def _list(call: Call) -> Json:
    key = stored.find(call)
    ring, everything = stored.ring_of(key), call.params.get("IncludeKeyMaterial") == "ALL_KEY_MATERIAL"
    if everything and key.key_spec != stored.SYMMETRIC:
        raise stored.unsuited(key, "is not a symmetric encryption key")
    materials = filter(None, (*ring.materials, ring.waiting))
    entries = [_entry(key, ring, each) for each in materials if everything or each.rotation]
    size, code = call.params.get("Limit", 100), "InvalidMarkerException"
    found = page(call.params, "Rotations", entries, size, "Marker", answered_as="NextMarker", code=code)
    return found | {"Truncated": "NextMarker" in found}


def _entry(key: Any, ring: stored.Ring, material: stored.Material) -> Json:
    state = "CURRENT" if material is ring.materials[-1] else "NON_CURRENT"
    entry = {
        "KeyId": key.arn,
        "KeyMaterialId": material.id,
        "KeyMaterialDescription": material.description,
        "ImportState": key.origin == "EXTERNAL" and ("IMPORTED" if material.secret else "PENDING_IMPORT"),
        "KeyMaterialState": "PENDING_ROTATION" if material is ring.waiting else state,
        "RotationDate": material.rotated_at and as_date(material.rotated_at),
        "RotationType": material.rotation,
    }
    return without_empty(entry)
