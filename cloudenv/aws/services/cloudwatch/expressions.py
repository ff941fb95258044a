"""Metric math: arithmetic, comparisons, logic and functions, over series and arrays of them."""

import ast
import operator
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from math import isfinite, pow
from typing import Any

from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, validation_error
from cloudenv.aws.services.cloudwatch.functions import (
    LONGEST_ARRAY,
    OF_A_POINT,
    OF_A_SERIES,
    OF_AN_ARRAY,
    OF_THE_TIME,
    SUMMARIES,
    Array,
    Labelled,
    Series,
    ranked,
    summary,
)
from cloudenv.aws.services.cloudwatch.selections import Selection, is_selection, parse
from cloudenv.aws.services.cloudwatch.series import MINUTE
from cloudenv.aws.services.cloudwatch.sources import MAX_SAMPLES
from cloudenv.aws.services.cloudwatch.statistics import check_period
from cloudenv.models import Json

_Value = float | Series | Array

_MAX_LENGTH, _MAX_NODES = 2048, 100
_WORK_PER_EXPRESSION, _WORK_PER_MEMBER = 100, 10
_IN_PYTHON = {"AND": "and", "&&": "and", "OR": "or", "||": "or", "^": "**"}
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: pow,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: lambda left, right: bool(left and right),
    ast.Or: lambda left, right: bool(left or right),
}
_OTHERS = "FILL", "IF", "METRICS", "PERIOD", "SLICE", "SORT", "TIME_SERIES"
_NAMES = sorted([*OF_A_POINT, *OF_A_SERIES, *SUMMARIES, *OF_AN_ARRAY, *OF_THE_TIME, *_OTHERS])
_KNOWN = f"only arithmetic, comparisons, AND, OR and these functions over known ids work: {', '.join(_NAMES)}"
_SELECT = "SELECT FUNCTION(metric) FROM namespace, then any of WHERE, GROUP BY, ORDER BY and LIMIT"


class Queries:
    """The queries of a GetMetricData or of an alarm. An expression may use any of the others."""

    def __init__(self, queries: Sequence[Json]) -> None:
        self.metrics: dict[str, Json] = {q["Id"]: q["MetricStat"] for q in queries if "MetricStat" in q}
        self.labels: dict[str, str] = {q["Id"]: _label_of(q) for q in queries}
        expressions = [each for each in queries if "Expression" in each]
        self.selections = {q["Id"]: _selection(q) for q in expressions if is_selection(q["Expression"])}
        if len(self.selections) > 1:
            raise _unsupported(list(self.selections)[1], "a request takes one Metrics Insights query")
        self.words = {
            q["Id"]: _words(q["Id"], q["Expression"]) for q in expressions if q["Id"] not in self.selections
        }
        self.trees = {id: _parse(id, words) for id, words in self.words.items()}
        self.uses = {id: [each for each in words if each in self.words] for id, words in self.words.items()}
        self.periods: list[int] = [
            *(each["Period"] for each in self.metrics.values()),
            *(each.period for each in self.selections.values()),
        ] or [each.get("Period", MINUTE) for each in expressions]
        self._tried = 0
        trial = Math(self, lambda _: {}, lambda _: [], (), self._spend_on_trial)
        try:
            order = TopologicalSorter(self.uses).static_order()
            values = {id: trial.value(id) for id in (*self.selections, *order)}
        except CycleError as error:
            raise _unsupported(error.args[1][0], "it depends on itself") from None
        returned = {each["Id"]: values[each["Id"]] for each in expressions if each.get("ReturnData", True)}
        if numbers := [id for id, value in returned.items() if not isinstance(value, dict | list)]:
            raise _unsupported(numbers[0], "it does not give one time series, or an array of them")
        self.arrays = {id for id, value in returned.items() if isinstance(value, list)}
        # Whether each point depends only on the metrics' points at the same time.
        self.is_pointwise = not (trial.looked_along or self.arrays)
        self.tells_the_time = any(word in OF_THE_TIME for words in self.words.values() for word in words)

    def _spend_on_trial(self, work: int) -> None:
        self._tried += work
        if self._tried > MAX_SAMPLES:
            raise AwsError("LimitExceeded", "The expressions work on too many time series.")


