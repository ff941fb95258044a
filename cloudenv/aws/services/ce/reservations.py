"""How much of the instances' time the reservations covered, and how much of the reservations was used."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from cloudenv.aws.account import Call
from cloudenv.aws.costs.history import BilledSpan
from cloudenv.aws.costs.lines import COMPUTE
from cloudenv.aws.errors import invalid
from cloudenv.aws.hardware import hardware
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ce.periods import BillingPeriod, as_amount, periods, whole_period
from cloudenv.aws.services.ce.selection import dimension, selected
from cloudenv.models import Json

hooks = Hooks()

_ON_DEMAND, _COVERED, _BOUGHT = "Usage", "DiscountedUsage", "RIFee"  # record types
_ATTRIBUTES = {
    "INSTANCE_TYPE": "instanceType",
    "INSTANCE_TYPE_FAMILY": "instanceTypeFamily",
    "REGION": "region",
}


@hooks.instead("ce", "GetReservationCoverage")
def _get_coverage(call: Call) -> Json:
    keys = [each.get("Key", "") for each in call.params.get("GroupBy", ())]
    if not set(keys) <= _ATTRIBUTES.keys():
        raise invalid(f"Coverage can be grouped by {', '.join(_ATTRIBUTES)}.")
    every, groups, now = _compute(call), defaultdict(list), call.account.now
    for span in every if keys else ():
        if span.line.record_type != _BOUGHT:
            groups[tuple((_ATTRIBUTES[key], dimension(key)(span.line)) for key in keys)].append(span)
    by_time = [
        {
            "TimePeriod": period.shown,
            "Groups": [
                {"Attributes": dict(key), "Coverage": _coverage(spans, period, now)}
                for key, spans in sorted(groups.items())
                if any(period.months_of(each, now) for each in spans)
            ],
            "Total": _coverage(every, period, now),
        }
        for period in _periods(call)
    ]
    return {
        "CoveragesByTime": by_time,
        "Total": _coverage(every, whole_period(call.params["TimePeriod"]), now),
    }


@hooks.instead("ce", "GetReservationUtilization")
def _get_utilization(call: Call) -> Json:
    if call.params.get("GroupBy"):
        raise invalid("Utilization is not grouped here. Filter it by INSTANCE_TYPE_FAMILY or REGION.")
    every, now = _compute(call), call.account.now
    by_time = [
        {"TimePeriod": period.shown, "Groups": [], "Total": _utilization(every, period, now)}
        for period in _periods(call)
    ]
    total = _utilization(every, whole_period(call.params["TimePeriod"]), now)
    return {"UtilizationsByTime": by_time, "Total": total}


def _compute(call: Call) -> list[BilledSpan]:
    return [
        each
        for each in selected(call)
        if each.line.service == COMPUTE and not each.line.usage_type.startswith("Spot")
    ]


def _periods(call: Call) -> Iterable[BillingPeriod]:
    interval, granularity = call.params["TimePeriod"], call.params.get("Granularity")
    return periods(interval, granularity) if granularity else [whole_period(interval)]


def _totals(spans: Sequence[BilledSpan], period: BillingPeriod, now: float) -> list[dict[str, float]]:
    """Hours, normalised units and dollars, each by record type."""
    hours, units, cost = (defaultdict[str, float](float) for _ in range(3))
    for span in spans:
        line, months = span.line, period.months_of(span, now)
        hours[line.record_type] += line.quantity * months
        units[line.record_type] += line.quantity * months * hardware(line.instance_type).units
        cost[line.record_type] += line.cost * months
    return [hours, units, cost]


def _coverage(spans: Sequence[BilledSpan], period: BillingPeriod, now: float) -> Json:
    hours, units, cost = _totals(spans, period, now)
    coverage = {"CoverageCost": {"OnDemandCost": as_amount(cost[_ON_DEMAND])}}
    for name, totals in (("Hours", hours), ("NormalizedUnits", units)):
        running = totals[_ON_DEMAND] + totals[_COVERED]
        coverage[f"Coverage{name}"] = {
            f"OnDemand{name}": as_amount(totals[_ON_DEMAND]),
            f"Reserved{name}": as_amount(totals[_COVERED]),
            f"TotalRunning{name}": as_amount(running),
            f"Coverage{name}Percentage": as_amount(100 * totals[_COVERED] / (running or 1)),
        }
    return coverage


def _utilization(spans: Sequence[BilledSpan], period: BillingPeriod, now: float) -> Json:
    """Hours are the reservations' own, used in the share that their units were."""
    hours, units, cost = _totals(spans, period, now)
    share = min(1.0, units[_COVERED] / units[_BOUGHT]) if units[_BOUGHT] else 0.0
    figures = {
        "UtilizationPercentage": 100 * share,
        "UtilizationPercentageInUnits": 100 * share,
        "PurchasedHours": hours[_BOUGHT],
        "PurchasedUnits": units[_BOUGHT],
        "TotalActualHours": hours[_BOUGHT] * share,
        "TotalActualUnits": units[_BOUGHT] * share,
        "UnusedHours": hours[_BOUGHT] * (1 - share),
        "UnusedUnits": units[_BOUGHT] * (1 - share),
        "TotalAmortizedFee": cost[_BOUGHT],
    }
    return {name: as_amount(value) for name, value in figures.items()}
