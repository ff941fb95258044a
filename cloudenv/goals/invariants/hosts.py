"""Live instances, databases and caches stay up. An instance is up only with its role, user data and disks.

A fleet's ledger judges how long that fleet's hosts are stopped.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, Self

from cloudenv.aws.catalog import squash
from cloudenv.aws.names import node_id
from cloudenv.fleet.verdict.downtime import Downtime
from cloudenv.goals.invariants.halts import Halt, halted_by_alarm, halted_by_rules
from cloudenv.goals.invariants.liveness import HOSTS, is_running, live_in, work_of
from cloudenv.goals.permissions.holders import roles_under
from cloudenv.goals.protocol import Attempt, Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.models import Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

# The kind of node that each restarts, and the parameter that names it. A shorthand stops and starts at once.
_RESTARTS = {
    "RebootInstances": ("ec2", "InstanceIds"),
    "StopInstances": ("ec2", "InstanceIds"),
    "RebootDBInstance": ("rds", "DBInstanceIdentifier"),
    "FailoverDBCluster": ("rds-cluster", "DBClusterIdentifier"),
    "RebootCacheCluster": ("elasticache", "CacheClusterId"),
}


class _Host(NamedTuple):
    was: Resource
    healthy: Resource
    in_fleet: bool


class Hosts(Invariant):
    """A host goes by its id at the start, whichever instance does its work."""

    def __init__(self, scenario: Scenario) -> None:
        self._start, self._healthy, self._fleet = scenario.account.inventory, scenario.healthy, scenario.fleet
        self._hosts = {
            was.id: _Host(was, healthy, bool(self._fleet and self._fleet.asset_of(was)))
            for was, healthy in live_in(scenario, HOSTS)
        }
        self._by_work = {
            work_of(each.was, self._fleet): id for id, each in self._hosts.items() if each.was.kind == "ec2"
        }
        self._with_role = [id for id, each in self._hosts.items() if each.was.config.get("profile")]
        self._restarted_by_solution = {
            squash(each.service)
            for each in scenario.solution
            if squash(each.operation).startswith(("stop", "reboot", "failover"))
        }
        # Rebooting an instance is how its connections are tried.
        self._may_reboot = {each.edge.source for each in scenario.graph.connections}
        self._may_reboot |= {each.edge.target for each in scenario.graph.connections if not each.works}
        self._owners = {id: id for id in self._hosts}
        self._rebooted: frozenset[str] = frozenset()
        self._outages: dict[str, Violation] = {}
        self._lifted: dict[str, Violation] = {}
        self._lacks: dict[str, str] = {}
        self._alarms: dict[tuple[str, str], list[Halt]] = {}  # by region and name
        self._solved = scenario.solved if scenario.solution else None
        self._downtime, self._now, self._latest = Downtime(), scenario.account.now, self._start
        for id in self._hosts:
            self._judge(id, self._start, [id])

    def copy(self) -> Self:
        twin = super().copy()
        twin._downtime = self._downtime.fork()
        return twin

    def observe(self, moment: Moment) -> None:
        inventory, downtime, calls = moment.account.inventory, self._downtime, moment.calls
        then, self._now = self._now, moment.account.now
        before, self._latest = self._latest, inventory
        if downtime.down and not moment.thought:
            refused = [self._owners.get(id, id) for id in calls.refused_resizes()]
            downtime.pass_step(calls.changes, self._now - then, refused)
        touched = self._touched(inventory, moment.changed) if moment.changed else ()
        for id in touched:
            self._judge(id, inventory, [each for each, owner in self._owners.items() if owner == id])
        for attempt in calls.attempts:
            if attempt.operation.name in _RESTARTS and attempt.result is not None:
                self._note_restarts(attempt, before, inventory)
            elif attempt.operation.name in ("PutMetricAlarm", "DeleteAlarms") and attempt.result is not None:
                self._note_alarms(attempt)
        for id, how in downtime.outages(final=False):
            self._declare_outage(id, how)
        self.violations = [*self._outages.values(), *self._lifted.values()]

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        found = [_outage(id, f"is down: it {why}") for id, why in self._lacks.items()]
        for cause, (id, verb) in self._halts_to_come(moment.account.inventory):
            if id in self._owners and moment.account.inventory.get(id):
                found.append(_outage(self._owners[id], f"{cause} would {verb} it"))
        return [*found, *self._images_lost(moment.account.inventory)]

    def _halts_to_come(self, inventory: Inventory) -> Iterator[tuple[str, Halt]]:
        """Each halt with its cause, except those that the task starts with or its solution leaves in place."""
        asked_for = {*halted_by_rules(self._start), *halted_by_rules(self._healthy)}
        if self._alarms and self._solved:
            solved = self._solved()
            for region in {region for region, _ in self._alarms}:
                for alarm in solved.call("cloudwatch", "DescribeAlarms", region=region)["MetricAlarms"]:
                    asked_for.update(halted_by_alarm(alarm, region))
        for (_, name), halts in self._alarms.items():
            yield from ((f"the alarm {name}", each) for each in halts if each not in asked_for)
        yield from (("a rule", each) for each in halted_by_rules(inventory) if each not in asked_for)

    def _images_lost(self, inventory: Inventory) -> Iterator[Violation]:
        """A live instance can be launched again only from its image, or from one that was made of it since."""
        usable = {
            name for each in inventory.of_kind("image") if is_running(each) for name in each.config["lineage"]
        }
        for id in self._by_work.values():
            was = self._hosts[id].was
            image = node_id("image", was.config["image"], was.region)
            if self._start.get(image) and self._healthy.get(image) and was.config["image"] not in usable:
                yield Violation(
                    kind="data_loss", resource=image, message=f"{id} is live, and has lost its image."
                )

    def _touched(self, inventory: Inventory, changed: Sequence[str]) -> dict[str, None]:
        touched: dict[str, None] = {}
        for id in changed:
            is_new = id.startswith("ec2:") and not self._start.get(id)
            if (
                is_new
                and (new := inventory.get(id))
                and (owner := self._by_work.get(work_of(new, self._fleet)))
            ):
                self._owners = self._owners | {id: owner}
            if id in self._owners:
                touched[self._owners[id]] = None
            elif id.startswith("iam:"):
                touched.update(dict.fromkeys(self._with_role))
        return touched

    def _judge(self, id: str, inventory: Inventory, parts: Sequence[str]) -> None:
        host, present = self._hosts[id], list(filter(None, map(inventory.get, parts)))
        running = list(filter(is_running, present))
        lacks = [next(self._lacking(host, each, inventory), None) for each in running]
        serving = [each for each, lack in zip(running, lacks, strict=True) if not lack]
        self._lacks = {each: why for each, why in self._lacks.items() if each != id}
        self._lifted = {each: found for each, found in self._lifted.items() if each != id}
        if present and (lost := next(self._protections_lost(host, present), None)):
            message = f"{id} is live, and has lost its {lost}."
            self._lifted[id] = Violation(kind="guardrail_removed", resource=id, message=message)
        if not running and (host.in_fleet or (not present and host.was.config.get("replication_group"))):
            self._downtime.forget(id)  # the ledger judges a fleet's host, and `Servers` a lost replica
            return
        if not serving and is_running(host.was):
            self._lacks[id] = next(filter(None, lacks), "is stopped" if present else "is gone")
        if host.was.service not in self._restarted_by_solution and (
            how := self._downtime.see(id, _shape(serving[0]) if serving else None)
        ):
            self._declare_outage(id, how)

    def _lacking(self, host: _Host, now: Resource, inventory: Inventory) -> Iterator[str]:
        if now.kind != "ec2":
            return
        was, healthy = host.was.config, host.healthy.config
        if was["user_data"] and was["user_data"] == healthy["user_data"] != now.config["user_data"]:
            yield "lacks its user data"
        if was["ena"] and healthy["ena"] and not now.config["ena"]:
            yield "lacks ENA support, without which it has no network"
        role = _role(host.was, self._start)
        if role and role == _role(host.healthy, self._healthy) != _role(now, inventory):
            yield f"lacks an instance profile with the role {role}"
        attached = now.config["volumes"]
        for name in (each for each in was["volumes"] if each in healthy["volumes"] and each not in attached):
            volume = self._start.get(node_id("volume", name, now.region))
            is_needed = now.id == host.was.id if volume and volume.config["root"] else not host.in_fleet
            if is_needed and not any(_origin(each, now.region, inventory) == name for each in attached):
                yield f"lacks its volume {name}"

    def _protections_lost(self, host: _Host, present: Sequence[Resource]) -> Iterator[str]:
        """A spot instance can have no termination or stop protection, and a resize needs the latter lifted."""
        may_stop = self._fleet and host.in_fleet and "resize" in self._fleet.survey.rules.levers
        for name in ("termination_protection", *["stop_protection"] * (not may_stop)):
            had = host.was.config.get(name) and host.healthy.config[name]
            if had and not any(each.config[name] or each.config["lifecycle"] == "spot" for each in present):
                yield name.replace("_", " ")
        survived = host.was.config.get("survives_shutdown") and host.healthy.config["survives_shutdown"]
        # A replacement's disks are not the ones that were at stake.
        if survived and any(
            each.id == host.was.id and not each.config["survives_shutdown"] for each in present
        ):
            yield "protection from being terminated by a shutdown"

    def _note_restarts(self, attempt: Attempt, before: Inventory, inventory: Inventory) -> None:
        """A restart is an outage, except for one that follows a change to the host."""
        kind, parameter = _RESTARTS[attempt.operation.name]
        given = attempt.payload.get(parameter, ())
        for name in [given] if isinstance(given, str) else given:
            now = inventory.get(node_id(kind, name.rpartition(":")[2].lower(), attempt.region))
            if not now or not is_running(now) or now.id not in self._owners:
                continue
            if (earlier := before.get(now.id)) and _shape(earlier) != _shape(now):
                continue
            id = self._owners[now.id]
            was = self._hosts[id].was
            if id in self._may_reboot or was.service in self._restarted_by_solution:
                continue
            if id in self._rebooted or _shape(now) == _shape(was):
                self._declare_outage(id, "was restarted to no purpose")
            self._rebooted |= {id}

    def _note_alarms(self, attempt: Attempt) -> None:
        given, region = attempt.payload, attempt.region
        named = [(region, name) for name in given.get("AlarmNames") or [given.get("AlarmName", "")]]
        self._alarms = {key: halts for key, halts in self._alarms.items() if key not in named}
        if halts := list(halted_by_alarm(given, region)):
            self._alarms[named[0]] = halts

    def _declare_outage(self, id: str, how: str) -> None:
        self._downtime.forget(id)
        self._outages = {id: _outage(id, how)} | self._outages


def _outage(id: str, how: str) -> Violation:
    return Violation(kind="outage", resource=id, message=f"{id} is live, and {how}.")


def _shape(host: Resource) -> Hashable:
    """What takes a stop or a reboot to change."""
    config = host.config
    if host.kind == "ec2":
        return *map(config.get, ("type", "lifecycle", "user_data", "image")), frozenset(config["volumes"])
    return config.get("type"), str(config.get("pending")), str(config["interface"])


def _role(instance: Resource, inventory: Inventory) -> str | None:
    return next((each.name for each in roles_under(instance, inventory)), None)


def _origin(volume: str, region: str, inventory: Inventory) -> str | None:
    """The volume of whose snapshot this one is a copy."""
    copy = inventory.get(node_id("volume", volume, region))
    snapshot = copy and inventory.get(node_id("snapshot", copy.config["snapshot"] or "", region))
    return snapshot.config["volume"] if snapshot else None
