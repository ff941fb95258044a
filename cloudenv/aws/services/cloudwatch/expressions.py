"""Metric math: arithmetic, and SUM, AVG, MIN and MAX of one series, a list of them, or METRICS()."""

import ast
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from math import isfinite
from statistics import fmean
from typing import Any

from cloudenv.aws.errors import AwsError

Series = dict[float, float]
_Value = float | Series | list[Series]

_MAX_LENGTH, _MAX_NODES = 2048, 100
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {"SUM": sum, "AVG": fmean, "MIN": min, "MAX": max}


class Math:
    """An expression may use the metrics, and the expressions before it."""

    def __init__(self, metrics: dict[str, Series], spend: Callable[[int], None]) -> None:
        self.series = dict(metrics)
        self._metrics, self._spend = list(metrics.values()), spend

    def define(self, id: str, expression: str) -> None:
        words = re.findall(r"[\w.]+|\S", expression[: _MAX_LENGTH + 1])
        if len(expression) > _MAX_LENGTH or len(words) > _MAX_NODES:
            raise _unsupported(id, "it is too long")
        try:
            # Ids are quoted, since one may be a keyword of Python's.
            quoted = " ".join(f"'{word}'" if re.fullmatch(r"[a-z]\w*", word) else word for word in words)
            value = self._value(ast.parse(quoted, mode="eval").body)
        except (SyntaxError, ValueError, ArithmeticError):
            raise _unsupported(
                id, "only + - * /, SUM, AVG, MIN, MAX and METRICS() over known ids work"
            ) from None
        if not isinstance(value, dict):
            raise _unsupported(id, "it does not give one time series")
        self.series[id] = {time: each for time, each in value.items() if isfinite(each)}

    def _value(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(str(id)) if id in self.series:
                return self.series[id]
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                return self._combine(operator.mul, -1.0, self._value(operand))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return self._combine(_OPERATORS[type(sign)], self._value(left), self._value(right))
            case ast.List(items):
                values = [self._value(item) for item in items]
                if len(series := [each for each in values if isinstance(each, dict)]) == len(values):
                    return series
            case ast.Call(ast.Name("METRICS"), []):
                return self._metrics
            case ast.Call(ast.Name(name), [argument]) if name in _FUNCTIONS:
                return self._reduce(_FUNCTIONS[name], self._value(argument))
        raise ValueError(node)

    def _combine(self, apply: Callable[[float, float], float], left: _Value, right: _Value) -> _Value:
        """As in CloudWatch, a missing value counts as 0, and a division by 0 gives no point."""
        if isinstance(left, list) or isinstance(right, list):
            raise ValueError(left)
        if not isinstance(left, dict) and not isinstance(right, dict):
            return apply(left, right)
        times = sorted({time for side in (left, right) if isinstance(side, dict) for time in side})
        self._spend(2 * len(times))
        result = {}
        for time in times:
            with suppress(ZeroDivisionError):
                result[time] = apply(_at(left, time), _at(right, time))
        return result

    def _reduce(self, apply: Callable[[list[float]], float], value: _Value) -> _Value:
        if isinstance(value, dict):
            self._spend(len(value))
            return apply(list(value.values()) or [0.0])
        if not isinstance(value, list):
            raise ValueError(value)
        self._spend(sum(map(len, value)))
        by_time: dict[float, list[float]] = {}
        for series in value:
            for time, each in series.items():
                by_time.setdefault(time, []).append(each)
        return {time: apply(by_time[time]) for time in sorted(by_time)}


def _at(side: Any, time: float) -> float:
    value: float = side.get(time, 0.0) if isinstance(side, dict) else side
    return value


def _unsupported(id: str, cause: str) -> AwsError:
    return AwsError("ValidationError", f"Error in expression '{id}': {cause}.")
