"""Measurements as a spreadsheet, CloudWatch's console and the AWS CLI save them."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any

from cloudenv.csv_input import Row, read_rows
from cloudenv.errors import CloudEnvError

STATISTICS = ("value", "maximum")

_MAXIMUM = re.compile(r"(?<![a-z])(max(imum)?|peak)(?![a-z])", re.IGNORECASE)
_METRICS = ("cpu", "cpuutilization", "memory", "percent", "utilization")
_AVERAGE_NAMES, _MAXIMUM_NAMES = ("average", "avg"), ("maximum", "max", "peak")
_COLUMNS = {
    "timestamp": ("time", "date", "datetime", "label"),
    "value": (*_METRICS, *(metric + name for metric in ("", *_METRICS) for name in _AVERAGE_NAMES)),
    "maximum": tuple(metric + name for metric in ("", *_METRICS) for name in _MAXIMUM_NAMES),
}
# Above its `Label` row, the console has one that says what each column is.
_FULL_LABELS = re.compile(
    r'^"?Full label"?([,;\t]).*\n(?:.*\n){0,9}?(?="?Label"?\1)', re.IGNORECASE | re.MULTILINE
)


def measurement_rows(text: str, source: str) -> list[Row]:
    """Each has a `timestamp`, and any of the `STATISTICS`."""
    if text.lstrip().startswith("{"):
        try:
            return list(_answer_rows(_lowered(json.loads(text)), source))
        except CloudEnvError:
            raise
        except json.JSONDecodeError as error:
            raise CloudEnvError(f"{source}, line {error.lineno}: not valid JSON ({error.msg}).") from None
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
            cause = "not the output of aws cloudwatch get-metric-data or get-metric-statistics"
            raise CloudEnvError(f"{source}: {cause}.") from None
    text = _with_plain_header(text, source)
    try:
        return list(read_rows(text, source, _COLUMNS, required=("timestamp", "value")))
    except CloudEnvError as error:
        try:
            return list(read_rows(text, source, _COLUMNS, required=("timestamp", "maximum")))
        except CloudEnvError as other:
            raise (error if "no header row" in str(other) else other) from None


def _with_plain_header(text: str, source: str) -> str:
    if not (found := _FULL_LABELS.search(text)):
        return text
    _, *labels = next(csv.reader([found[0].partition("\n")[0][:10_000]], delimiter=found[1]))
    header = found[1].join(("timestamp", *_columns([label for label in labels if label.strip()], source)))
    return text[: found.end()] + header + "\n" + text[found.end() :].partition("\n")[2]


def _columns(labels: list[str], source: str) -> list[str]:
    columns = ["maximum" if _MAXIMUM.search(label) else "value" for label in labels]
    if len(set(columns)) < len(columns):
        raise CloudEnvError(
            f"{source} holds several series: {', '.join(labels)[:200]}. "
            "Keep one, or two of which one has Maximum in its label or id."
        )
    return columns


def _answer_rows(answer: Any, source: str) -> Iterator[Row]:
    if "metricdataresults" not in answer:
        for number, point in enumerate(map(_lowered, answer["datapoints"]), 1):
            cells = {"value": point.get("average"), "maximum": point.get("maximum")}
            row = _row(f"{source}, datapoint {number}", point["timestamp"], cells)
            if point.keys().isdisjoint(("average", "maximum")):
                raise row.error("it has neither an Average nor a Maximum.")
            yield row
        return
    results = [_lowered(each) for each in answer["metricdataresults"]]
    # The CLI lists a series once for each page of it.
    labels = {each.get("id"): f"{each.get('id', '')} {each.get('label', '')}".strip() for each in results}
    columns = dict(zip(labels, _columns(list(labels.values()), source), strict=True))
    for result in results:
        id, times, values = result.get("id"), result["timestamps"], result["values"]
        if len(times) != len(values):
            raise CloudEnvError(
                f"{source}: {labels[id]} has {len(times)} timestamps and {len(values)} values."
            )
        for number, (time, value) in enumerate(zip(times, values, strict=True), 1):
            yield _row(f"{source}, {labels[id]}, value {number}", time, {columns[id]: value})


def _row(place: str, time: Any, cells: dict[str, Any]) -> Row:
    return Row(place, {name: str(value) for name, value in {"timestamp": time, **cells}.items()}, ",")


def _lowered(value: Any) -> dict[str, Any]:
    return {name.lower(): item for name, item in value.items()}
