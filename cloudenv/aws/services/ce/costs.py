"""Costs and quantities, by period and group."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf

from cloudenv.aws.account import Call
from cloudenv.aws.costs.lines import BillLine
from cloudenv.aws.errors import invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.services.ce.periods import BillingPeriod, as_amount, in_months, periods, whole_period
from cloudenv.aws.services.ce.selection import dimension, group_key, selected
from cloudenv.models import Json

hooks = Hooks()

_QUANTITY = "UsageQuantity"
_METRICS = "AmortizedCost", "BlendedCost", "NetAmortizedCost", "NetUnblendedCost", "UnblendedCost", _QUANTITY
_LINES_PER_PAGE = 20_000


@hooks.instead("ce", "GetCostAndUsage", "GetCostAndUsageWithResources")
def _get_cost(call: Call) -> Json:
    params, grouping, now = call.params, call.params.get("GroupBy", []), call.account.now
    metrics = [_metric(name) for name in dict.fromkeys(params.get("Metrics") or ["UnblendedCost"])]
    if len(grouping) > 2:
        raise invalid("GroupBy takes two definitions at most.")
    keys = [group_key(each.get("Type", ""), each.get("Key", "")) for each in grouping]
    keyed = [(tuple(key(each.line) for key in keys), each) for each in selected(call)]

    def results_in(period: BillingPeriod) -> Json:
        groups = defaultdict(list)
        for key, span in keyed:
            if months := period.months_of(span, now):
                groups[key].append((span.line, months))
        return {
            "TimePeriod": period.shown,
            "Total": {} if keys else _amounts(metrics, groups[()]),
            "Groups": [
                {"Keys": list(key), "Metrics": _amounts(metrics, groups[key])}
                for key in sorted(groups)
                if key
            ],
            "Estimated": in_months(period.end) > in_months(now) // 1,
        }

    asked = list(periods(params["TimePeriod"], params["Granularity"]))
    size = max(1, _LINES_PER_PAGE // max(1, len(keyed)))
    result = page(params, "ResultsByTime", asked, size, "NextPageToken")
    result["ResultsByTime"] = list(map(results_in, result["ResultsByTime"]))
    return {**result, **({"GroupDefinitions": grouping} if keys else {}), "DimensionValueAttributes": []}


@hooks.before("ce", "GetCostAndUsage")
def _refuse_resources(call: Call) -> None:
    if _names_resources([call.params.get("GroupBy"), call.params.get("Filter")]):
        raise invalid("RESOURCE_ID is a dimension of GetCostAndUsageWithResources only.")


def _names_resources(part: object) -> bool:
    if isinstance(part, dict):
        is_dimension = part.get("Key") == "RESOURCE_ID" and part.get("Type") != "TAG"
        return is_dimension or _names_resources([value for name, value in part.items() if name != "Tags"])
    return isinstance(part, list) and any(map(_names_resources, part))


def _amounts(metrics: Sequence[str], lines: Sequence[tuple[BillLine, float]]) -> Json:
    units = {line.unit for line, _ in lines}
    cost = {"Amount": as_amount(sum(line.cost * months for line, months in lines)), "Unit": "USD"}
    quantity = {
        "Amount": as_amount(sum(line.quantity * months for line, months in lines)),
        "Unit": units.pop() if len(units) == 1 else "N/A",
    }
    return {name: dict(quantity if name == _QUANTITY else cost) for name in metrics}


@hooks.instead("ce", "GetCostForecast")
def _forecast(call: Call) -> Json:
    """The account goes on costing what it does now."""
    if _metric(call.params["Metric"]) == _QUANTITY:
        raise invalid("A forecast's metric must be a cost.")
    monthly = sum(each.line.cost for each in selected(call) if each.end == inf)
    asked = list(periods(call.params["TimePeriod"], call.params["Granularity"]))
    if asked[-1].end <= call.account.now:
        raise invalid("A forecast's period must end in the future.")
    costs = [monthly * (in_months(each.end) - in_months(each.start)) for each in asked]
    return {
        "Total": {"Amount": as_amount(sum(costs)), "Unit": "USD"},
        "ForecastResultsByTime": [
            {"TimePeriod": each.shown, "MeanValue": as_amount(cost)}
            for each, cost in zip(asked, costs, strict=True)
        ],
    }


@hooks.instead("ce", "GetDimensionValues")
def _get_dimension_values(call: Call) -> Json:
    values = _searched(call, set(map(dimension(call.params["Dimension"]), _billed(call))))
    rows = [{"Value": value, "Attributes": {}} for value in values]
    return {"DimensionValues": rows, "ReturnSize": len(rows), "TotalSize": len(rows)}


@hooks.instead("ce", "GetTags")
def _get_tags(call: Call) -> Json:
    key, tags = call.params.get("TagKey"), [each.tags for each in _billed(call)]
    values = _searched(
        call, {each.get(key, "") for each in tags} if key else {k for each in tags for k in each}
    )
    return {"Tags": values, "ReturnSize": len(values), "TotalSize": len(values)}


def _billed(call: Call) -> Iterator[BillLine]:
    period = whole_period(call.params["TimePeriod"])
    return (each.line for each in selected(call) if period.months_of(each, call.account.now))


def _searched(call: Call, values: set[str]) -> list[str]:
    return sorted(value for value in values if call.params.get("SearchString", "").lower() in value.lower())


def _metric(name: str) -> str:
    """Takes UNBLENDED_COST too."""
    for metric in _METRICS:
        if metric.upper() == name.replace("_", "").upper():
            return metric
    raise invalid(f"The metric must be one of {', '.join(_METRICS)}.")