class Math:
    """Works the queries out over `times`, the starts of some periods, reading only the metrics that it needs."""

    def __init__(
        self,
        queries: Queries,
        read: Callable[[Json], Series],
        select: Callable[[Selection], Array],
        times: Sequence[float],
        spend: Callable[[int], None],
    ) -> None:
        self._queries, self._read, self._select = queries, read, select
        self._times, self._spend = times, spend
        self._known: dict[str, _Value] = {}
        self.looked_along = False

    def series(self, id: str) -> Series:
        if not isinstance(value := self.value(id), dict):  # which branch an IF takes may depend on the data
            raise _unsupported(id, "it does not give one time series")
        return value

    def array(self, id: str) -> Array:
        return _array(self.value(id))

    def value(self, id: str) -> _Value:
        """There is no recursion, since a chain of expressions may be long."""
        queries, pending = self._queries, [id]
        while pending:
            if unknown := [each for each in queries.uses.get(pending[-1], ()) if each not in self._known]:
                pending += unknown
            elif (each := pending.pop()) not in self._known:
                is_metric = each in queries.metrics
                self._known[each] = self._read(queries.metrics[each]) if is_metric else self._evaluate(each)
        return self._known[id]

    def _evaluate(self, id: str) -> _Value:
        self._spend(_WORK_PER_EXPRESSION)
        if selection := self._queries.selections.get(id):
            self.looked_along |= bool(selection.groups)  # which groups there are depends on the whole window
            found = self._select(selection)
            return found if selection.groups else OF_AN_ARRAY["FIRST"](found)
        try:
            value = self._value(self._queries.trees[id])
        except (ValueError, ArithmeticError):
            raise _unsupported(id, _KNOWN) from None
        if isinstance(value, list):
            return self._each(_finite, value)
        return _finite(value) if isinstance(value, dict) else value

    def _value(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(str(id)) if id in self._queries.labels:
                return self.value(id)
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                return self._combine(operator.neg, self._value(operand))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in _OPERATORS
            ):
                return self._combine(_OPERATORS[type(sign)], self._value(left), self._value(right))
            case ast.BoolOp(sign, [first, *others]):
                value = self._value(first)
                for other in others:
                    value = self._combine(_OPERATORS[type(sign)], value, self._value(other))
                return value
            case ast.List(items):
                if len(array := [each for item in items for each in self._members(item)]) <= LONGEST_ARRAY:
                    return array
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, arguments)
        raise ValueError(node)

    def _members(self, node: ast.expr) -> Array:
        if isinstance(value := self._value(node), list):
            self._spend(len(value))
            return value
        id = node.value if isinstance(node, ast.Constant) else ""
        return [Labelled(self._queries.labels.get(str(id), ""), _series(value))]

    def _call(self, name: str, arguments: list[ast.expr]) -> _Value:
        metrics = self._queries.metrics
        match name, arguments:
            case "METRICS", []:
                return self._metrics("")
            case "METRICS", [ast.Constant(bytes(text))]:
                return self._metrics(text.decode())
            case "PERIOD", [ast.Constant(str(id))] if id in metrics:
                return float(metrics[id]["Period"])
            case "FILL", [argument, ast.Name("REPEAT" | "LINEAR" as way)]:
                self.looked_along = True
                return self._each(self._repeat if way == "REPEAT" else self._join, self._value(argument))
            case "FILL", [argument, filler]:
                return self._each(partial(self._fill, self._value(filler)), self._value(argument))
            case "TIME_SERIES", [argument]:
                return self._fill(self._value(argument), {})
            case "IF", [condition, *branches] if 1 <= len(branches) <= 2:
                return self._choose(self._value(condition), *map(self._value, branches))
            case "SORT", [argument, ast.Name(by), ast.Name("ASC" | "DESC" as way), *most] if (
                by in SUMMARIES and len(most) <= 1
            ):
                array = ranked(self._whole(argument), by, descending=way == "DESC")
                return array[: _count(most[0])] if most else array
            case "SLICE", [argument, first, *last] if len(last) <= 1:
                return self._whole(argument)[_count(first) : _count(last[0]) if last else None]
            case _, [argument]:
                return self._apply(name, argument)
        raise ValueError(name)

    def _apply(self, name: str, argument: ast.expr) -> _Value:
        if name in OF_AN_ARRAY:
            return OF_AN_ARRAY[name](self._whole(argument))
        value = self._value(argument)
        if name in OF_A_POINT:
            return self._combine(OF_A_POINT[name], value)
        if name in SUMMARIES:
            return self._reduce(name, value)
        if name in OF_A_SERIES:
            self.looked_along = True
            return self._each(OF_A_SERIES[name], value)
        if name in OF_THE_TIME and isinstance(value, dict):
            self._spend(2 * len(self._times))
            return {time: float(OF_THE_TIME[name](as_date(time))) for time in self._times}
        raise ValueError(name)

    def _metrics(self, text: str) -> Array:
        queries = self._queries
        self._spend(len(queries.metrics))
        return [Labelled(queries.labels[id], self.series(id)) for id in queries.metrics if text in id]

    def _whole(self, node: ast.expr) -> Array:
        """For choosing among series, which may depend on any of their points."""
        array, self.looked_along = _array(self._value(node)), True
        self._spend(sum(1 + len(each.series) for each in array))
        return array

    def _each(self, change: Callable[[Series], _Value], value: _Value) -> _Value:
        if isinstance(value, list):
            self._spend(_WORK_PER_MEMBER * len(value))
            return [Labelled(label, _series(self._each(change, series))) for label, series in value]
        self._spend(len(series := _series(value)))
        return change(series)

    def _combine(self, apply: Callable[..., float], *sides: _Value) -> _Value:
        """As in CloudWatch, a missing value counts as 0, and a division by 0 gives no point."""
        if arrays := [side for side in sides if isinstance(side, list)]:
            if len(arrays) > 1:
                raise ValueError(arrays)
            return self._each(
                lambda one: self._combine(apply, *(one if side is arrays[0] else side for side in sides)),
                arrays[0],
            )
        if not any(isinstance(side, dict) for side in sides):
            return float(apply(*sides))
        times = sorted({time for side in sides if isinstance(side, dict) for time in side})
        self._spend(2 * len(times))
        result = {}
        for time in times:
            with suppress(ArithmeticError, ValueError):
                result[time] = float(apply(*(_at(side, time) for side in sides)))
        return result

    def _fill(self, filler: _Value, series: Series) -> Series:
        if isinstance(filler, list):
            raise ValueError(filler)
        self._spend(len(self._times))
        return dict(sorted(({time: _at(filler, time) for time in self._times} | series).items()))

    def _repeat(self, series: Series) -> Series:
        self._spend(len(self._times))
        result, last = {}, None
        for time in sorted({*self._times, *series}):
            if (last := series.get(time, last)) is not None:
                result[time] = last
        return result

    def _join(self, series: Series) -> Series:
        """Each gap between two points lies on the line from one to the other."""
        self._spend(len(self._times))
        result = dict(series)
        for (start, first), (end, last) in pairwise(series.items()):
            for time in self._times[bisect_right(self._times, start) : bisect_left(self._times, end)]:
                result[time] = first + (last - first) * (time - start) / (end - start)
        return dict(sorted(result.items()))

    def _choose(self, condition: _Value, when_true: _Value, when_false: _Value | None = None) -> _Value:
        if any(isinstance(each, list) for each in (condition, when_true, when_false)):
            raise ValueError(condition)
        if not isinstance(condition, dict):
            return when_true if condition else {} if when_false is None else when_false
        self._spend(len(condition))
        return {
            time: _at(when_true if holds else when_false, time)
            for time, holds in condition.items()
            if holds or (time in when_false if isinstance(when_false, dict) else when_false is not None)
        }

    def _reduce(self, name: str, value: _Value) -> _Value:
        if isinstance(value, dict):
            self.looked_along = True
            self._spend(len(value))
            return summary(name, value)
        array, by_time = _array(value), dict[float, list[float]]()
        self._spend(sum(1 + len(each.series) for each in array))
        for _, series in array:
            for time, each in series.items():
                by_time.setdefault(time, []).append(each)
        if name == "AVG":  # CloudWatch counts a missing value as 0
            return {time: sum(by_time[time]) / len(array) for time in sorted(by_time)}
        return {time: float(SUMMARIES[name](by_time[time])) for time in sorted(by_time)}


