"""What is true of a resource, in the terms in which a reason may cite it."""

import re
from collections import defaultdict
from collections.abc import Iterable

from cloudenv.aws.hardware import hardware
from cloudenv.aws.prices import HOURS_PER_MONTH, ON_DEMAND, RESERVED, SPOT
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.compute import Instance, Machine
from cloudenv.fleet.kinds.network import Address
from cloudenv.fleet.kinds.storage import Snapshot, Volume
from cloudenv.fleet.survey import Survey
from cloudenv.fleet.workloads.series import HISTORY_DAYS
from cloudenv.goals.cost.explanation.language import Figure

_UNIT_OF_COLUMN = {
    "percent": re.compile("_percent$"),
    "gb": re.compile("_gb$"),
    "iops": re.compile("iops$"),
    "mbps": re.compile("mbps$"),
    "units": re.compile("shards|capacity|reads|writes"),
}
_USE = re.compile("avg|peak")
# The deeds that each quality is a reason for.
JUSTIFIED_BY = {
    "idle": {"remove", "resize"},
    "unattached": {"remove"},
    "expired": {"remove"},
    "oversized": {"resize"},
    "overpriced": {"resize"},
    "interruptible": {"spot"},
    "stateless": {"spot"},
    "steady": {"reserve"},
}
_TOLERANCE = 0.02
# "Under 90%" is true of a load of 2%, but says nothing about it.
_LOOSEST_TELLING_BOUND = 3


class TrueClaims:
    """The figures of the resource itself, and the context that a reason may mention without being false."""

    def __init__(self, survey: Survey, asset: Asset, other_sizes: Iterable[str]) -> None:
        self.qualities = _qualities(survey, asset)
        self._own: dict[str, list[float]] = defaultdict(list, days=[asset.age_days])
        # Each figure's unit and value, with the deeds that it is a reason for.
        self._grounds: list[tuple[str, float, set[str]]] = []
        if isinstance(asset, (Instance, Snapshot)):
            self._grounds.append(
                ("days", asset.age_days, {"reserve" if asset.KIND == "instance" else "remove"})
            )
        rules = survey.rules
        self._idle_limit = rules.idle_cpu_percent
        self._context: dict[str, list[float]] = defaultdict(list)
        self._context["days"] += [7, 14, 30, HISTORY_DAYS, 365, rules.min_age_days, rules.snapshot_keep_days]
        self._context["percent"] += [100, rules.idle_cpu_percent]
        if isinstance(asset, (Volume, Snapshot)):
            self._own["gb"].append(asset.size_gb)
        for size in dict.fromkeys((asset.size, *other_sizes)):
            self._add_load(asset, size)
            self._add_costs(survey, asset, size)

    def cited_by(self, figure: Figure) -> bool:
        if figure.bound < 0 and (figure.unit, figure.value) == ("percent", self._idle_limit):
            return "idle" in self.qualities
        return any(_tells(figure, value) for value in self._own[figure.unit])

    def justified_by(self, figure: Figure) -> set[str]:
        if figure.bound < 0 and (figure.unit, figure.value) == ("percent", self._idle_limit):
            return JUSTIFIED_BY["idle"] if "idle" in self.qualities else set()
        telling = (
            deeds for unit, value, deeds in self._grounds if unit == figure.unit and _tells(figure, value)
        )
        return set().union(*telling)

    def allow(self, figure: Figure) -> bool:
        known = (*self._own[figure.unit], *self._context[figure.unit])
        bounded = figure.bound and any(
            (value - figure.value) * figure.bound >= 0 for value in self._own[figure.unit]
        )
        return bool(bounded) or any(_equals(figure, value) for value in known)

    def _add_load(self, asset: Asset, size: str) -> None:
        figures = asset.figures(size)
        for unit, columns in _UNIT_OF_COLUMN.items():
            for name, value in figures.items():
                if columns.search(name) and value is not None:
                    self._own[unit].append(value)
                    self._grounds.append((unit, value, _argued_by_column(name, is_new=size != asset.size)))
        if isinstance(asset, Machine):
            made_of = hardware(size)
            self._context["percent"] += [asset.sla_max_cpu, *figures["cpu_history_7d"]]
            self._context["percent"].append(asset.sla_max_cpu - figures["cpu_peak_percent"])
            self._context["vcpus"] += [made_of.vcpus, made_of.vcpus * figures["cpu_peak_percent"] / 100]
            used = made_of.memory_gib * figures["memory_peak_percent"] / 100
            self._context["gb"] += [made_of.memory_gib, used, made_of.memory_gib - used]
            # Why a size will not do. The table's own figures stop at 100.
            self._context["percent"] += [
                asset.cpu.peak * asset.cpu_scale(size),
                asset.memory.peak * asset.memory_scale(size),
            ]

    def _add_costs(self, survey: Survey, asset: Asset, size: str) -> None:
        prices = survey.prices
        start, plain = asset.cost(asset.size, prices), asset.cost(size, prices)
        costs = [plain]
        if isinstance(asset, Instance):
            offered = (
                terms for terms in (ON_DEMAND, SPOT, RESERVED) if prices.has(asset.region, size, terms)
            )
            costs = [prices.instance(asset.region, size, terms) for terms in offered]
        amounts = [start + survey.overhead(asset), *costs]
        for cost in costs:
            for before in (start, plain):
                if before > cost:
                    amounts.append(before - cost)
                    self._context["percent"].append(100 * (before - cost) / before)
        self._own["dollars"] += amounts
        if isinstance(asset, Volume) and plain < start:  # the same disk for less needs no other reason
            self._grounds += [("dollars", amount, {"resize"}) for amount in (plain, start - plain)]
        self._context["dollars"] += [
            amount * period for amount in amounts for period in (12, 1 / HOURS_PER_MONTH)
        ]


def _argued_by_column(name: str, *, is_new: bool) -> set[str]:
    """The deeds that a column justifies. Load does, and so does a new size's capacity, but not the old size's."""
    if not _USE.search(name):
        return {"resize"} if is_new and not name.endswith("_gb") else set()
    return {"resize"} if name.startswith("memory") else {"resize", "remove", "reserve"}


def _qualities(survey: Survey, asset: Asset) -> set[str]:
    cost = asset.cost(asset.size, survey.prices)
    fitting = (size for size in asset.other_sizes(survey.rules, survey.prices) if not asset.shortfall(size))
    has_cheaper = any(asset.cost(size, survey.prices) < cost for size in fitting)
    idle = not asset.activity(survey.rules) and not (asset.holder and survey.why_needed(asset))
    truths = {
        "idle": idle,
        "unattached": isinstance(asset, (Volume, Address, Snapshot)) and idle,
        "oversized": idle or has_cheaper,
        "overpriced": isinstance(asset, Volume) and has_cheaper,
        "steady": isinstance(asset, Machine)
        and asset.cpu.peak <= asset.cpu.avg * survey.rules.steady_peak_ratio,
        "interruptible": isinstance(asset, Instance) and not survey.objections_to_spot(asset),
        "stateless": isinstance(asset, Instance) and not survey.data_volumes(asset),
        "expired": isinstance(asset, Snapshot) and idle,
    }
    return {quality for quality, true in truths.items() if true}


def _equals(figure: Figure, value: float) -> bool:
    return abs(figure.value - value) <= max(0.51 * figure.precision, _TOLERANCE * value)


def _tells(figure: Figure, value: float) -> bool:
    if not figure.bound:
        return _equals(figure, value)
    low, high = (value, figure.value) if figure.bound < 0 else (figure.value, value)
    return low <= high <= low * _LOOSEST_TELLING_BOUND
