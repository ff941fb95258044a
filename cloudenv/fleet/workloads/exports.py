"""Measurements as a spreadsheet, CloudWatch's console and the AWS CLI save them."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any

from cloudenv.csv_input import Row, read_rows
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json

STATISTICS = ("value", "maximum")

# A label ends with its statistic, in the console with the period after it. An id may have one anywhere.
_STATISTIC = (
    r"(?<![a-z])(?:(average|avg)|(max|maximum|peak)|min|minimum|sum|samplecount|(?:p|tm)\d\d(?:\.\d+)?)"
)
_IN_LABEL = re.compile(rf"(?:^|[\s_(\[]){_STATISTIC}[)\]]?(?: \d+)?$", re.IGNORECASE)
_IN_ID = re.compile(rf"{_STATISTIC}(?![a-z])", re.IGNORECASE)
_METRICS = (
    "cpu", "cpuutilization", "memory", "memoryutilization", "memusedpercent", "percent", "utilization",
)  # fmt: skip
_AVERAGE_NAMES, _MAXIMUM_NAMES = ("average", "avg"), ("maximum", "max", "peak")
_COLUMNS = {
    "timestamp": ("time", "date", "datetime", "label"),
    "value": (*_METRICS, *(metric + name for metric in ("", *_METRICS) for name in _AVERAGE_NAMES)),
    "maximum": tuple(metric + name for metric in ("", *_METRICS) for name in _MAXIMUM_NAMES),
}
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
# Above its `Label` row, the console has one that says what each column is.
_FULL_LABELS = re.compile(
    r'^"?Full label"?([,;\t]).*\n(?:.*\n){0,9}?(?="?Label"?\1)', re.IGNORECASE | re.MULTILINE
)


def measurement_rows(text: str, source: str) -> list[Row]:
    """Each has a `timestamp`, and any of the `STATISTICS`."""
    if re.match(r"\s*(\{|\[\s*[{\[\]])", text):
        try:
            return list(_answer_rows(list(_parts(_answers(text))), source))
        except CloudEnvError:
            raise
        except json.JSONDecodeError as error:
            raise CloudEnvError(f"{source}, line {error.lineno}: not valid JSON ({error.msg}).") from None
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
            cause = "not the output of aws cloudwatch get-metric-data or get-metric-statistics"
            raise CloudEnvError(f"{source}: {cause}.") from None
    if re.search(r"^(DATAPOINTS|METRICDATARESULTS)\t|^\| +GetMetric", text[:1000], re.MULTILINE):
        raise CloudEnvError(f"{source} is the AWS CLI's text or table output. Save it with --output json.")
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
    columns = _columns([("", label.strip()) for label in labels if label.strip()], source)
    header = found[1].join(("timestamp", *columns))
    return text[: found.end()] + header + "\n" + text[found.end() :].partition("\n")[2]


def _columns(series: list[tuple[str, str]], source: str) -> list[str]:
    """For each id and label: `value`, `maximum`, or `other` for a statistic that says nothing of either."""
    columns = []
    for id, label in series:
        found = _IN_LABEL.search(label) or _IN_ID.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", id))
        found = found or _IN_ID.match(label.partition(" ")[0].replace("-", "x"))  # "Max CPU", not max-web
        columns.append("value" if not found or found[1] else "maximum" if found[2] else "other")
    names = ", ".join(" ".join(each).strip() for each in series)[:200]
    if any(columns.count(column) > 1 for column in STATISTICS):
        raise CloudEnvError(
            f"{source} holds several series: {names}. "
            "Keep one, or two of which one has Maximum in its label or id."
        )
    if set(columns) == {"other"}:
        raise CloudEnvError(f"{source} has neither an Average nor a Maximum, only {names}.")
    return columns


def _answers(text: str) -> list[Any]:
    """An answer has 1,440 datapoints at most, so a file may hold one after another."""
    answers, at = [], 0
    while start := _NOT_SPACE.search(text, at):
        answer, at = json.JSONDecoder().raw_decode(text, start.start())
        answers.append(answer)
    return answers


def _parts(value: Any) -> Iterator[Json]:
    """The datapoints and series in an answer, or in what --query has left of one."""
    if isinstance(value, list):
        for item in value:
            yield from _parts(item)
        return
    fields = {name.lower(): item for name, item in value.items()}
    listed = fields.get("metricdataresults", fields.get("datapoints"))
    yield from [fields] if listed is None else _parts(listed)


def _answer_rows(parts: list[Json], source: str) -> Iterator[Row]:
    if not any("timestamps" in part for part in parts):
        for number, point in enumerate(parts, 1):
            cells = {"value": point.get("average"), "maximum": point.get("maximum")}
            row = _row(f"{source}, datapoint {number}", point["timestamp"], cells)
            if point.keys().isdisjoint(("average", "maximum")):
                raise row.error("it has neither an Average nor a Maximum.")
            yield row
        return
    # The CLI lists a series once for each page of it, and a search gives all its series one id.
    keys = [(part.get("id") or "", part.get("label") or "") for part in parts]
    last = dict(zip(keys, parts, strict=True))
    columns = dict(zip(last, _columns(list(last), source), strict=True))
    for key, part in zip(keys, parts, strict=True):
        name, times, values = " ".join(key).strip() or "the series", part["timestamps"], part["values"]
        if (status := last[key].get("statuscode") or "Complete").lower() != "complete":
            raise CloudEnvError(
                f"{source}: {name} ends with the status {status[:40]}, so its peak may be missing. "
                "Fetch it again, with all its pages."
            )
        if len(times) != len(values):
            raise CloudEnvError(f"{source}: {name} has {len(times)} timestamps and {len(values)} values.")
        for number, (time, value) in enumerate(zip(times, values, strict=True), 1):
            yield _row(f"{source}, {name}, value {number}", time, {columns[key]: value})


def _row(place: str, time: Any, cells: dict[str, Any]) -> Row:
    return Row(place, {name: str(value) for name, value in {"timestamp": time, **cells}.items()}, ",")
