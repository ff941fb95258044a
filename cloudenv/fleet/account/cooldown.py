"""A resource that is settling after a resize refuses changes, in the words that its service uses."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

from cloudenv.aws.account import Account, Call
from cloudenv.aws.catalog import Effect
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import ANY_CALL, Hooks
from cloudenv.aws.names import node_id
from cloudenv.fleet.account.presence import Fleet
from cloudenv.fleet.rules import COOLDOWN_STEPS
from cloudenv.resources.inventory import Inventory

hooks = Hooks()

_SECONDS = COOLDOWN_STEPS  # a step takes one
# By service: each parameter that names a resource, the kind of node, and the error.
_PARAMETERS = {
    "ec2": (
        ("InstanceId", "ec2", "IncorrectInstanceState"),
        ("InstanceIds", "ec2", "IncorrectInstanceState"),
        ("VolumeId", "volume", "IncorrectModificationState"),
    ),
    "rds": (("DBInstanceIdentifier", "rds", "InvalidDBInstanceState"),),
    "elasticache": (("CacheClusterId", "elasticache", "InvalidCacheClusterState"),),
    "kinesis": (
        ("StreamName", "kinesis", "ResourceInUseException"),
        ("StreamARN", "kinesis", "ResourceInUseException"),
    ),
    "dynamodb": (("TableName", "dynamodb", "ResourceInUseException"),),
}


class Cooldown(NamedTuple):
    """A fact of the account: the fleet whose resources settle, and their sizes at the start."""

    fleet: Fleet | None = None
    sizes: Mapping[str, str] = {}


class _Resize(NamedTuple):
    id: str
    size: str
    time: float
    earlier: "_Resize | None"


class _Resizes:
    def __init__(self, region: str, account_id: str) -> None:
        self.latest: dict[str, _Resize] = {}  # by asset


def settling(account: Account) -> dict[str, int]:
    """The seconds that each asset has left to settle for."""
    resizes = account.inspect(lambda: _resizes(account))
    left = {name: ceil(each.time + _SECONDS - account.now) for name, each in resizes.items()}
    return {name: seconds for name, seconds in left.items() if seconds > 0}


def hold(account: Account, since: float) -> None:
    """Takes the time from `since` to now out of every cooldown. Only steps and waits count, not thinking time."""

    def postpone() -> None:
        resizes = account.backend(_Resizes).latest
        for name, each in resizes.items():
            resizes[name] = each._replace(time=account.now - max(0.0, since - each.time))

    if account.inspect(lambda: _resizes(account)):
        account.atomically(postpone)


def _resizes(account: Account) -> Mapping[str, _Resize]:
    return account.backend(_Resizes).latest if account.has_backend(_Resizes) else {}


@hooks.on_change
def _note_resizes(account: Account, before: Inventory) -> None:
    """A resize is complete once one resource does the asset's work at the new size.

    What the earlier calls of one action only passed through is no resize.
    """
    fleet, sizes = account.facts[Cooldown]
    if fleet is None:
        return
    inventory = account.inventory
    changed = filter(None, (inventory.get(id) or before.get(id) for id in inventory.changed_since(before)))
    assets = [fleet.survey.assets[name] for name in map(fleet.asset_of, changed) if name]
    names = dict.fromkeys(name for asset in assets for name in (asset.name, asset.holder) if name)
    for name, (id, _, carrier, handing_over) in fleet.presences(inventory, names).items():
        resizes = account.backend(_Resizes).latest
        earlier = resizes.pop(name, None)
        if earlier and earlier.time == account.now:
            earlier = earlier.earlier
        if carrier and not handing_over and carrier.size != (earlier.size if earlier else sizes[name]):
            resizes[name] = _Resize(id, carrier.size, account.now, earlier and earlier._replace(earlier=None))
        elif earlier:
            resizes[name] = earlier


@hooks.before(*ANY_CALL)
def _refuse_while_settling(call: Call) -> None:
    """Nothing is refused in the second of the resize itself, so that one action can make several calls."""
    if call.operation.effect is not Effect.CHANGE or not (resizes := _resizes(call.account)):
        return
    ids = {each.id for each in resizes.values() if each.time < call.account.now <= each.time + _SECONDS}
    for parameter, kind, code in _PARAMETERS.get(call.operation.service, ()):
        given = call.params.get(parameter, [])
        for value in given if isinstance(given, list) else [given]:
            name = str(value).rpartition("/")[2]
            # RDS and ElastiCache take their identifiers in any letter case.
            if node_id(kind, name.lower() if kind in ("rds", "elasticache") else name, call.region) in ids:
                raise AwsError(code, f"{name} is still settling after its resize, and cannot be changed yet.")
