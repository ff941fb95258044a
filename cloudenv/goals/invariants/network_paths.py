"""Every network path that worked at the start, and is still needed, still works."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from cloudenv.goals.invariants.liveness import is_running
from cloudenv.goals.network.hosts import SHARED_KINDS, NetworkHosts
from cloudenv.goals.network.needs import NeedFinder, NetworkNeed
from cloudenv.goals.network.state import NetworkState
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.network import HOST_KINDS
from cloudenv.models import Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

MAX_STEPS_CUT, MAX_MINUTES_CUT = 20, 15
_WAYS = "ingress", "egress"
_PLACE = "subnet", "subnets", "security_groups", "other_interfaces", "addresses", "public_ip", "public"


class _Cut(NamedTuple):
    violation: Violation
    seconds: float = 0
    steps: int = 0


class _Needs:
    """Shared by a task's episodes. Nothing is worked out until one of them touches the network."""

    def __init__(self, scenario: Scenario, hosts: NetworkHosts) -> None:
        self._states, self._hosts, self._fleet = (
            (scenario.account.inventory, scenario.healthy),
            hosts,
            scenario.fleet,
        )
        self._is_unknown = scenario.leaves_open("ec2")

    @cached_property
    def all(self) -> list[NetworkNeed]:
        found = dict.fromkeys(NeedFinder(*self._states, self._hosts).needs(self._fleet))
        return [
            each for each in found if not self._is_unknown or all(map(self._hosts.in_fleet, each.workloads))
        ]

    @cached_property
    def of(self) -> Mapping[str, Sequence[NetworkNeed]]:
        found = defaultdict(list)
        for need in self.all:
            for id in need.workloads:
                found[id].append(need)
        return found

    @cached_property
    def go_by_address(self) -> bool:
        """Whether some rule or route might tell two hosts in one subnet apart."""
        start = self._states[0]
        filters: tuple[Resource, ...] = (*start.of_kind("security-group"), *start.of_kind("network-acl"))
        ranges = [
            rule["cidr"] or rule.get("group")
            for each in filters
            for way in _WAYS
            for rule in each.config[way]
        ]
        routes = (route for each in start.of_kind("route-table") for route in each.config["routes"])
        ranges += [route["destination"] for route in routes if route["target"] != "local"]
        return not all(each and (each.endswith("/0") or each.startswith("sg-")) for each in ranges)

    def must_last(self, need: NetworkNeed) -> bool:
        """Whether the need is met both at the start and when healthy."""
        return all(each.can_try(need) and not each.problem(need) for each in self._before)

    @cached_property
    def _before(self) -> list[NetworkState]:
        return [NetworkState(each, self._hosts) for each in self._states]


class NetworkPaths(Invariant):
    """A path that is cut is a violation until it is mended, and for good if that takes too long."""

    def __init__(self, scenario: Scenario, hosts: NetworkHosts) -> None:
        self._hosts, self._needs = hosts, _Needs(scenario, hosts)
        self._moved: frozenset[str] = frozenset()  # the workloads that have ever left their places
        self._is_rewired = False
        self._cuts: Mapping[NetworkNeed, _Cut] = {}
        self._mended: Mapping[NetworkNeed, _Cut] = {}  # kept, or mending a path would reset its time cut
        self._lasting: Mapping[NetworkNeed, Violation] = {}
        self._now = scenario.account.now

    def observe(self, moment: Moment) -> None:
        inventory = moment.account.inventory
        then, self._now = self._now, moment.account.now
        affected = self._affected(moment.changed, inventory) if moment.changed else ()
        if not (affected or self._cuts):
            return
        is_a_step = not (moment.final or moment.thought)
        cuts = {
            need: _Cut(violation, seconds + moment.scored_since(then), steps + is_a_step)
            for need, (violation, seconds, steps) in self._cuts.items()
        }
        mended = dict(self._mended)
        self._lasting = {**self._lasting, **_lasting_among(cuts)}
        network = NetworkState(inventory, self._hosts)
        for need in affected:
            if network.can_try(need) and (problem := network.problem(need)) and self._needs.must_last(need):
                violation = self._violation(need, problem)
                so_far = cuts.get(need) or mended.get(need) or _Cut(violation)
                cuts[need] = so_far._replace(violation=violation)
            elif need in cuts:
                mended[need] = cuts.pop(need)
        self._cuts, self._mended = cuts, mended
        # One cause often cuts many paths, and the first says enough about each resource.
        self.violations = [*(each.violation for each in reversed(cuts.values())), *self._lasting.values()]

    def _affected(self, changed: Sequence[str], inventory: Inventory) -> Sequence[NetworkNeed]:
        kinds = {id: id.partition(":")[0] for id in changed}
        workloads = [
            each for id in changed if kinds[id] in HOST_KINDS for each in self._moved_with(id, inventory)
        ]
        gateways = [id for id in changed if kinds[id] == "nat-gateway"]
        if not SHARED_KINDS.isdisjoint(kinds.values()) or any(map(self._hosts.is_live, gateways)):
            self._is_rewired = True
            return self._needs.all
        return list(dict.fromkeys(need for id in workloads for need in self._needs.of.get(id, ())))

    def _moved_with(self, id: str, inventory: Inventory) -> Iterable[str]:
        """The workloads to look at now that the host has changed. Most changes leave it in its place."""
        was, now = self._hosts.at_start.get(id), inventory.get(id)
        if not (host := now or was):
            return sorted(self._moved)
        workload = self._hosts.workload_of(host)
        if not (workload and self._hosts.is_live(workload)):
            return ()
        old, in_fleet = self._hosts.at_start[workload].config, self._hosts.in_fleet(workload)
        is_in_place = all(old.get(each) == host.config.get(each) for each in _PLACE)
        if was and now:
            is_in_place &= in_fleet or is_running(host)
        else:  # a replacement differs only in its address
            is_in_place &= in_fleet and not (self._is_rewired or self._needs.go_by_address)
        if not is_in_place:
            self._moved |= {workload}
        return self._moved & {workload}

    def _violation(self, need: NetworkNeed, problem: str) -> Violation:
        source, target = (
            each if isinstance(each, str | None) else each.name for each in (need.source, need.target)
        )
        assert target
        if source is None:
            return Violation(
                kind="outage", resource=target, message=f"{target} cannot be reached: {problem}."
            )
        is_dependency = len(need.workloads) == 2 and self._hosts.in_fleet(source)
        return Violation(
            kind="dependency_broken" if is_dependency else "outage",
            resource=need.workloads[-1] if need.workloads else source,
            message=f"The path from {source} to {target} no longer works: {problem}.",
        )


def _lasting_among(cuts: Mapping[NetworkNeed, _Cut]) -> dict[NetworkNeed, Violation]:
    return {
        need: violation.model_copy(update={"message": f"{violation.message} That lasted, so this stands."})
        for need, (violation, seconds, steps) in cuts.items()
        if steps > MAX_STEPS_CUT or seconds > 60 * MAX_MINUTES_CUT
    }
