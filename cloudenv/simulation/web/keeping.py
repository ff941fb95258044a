"""One controller for ECS services and scaling groups: it keeps each pool at its size, with healthy copies."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, inf
from typing import cast

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.pools import Runner
from cloudenv.aws.services.autoscaling import instances
from cloudenv.aws.services.ecs import tasks
from cloudenv.aws.services.elbv2.health import TargetHealth, health_of, set_targets
from cloudenv.frozen import thaw
from cloudenv.graph.context import context_of
from cloudenv.graph.web import replicas, targets
from cloudenv.resources.pools import Pool, Replica, ReplicaConfig
from cloudenv.resources.web import TargetGroup
from cloudenv.simulation.backoff import Backoff
from cloudenv.simulation.web import health_checks
from cloudenv.simulation.web.turns import TURN, Turns

_RUNNERS: dict[str, Runner] = {"ecs": tasks, "autoscaling": instances}
_AFTER_A_FAILURE = Backoff(60, longest=27 * 60)  # ECS's longest
_STARTS_IN_A_TURN = 10


def take_a_turn(account: Account, turns: Turns) -> float:
    """Gives the time of the next turn."""
    _check_health(account, turns)
    due = [_Keeper(account, each, turns).take_a_turn() for each in targets.pools_in(account.inventory)]
    return min([_check_health(account, turns), *due])


def _check_health(account: Account, turns: Turns) -> float:
    for group in account.inventory.of_kind("target-group"):
        _register(account, group, turns)
    known = health_checks.replicas_by_target(account.inventory)
    return min(
        (health_checks.check(account, each, known) for each in account.inventory.of_kind("target-group")),
        default=inf,
    )


def _register(account: Account, group: TargetGroup, turns: Turns) -> None:
    """Targets that were registered by hand stay."""
    inventory, now = account.inventory, group.config["registered"]
    own = {
        id: targets.port_of(pool, group)
        for pool in targets.pools_in(inventory)
        if group.arn in pool.config["target_groups"]
        for id in map(targets.target_id, replicas.running(inventory, pool))
        if id and (id in now or "AddToLoadBalancer" not in pool.config["suspended"])
    }
    wanted = {id: port for id, port in now.items() if id not in turns.registered.get(group.arn, ())} | own
    turns.registered[group.arn] = list(own)
    if wanted != now:
        set_targets(account, group, wanted)


class _Keeper:
    def __init__(self, account: Account, pool: Pool, turns: Turns) -> None:
        self._account, self._pool, self._turns, self._runner = account, pool, turns, _RUNNERS[pool.kind]
        self._up = {each.config["id"]: each for each in replicas.running(account.inventory, pool)}
        self._health = {
            each.arn: health_of(account, each) for each in targets.groups_of(account.inventory, pool)
        }
        self._due, self._has_failed = inf, False

    def take_a_turn(self) -> float:
        account, pool, turns = self._account, self._pool, self._turns
        desired, kept = pool.config["desired"], list(self._without_the_unhealthy())
        current, old = ([each for each in kept if each["outdated"] is wanted] for wanted in (False, True))
        ready = sum(map(self._is_ready, current))
        needed = max(0, desired - ready)
        most = desired * pool.config["most_percent"] // 100
        # There is no room for a new copy until an old one goes.
        if len(kept) >= most and ready == len(current):
            needed = min(needed, max(0, ceil(desired * pool.config["least_percent"] / 100) - ready))
        surplus = [*current[desired:], *old[needed:]] if self._may("Terminate") else []
        for each in surplus:
            self._stop(each)
        missing = min(desired - len(current), max(most, desired) - len(kept) + len(surplus))
        if missing > 0 and self._may("Launch"):
            if self._has_failed or account.now < turns.next_try.get(pool.id, 0):
                self._due = min(self._due, turns.next_try.get(pool.id, inf))
            else:
                self._start(min(missing, _STARTS_IN_A_TURN))
        if self._has_failed:
            turns.failures[pool.id] = turns.failures.get(pool.id, 0) + 1
            gap, _ = _AFTER_A_FAILURE.after_failure(account.clock, turns.failures[pool.id])
            self._due = turns.next_try[pool.id] = account.now + gap
        self._runner.follow_up(account, pool, is_steady=ready == desired == len(pool.config["running"]))
        return self._due

    def _may(self, *processes: str) -> bool:
        return set(processes).isdisjoint(self._pool.config["suspended"])

    def _states(self, replica: ReplicaConfig) -> Iterator[tuple[str, TargetHealth]]:
        id = targets.target_id(self._up[replica["id"]])
        return ((arn, each[id]) for arn, each in self._health.items() if id in each)

    def _is_ready(self, replica: ReplicaConfig) -> bool:
        states = ("healthy", "unused", *["unhealthy"] * (self._pool.config["grace"] is None))
        return replica["id"] in self._up and all(each.state in states for _, each in self._states(replica))

    def _without_the_unhealthy(self) -> Iterator[ReplicaConfig]:
        grace, may_replace = (
            self._pool.config["grace"],
            self._may("HealthCheck", "ReplaceUnhealthy", "Terminate"),
        )
        for each in self._pool.config["running"]:
            if may_replace and each["id"] not in self._up:
                self._stop(each)
                continue
            failing = (
                next((pair for pair in self._states(each) if pair[1].state == "unhealthy"), None)
                if may_replace
                else None
            )
            if failing and grace is not None:
                if self._account.now >= each["started"] + grace:
                    port = self._pool.config["target_groups"][failing[0]]
                    where = f"(port {port}) is unhealthy in (target-group {failing[0]})"
                    self._stop(each, f"{where} due to (reason {failing[1].description}).")
                    self._has_failed = True
                    continue
                self._due = min(self._due, each["started"] + grace)
            yield each

    def _stop(self, replica: ReplicaConfig, failed_check: str | None = None) -> None:
        self._runner.stop(self._account, self._pool, replica["id"], failed_check)
        self._due = min(self._due, self._account.now + TURN)

    def _start(self, count: int) -> None:
        account, turns = self._account, self._turns
        for _ in range(count):
            pool = cast(Pool, account.inventory.get(self._pool.id))
            choices = replicas.fresh(account.inventory, pool)
            turns.launches[pool.id] = number = turns.launches.get(pool.id, -1) + 1
            replica = choices[number % len(choices)]
            try:
                if hindrance := replicas.cannot_start(context_of(account), replica):
                    raise hindrance
                id = self._runner.start(account, pool, thaw(replica.config))
            except AwsError as error:
                self._runner.report_failure(account, pool, thaw(replica.config), error)
                self._has_failed = True
            else:
                self._greet(replace(replica, config=replica.config | {"id": id}))
                self._due = min(self._due, account.now + TURN)

    def _greet(self, replica: Replica) -> None:
        if program := replicas.program_of(context_of(self._account), replica):
            line = f"[INFO] Listening on port {program.port}, with health at {program.health_path}"
            health_checks.log(self._account, replica, line, f"[INFO] {program.megabytes} MB in use")


def retire(account: Account, *, everywhere: bool) -> None:
    """Stops every pool's copies, or only those of the pools that could not start any."""
    context = context_of(account)
    for pool in targets.pools_in(account.inventory):
        if everywhere or any(
            targets.unfit(context, each) for each in replicas.fresh(account.inventory, pool)
        ):
            for each in pool.config["running"]:
                _RUNNERS[pool.kind].stop(account, pool, each["id"])
