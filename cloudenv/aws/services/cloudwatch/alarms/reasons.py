"""An evaluation as a StateReason and its data, in CloudWatch's words."""

from decimal import Decimal
from itertools import islice

from cloudenv.aws.dates import as_date
from cloudenv.aws.services.cloudwatch.alarms.alarm import (
    ALARM,
    INSUFFICIENT_DATA,
    OK,
    State,
    compact_json,
    stamp,
)
from cloudenv.aws.services.cloudwatch.alarms.evaluation import Evaluation
from cloudenv.aws.services.cloudwatch.alarms.watch import COMPARISONS
from cloudenv.aws.services.cloudwatch.functions import Series
from cloudenv.models import Json

_TREATED_AS = {"breaching": "Breaching", "notBreaching": "NonBreaching"}
_MOST_IN_WORDS, _MOST_IN_DATA = 5, 40  # points, so that each stays within its length


def explained(evaluation: Evaluation, state: str, now: float) -> State:
    watch = evaluation.watch
    crossing = {
        at: value for at, value in evaluation.points.items() if watch.breaches(value) == (state == ALARM)
    }
    least = {ALARM: watch.needed, OK: watch.periods - watch.needed + 1}.get(state, watch.periods)
    if state == INSUFFICIENT_DATA:
        reason = f"Insufficient Data: {_datapoints(least)} {_were(least)} unknown."
    else:
        reason = f"Threshold Crossed: {_crossed(evaluation, state, crossing, least)}."
    return State(state, reason, now, compact_json(_data(evaluation, crossing, least, now)))


def _crossed(evaluation: Evaluation, state: str, crossing: Series, least: int) -> str:
    watch, missing, filled = evaluation.watch, evaluation.missing, ""
    if missing and (treated := _TREATED_AS.get(watch.treats_missing_as)):
        filled = f" and {_counted(missing, 'missing datapoint')} {_were(missing)} treated as [{treated}]"
    if not crossing:
        received = len(evaluation.points)
        periods = _counted(watch.periods, "period")
        return f"{_datapoints(received)} {_were(received)} received for {periods}{filled}"
    listed = ", ".join(
        f"{_number(value)} ({as_date(at):%d/%m/%y %H:%M:%S})"
        for at, value in islice(crossing.items(), _MOST_IN_WORDS)
    )
    count, minimum = _datapoints(len(crossing)), ""
    if "DatapointsToAlarm" in watch.settings:
        count = f"{len(crossing)} out of the last {watch.periods} datapoints"
        minimum = (
            f" (minimum {_datapoints(least)} for {OK if state == ALARM else ALARM} -> {state} transition)"
        )
    comparison = f"{'not ' * (state == OK)}{COMPARISONS[watch.settings['ComparisonOperator']][1]}"
    verdict = (
        f"{_were(len(crossing))} {comparison} the threshold ({_number(watch.settings['Threshold'])}){filled}"
    )
    if len(crossing) > _MOST_IN_WORDS:
        return (
            f"{count} {verdict}. The most recent datapoints which crossed the threshold: [{listed}]{minimum}"
        )
    return f"{count} [{listed}] {verdict}{minimum}"


def _data(evaluation: Evaluation, crossing: Series, least: int, now: float) -> Json:
    watch, points, counts = evaluation.watch, evaluation.points, evaluation.sample_counts()
    times = [evaluation.turn - back for back in range(watch.period, watch.span + 1, watch.period)]
    first, last = min(points, default=0), max(points, default=0)
    recent = [at for at in times if first <= at <= last][:_MOST_IN_DATA][::-1]
    gaps = [at for at in times if at not in points][: max(0, least - len(crossing))]
    data: Json = {"version": "1.0", "queryDate": stamp(now)}
    if recent:
        data["startDate"] = stamp(recent[0])
    if asked := watch.asked:
        data |= ({"unit": asked["Unit"]} if "Unit" in asked else {}) | {"statistic": asked["Stat"]}
    return data | {
        "period": watch.period,
        "recentDatapoints": [points.get(at) for at in recent],
        "threshold": watch.settings["Threshold"],
        "evaluatedDatapoints": [
            {"timestamp": stamp(at)}
            | {name: each[at] for name, each in (("sampleCount", counts), ("value", points)) if at in each}
            for at in sorted([*crossing, *gaps], reverse=True)[: min(least, _MOST_IN_DATA)]
        ],
    }


def _datapoints(count: int) -> str:
    return _counted(count, "datapoint")


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def _were(count: int) -> str:
    return "was" if count == 1 else "were"


def _number(value: float) -> str:
    """As Java prints a double."""
    if not value or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, _, exponent = f"{Decimal(repr(value)).normalize():E}".partition("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"
