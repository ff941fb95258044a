"""A key is deleted after a waiting period, which for a primary key starts when its last replica has gone."""

from typing import Any

from moto.kms.models import KmsBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_range
from cloudenv.aws.dates import as_date, as_seconds
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.kms import stored
from cloudenv.aws.timers import DAY, set_timer
from cloudenv.models import Json

hooks = Hooks()

_END = "kms deletion"


@hooks.instead("kms", "ScheduleKeyDeletion")
def _schedule(call: Call) -> Json:
    key, days = stored.find(call), call.params.get("PendingWindowInDays", 30)
    require_range("PendingWindowInDays", days, 7, 30, "ValidationException")
    key.waiting_days = days
    _start_waiting(call.account, key)
    date = {"DeletionDate": key.deletion_date} if key.deletion_date else {}
    return {"KeyId": key.arn, **date, "KeyState": key.key_state, "PendingWindowInDays": days}


def _start_waiting(account: Account, key: Any) -> None:
    if not stored.is_replica(key) and stored.relatives(account, key):
        stored.set_state(key, "PendingReplicaDeletion")
    else:
        stored.set_state(key, "PendingDeletion")
        key.deletion_date = as_date(account.now + key.waiting_days * DAY)
        _delete_when_due(account, key.region, key.id)


@hooks.after("kms", "CancelKeyDeletion")
def _wait_for_material_again(call: Call, result: Json) -> None:
    if not stored.has_material(key := stored.find(call)):
        stored.set_state(key, "PendingImport")


@hooks.handles(_END)
def _delete_when_due(account: Account, region: str, id: str) -> None:
    backend = account.backend(KmsBackend, region)
    key = backend.keys.get(id)
    if key is None or key.deletion_date is None:
        return
    if (due := as_seconds(key.deletion_date)) > account.now:
        set_timer(account, key, _END, due, region=region, id=id)
        return
    relatives = stored.relatives(account, key)
    backend.delete_key(id)
    account.mark_changed(KmsBackend, region)
    for each in relatives:
        each.multi_region_configuration["ReplicaKeys"].remove({"Arn": key.arn, "Region": region})
    for each in relatives:
        if each.key_state == "PendingReplicaDeletion":
            _start_waiting(account, each)
