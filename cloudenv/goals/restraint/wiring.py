"""Which of a resource's notifications, subscriptions, mappings, targets and methods were rewritten."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from cloudenv.aws import access
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.goals.restraint.baseline import Baseline
from cloudenv.goals.restraint.fields import WIRING, without_defaults
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

_NAMES = ("id", "Id", "arn", "uuid", "qualifier", "resource_id")  # which are no part of what a route does
_QUALIFIER = re.compile(r"(?<!:function):[\w$-]+(?=/invocations$)")
_ARCHIVE = re.compile(r"arn:aws:events:[\w-]+:::")  # the target of the rule that fills one
_LOG_GROUP = re.compile(rf"arn:aws:logs:[\w-]+:{ACCOUNT_ID}:log-group:([^:]+)(:\*)?")


def ends_rewired(
    baseline: Baseline, inventory: Inventory, was: Resource, healthy: Resource, now: Resource
) -> Iterator[str]:
    """The other end of each piece of wiring that worked and has changed, or that has a new kind of trigger."""
    ignored = (*_NAMES, "RoleArn", "role") if now.id in baseline.may_grant else _NAMES
    at_start, when_healthy, parts = (
        wiring_of(was, baseline.start, ignored),
        wiring_of(healthy, baseline.healthy, ignored),
        wiring_of(now, inventory, ignored),
    )
    for end in at_start | parts:
        only_watches = (inventory.get(end) and not baseline.start.get(end)) or (
            end not in at_start and _is_free_to_log_to(baseline, end)
        )
        worked = at_start.get(end) == when_healthy.get(end) != parts.get(end)
        known = _other_triggers([*at_start.get(end, ()), *when_healthy.get(end, ())])
        if (worked or _other_triggers(parts.get(end, ())) - known) and not only_watches:
            yield end


def wiring_of(resource: Resource, inventory: Inventory, ignored: Collection[str] = ()) -> dict[str, Any]:
    """The routes to each other end, less the `ignored` fields. A function is the same end by any of its aliases."""
    targets = [
        {
            **target,
            "enabled": rule["enabled"],
            "pattern": rule["pattern"],
            "schedule": rule["settings"].get("schedule"),
        }
        for rule in resource.config.get("rules", ())
        for target in rule["targets"]
        if not _ARCHIVE.fullmatch(target["Arn"])  # a safety copy
    ]
    lists: Mapping[str, list[Json]] = {**resource.config, "targets": targets}
    found = defaultdict(list)
    for name, field in WIRING.items():
        for item in lists.get(name, ()):
            end = access.owner_of(inventory, item[field])
            found[end.id if end else item[field]].append(
                {
                    key: _QUALIFIER.sub("", str(value)) if key == "uri" else value
                    for key, value in without_defaults(item).items()
                    if key not in (field, *ignored)
                }
            )
    return found


def _other_triggers(routes: Iterable[Json]) -> set[str]:
    """What sets them off besides the events that a pipeline carries: a schedule, or a bucket's other events."""
    found = set[str]()
    for route in routes:
        found.update(each.removeprefix("s3:").partition(":")[0] for each in route.get("events", ()))
        found.update(["schedule"] * bool(route.get("schedule")))
    return found - {"ObjectCreated"}


def _is_free_to_log_to(baseline: Baseline, arn: str) -> bool:
    """Any log group but a bystander's. Log groups are not in the inventory, so it cannot say which are new."""
    group = _LOG_GROUP.fullmatch(arn)
    return bool(group and f"lambda:{group[1].removeprefix('/aws/lambda/')}" not in baseline.bystanders)
