"""The seeds that callers have said come next, and which of them to build now."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, count, islice, takewhile, zip_longest

from cloudenv.tasks.orders import BuildOrder

AHEAD = 100  # the most tasks built and not yet played. The cache must hold twice that, for those in play
MOST_SEEDS = 100_000  # of one task


class _Announced:
    def __init__(self, order: BuildOrder) -> None:
        self.order = order
        # Each seed not yet played, with its number in the order of announcement, or None once a builder has it.
        self.seeds: dict[int, int | None] = {}


class Upcoming:
    """Each task gets an equal share of `AHEAD`, since a trainer may play several side by side. Not thread-safe."""

    def __init__(self) -> None:
        self._series: dict[Hashable, _Announced] = {}
        self._places = count()

    def __bool__(self) -> bool:
        return bool(self._series)

    def add(self, order: BuildOrder, seeds: Iterable[int]) -> None:
        """Past the bounds, what was announced longest ago is forgotten."""
        series = self._series[order.series] = self._series.pop(order.series, _Announced(order))
        for seed in seeds:
            series.seeds.setdefault(seed, next(self._places))
        for seed in list(islice(series.seeds, max(0, len(series.seeds) - MOST_SEEDS))):
            del series.seeds[seed]
        if len(self._series) > AHEAD:
            del self._series[next(iter(self._series))]

    def reached(self, order: BuildOrder) -> bool:
        """Notes a reset, and says whether that may have made room for another build."""
        series = self._series.get(order.series)
        if series is None or order.seed not in series.seeds:
            return False
        if is_full := sum(len(each.seeds) for each in self._series.values()) > AHEAD:
            # Seeds announced long before this one were skipped, and must not use up the task's share for ever.
            earlier = list(takewhile(order.seed.__ne__, series.seeds))
            for seed in earlier[: -max(1, AHEAD // 2 // len(self._series))]:
                del series.seeds[seed]
        del series.seeds[order.seed]
        if not series.seeds:
            del self._series[order.series]
        return is_full

    def due(self) -> int:
        return sum(1 for _ in self._due())

    def take(self) -> BuildOrder | None:
        """Of those that are due, the one that was announced first."""
        if (first := min(self._due(), default=None)) is None:
            return None
        _, seed, series = first
        series.seeds[seed] = None
        return series.order._replace(seed=seed)

    def _due(self) -> Iterator[tuple[int, int, _Announced]]:
        turns = zip_longest(*map(_entries, self._series.values()))
        for place, seed, series in islice(filter(None, chain.from_iterable(turns)), AHEAD):
            if place is not None:
                yield place, seed, series


def _entries(series: _Announced) -> Iterator[tuple[int | None, int, _Announced]]:
    return ((place, seed, series) for seed, place in series.seeds.items())
