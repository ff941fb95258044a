"""When each alarm is next evaluated. One whose metrics are quiet sleeps until they are written.

A turn is a time at which AWS would evaluate the alarm, such as the start of each minute.
"""

from collections.abc import Iterable, Set
from math import inf
from typing import Any

from cloudenv.aws.clock import Clock, Trail
from cloudenv.aws.emulator.world import Key, World
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.cloudwatch.series import MINUTE, Dimensions, MetricName

EVALUATE = "cloudwatch alarms"
GLOBAL = "aws"

AlarmId = tuple[str, str]  # its region and name


class Rota:
    """A backend that only an account with alarms has."""

    def __init__(self, region: str, account: str) -> None:
        self.due: dict[AlarmId, float] = {}
        self._intervals: dict[AlarmId, int] = {}
        self._watchers: dict[tuple[str, str, Dimensions], list[AlarmId]] = {}

    def add(self, clock: Clock, alarm: AlarmId, metrics: Iterable[MetricName], interval: int) -> None:
        self.remove(alarm)
        self.due[alarm], self._intervals[alarm] = inf, interval
        for subject in dict.fromkeys((alarm[0], each.namespace, each.dimensions) for each in metrics):
            self._watchers.setdefault(subject, []).append(alarm)
        self.wake(clock, [alarm])

    def remove(self, alarm: AlarmId) -> None:
        if self.due.pop(alarm, None) is not None:
            del self._intervals[alarm]
            for subject in [subject for subject, watchers in self._watchers.items() if alarm in watchers]:
                self._watchers[subject].remove(alarm)
                if not self._watchers[subject]:
                    del self._watchers[subject]

    def wake(self, clock: Clock, alarms: Iterable[AlarmId]) -> None:
        """Has them evaluated at their next turn."""
        earliest = inf
        for alarm in alarms:
            turn = turn_after(clock.now, self._intervals[alarm])
            # If it was due over a minute ago, the clock has dropped its event, and it needs another.
            if not clock.now - MINUTE < self.due[alarm] <= turn:
                self.due[alarm], earliest = turn, min(earliest, turn)
        evaluate_by(clock, earliest)

    def watchers(self, region: str, namespace: str, dimensions: Dimensions) -> list[AlarmId]:
        return self._watchers.get((region, namespace, dimensions), [])

    def naming(self, names: Set[str]) -> list[AlarmId]:
        """Those that watch a metric with one of these as the value of a dimension."""
        return [
            alarm
            for (_, _, dimensions), watchers in self._watchers.items()
            if any(value in names for _, value in dimensions)
            for alarm in watchers
        ]


_ROTA = Key(Rota, ACCOUNT_ID, GLOBAL)


def turn_after(time: float, interval: int) -> float:
    return time - time % interval + interval


def evaluate_by(clock: Clock, time: float) -> None:
    """One event serves all the alarms that are due."""
    if time < inf and not any(each.due <= time and each.kind == EVALUATE for each in clock.events):
        clock.schedule(EVALUATE, {}, max(1, time - clock.now), Trail())


def wake_watchers(world: World, region: str, namespace: str, dimensions: Dimensions) -> None:
    """For when a metric with these dimensions is written, or will not go on as it would have."""
    backends: Any = world.backends
    if _ROTA in backends:
        rota: Rota = backends[_ROTA]
        if watchers := rota.watchers(region, namespace, dimensions):
            rota.wake(world.clock, watchers)