def _label_of(query: Json) -> str:
    name = query.get("MetricStat", {}).get("Metric", {}).get("MetricName", query["Id"])
    return str(query.get("Label", name))


def _series(value: _Value) -> Series:
    if not isinstance(value, dict):
        raise ValueError("not a time series")
    return value


def _array(value: _Value) -> Array:
    if not isinstance(value, list):
        raise ValueError("not an array")
    return value


def _count(node: ast.expr) -> int:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, int)):
        raise ValueError("not a whole number")
    return node.value


def _finite(series: Series) -> Series:
    return {time: each for time, each in series.items() if isfinite(each)}


def _selection(query: Json) -> Selection:
    check_period(period := query.get("Period", MINUTE))
    if (selection := parse(query["Expression"], period)) is None:
        raise _unsupported(query["Id"], f"a Metrics Insights query is {_SELECT}")
    return selection


def _words(id: str, expression: str) -> list[str]:
    words = re.findall(r"""[\w.]+|"[^"]*"|'[^']*'|[<>=!]=|&&|\|\||\S""", expression[: _MAX_LENGTH + 1])
    if len(expression) > _MAX_LENGTH or len(words) > _MAX_NODES:
        raise _unsupported(id, "it is too long")
    return words


def _parse(id: str, words: list[str]) -> ast.expr:
    try:
        return ast.parse(" ".join(map(_in_python, words)), mode="eval").body
    except (SyntaxError, ValueError):
        raise _unsupported(id, _KNOWN) from None


def _in_python(word: str) -> str:
    """An id becomes a string, since it may be a keyword of Python's, and so a string becomes bytes."""
    if re.fullmatch(r"[a-z]\w*", word):
        return f"'{word}'"
    return repr(word[1:-1].encode()) if len(word) > 1 and word[0] in "\"'" else _IN_PYTHON.get(word, word)


def _at(side: Any, time: float) -> float:
    value: float = side.get(time, 0.0) if isinstance(side, dict) else side
    return value


def _unsupported(id: str, cause: str) -> AwsError:
    return validation_error(f"Error in expression '{id}': {cause}.")
