"""How many turns an alarm can miss, and still change state just when it would if it missed none."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, pairwise
from math import ceil, inf

from cloudenv.aws.metrics import Metric
from cloudenv.aws.services.cloudwatch.alarms.watch import MetricWatch
from cloudenv.aws.services.cloudwatch.gauges import Gauges, Level
from cloudenv.aws.services.cloudwatch.rota import turn_after
from cloudenv.aws.services.cloudwatch.series import MINUTE, MetricName
from cloudenv.aws.services.cloudwatch.sources import MetricSources
from cloudenv.aws.timers import DAY

_HISTORY_STEP = 5 * MINUTE  # a history with other steps is followed sample by sample
_GAUGE_FORESIGHT = 15 * MINUTE  # each message that expires in this time is looked at
_HISTORY_FORESIGHT = 31 * DAY


class Sleep:
    """For an alarm that has been evaluated at `turn`, and has been as it is since `steady_since`.

    It holds unless a metric is written, which wakes the alarm.
    """

    def __init__(self, sources: MetricSources, watch: MetricWatch, turn: float, steady_since: float) -> None:
        self._sources, self._watch, self._turn, self._steady_since = sources, watch, turn, steady_since
        self._start = turn - watch.span

    def next_turn(self) -> float:
        first = min(chain.from_iterable(map(self._changes, self._watch.metrics)), default=inf)
        return first if first == inf else turn_after(max(first, self._turn), self._watch.interval)

    def _changes(self, metric: MetricName) -> Iterator[float]:
        """Times after which the alarm may see something else."""
        written = self._sources.times(metric, self._start)
        yield from map(self._next_move, written)
        if (gauges := self._sources.gauges(metric)) is not None:
            yield self._of_gauge(gauges, metric.name)
        for history in self._sources.histories(metric):
            yield self._of_history(history, is_alone=not written)
        if metric.namespace == "AWS/S3":  # a bucket's size is worked out for each day
            yield turn_after(self._turn - 1, DAY)

    def _next_move(self, time: float) -> float:
        """When a sample comes into the last period, or slides into an earlier one."""
        return time + max(0, ceil((self._turn - time) / self._watch.period)) * self._watch.period

    def _of_gauge(self, gauges: Gauges, name: str) -> float:
        if self._may_flap(gauges.interval):
            return self._turn
        start, side = self._start - 2 * gauges.interval, self._side(gauges.interval)
        levels = gauges.levels(name, start, self._turn + _GAUGE_FORESIGHT)
        usual: Hashable = None
        for (since, value, slope), following in pairwise(chain(levels, [Level(inf, None)])):
            seen = None if value is None else side(value + slope * max(0, start - since))
            if (since > start and seen != usual) or (slope and side is float):
                return since
            usual = seen
            if slope and value is not None:
                crosses: float = since + (self._watch.settings["Threshold"] - value) / slope
                if max(start, since) <= crosses < following.since:
                    return crosses
        return inf

    def _of_history(self, history: Metric, is_alone: bool) -> float:
        start, end = self._start - 2 * _HISTORY_STEP, self._turn + _HISTORY_FORESIGHT
        side = self._side(_HISTORY_STEP) if is_alone else float
        is_steady = not (history.extremes or self._may_flap(_HISTORY_STEP))
        if is_steady and (until := self._alike_until(history.samples(start, end), start, side)) > self._turn:
            return until
        return min(self._next_moves(history.samples(self._start, end)), default=end)

    def _alike_until(
        self, samples: Iterable[tuple[float, float]], start: float, side: Callable[[float], Hashable]
    ) -> float:
        """The time of the first that is late, early, or unlike the first."""
        due, usual, count = start, None, 0
        for count, (time, value) in enumerate(samples):
            if count == 0 and time < start + _HISTORY_STEP:
                due, usual = time, side(value)
            if time != due or side(value) != usual:
                due = min(due, time)
                break
            due += _HISTORY_STEP
        self._sources.spend(count)
        return due

    def _next_moves(self, samples: Iterable[tuple[float, float]]) -> Iterator[float]:
        for time, _ in samples:
            yield self._next_move(time)
            if time >= self._turn:
                return

    def _side(self, step: int) -> Callable[[float], Hashable]:
        """What matters of a sample. If the statistic lies between the samples, that is whether it breaches."""
        statistic = (self._watch.asked or {}).get("Stat")
        adds_up = statistic in (None, "SampleCount") or (statistic == "Sum" and self._watch.period > step)
        return float if adds_up else self._watch.breaches

    def _may_flap(self, step: int) -> bool:
        """Periods that are out of step with the samples hold more of them at one turn than at the next."""
        period, interval = self._watch.period, self._watch.interval
        return period % step != 0 and self._steady_since > self._turn - step - interval
