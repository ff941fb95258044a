"""The functions and operators of a query, each by its name in lower case."""

import ipaddress
import math
import operator
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.services.cloudwatch.functions import deviation
from cloudenv.aws.services.logs.insights.values import (
    equal,
    identity,
    is_true,
    ordered,
    rank,
    text_of,
    time_at,
)
from cloudenv.aws.services.logs.text import json_in, number_in

_ANY_NUMBER = 100  # of arguments
_LONGEST_ADDRESS = 50


class QueryFunction(NamedTuple):
    apply: Callable[..., Any]
    fewest: int = 1  # arguments
    most: int = 1


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    """It has no value where an argument is no number, or the result would be none."""

    def apply(*values: Any) -> Any:
        numbers = list(map(number_in, values))
        try:
            return None if None in numbers else number_in(function(*numbers))
        except (ArithmeticError, ValueError):
            return None

    return apply


def _textual(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: None if None in values else function(*map(text_of, values))


def _concat(*values: Any) -> str:
    texts = [text_of(each) or "" for each in values]
    charge(sum(map(len, texts)) // 20)
    return "".join(texts)


def _replace(text: str, old: str, new: str) -> str:
    charge((len(text) + text.count(old) * len(new)) // 20)
    return text.replace(old, new) if old else text


def _trim(strip: Callable[[str, str | None], str], text: str, characters: str | None = None) -> str:
    charge(len(text) * len(characters or "") // 2000)
    return strip(text, characters)


def _substr(value: Any, *bounds: Any) -> str | None:
    text, numbers = text_of(value), [max(0, int(each)) for each in map(number_in, bounds) if each is not None]
    if text is None or len(numbers) < len(bounds):
        return None
    return text[numbers[0] : sum(numbers) if len(numbers) > 1 else None]


def _case(*values: Any) -> Any:
    """Pairs of a condition and a value, and then perhaps a default."""
    chosen = (value for holds, value in zip(values[::2], values[1::2], strict=False) if is_true(holds))
    return next(chosen, values[-1] if len(values) % 2 else None)


def _address(value: Any, version: int | None) -> Any:
    charge(8)
    try:
        address = ipaddress.ip_address(value[:_LONGEST_ADDRESS] if isinstance(value, str) else "")
    except ValueError:
        return None
    return address if version in (None, address.version) else None


def _is_valid_ip(version: int | None, value: Any) -> bool:
    return _address(value, version) is not None


def _is_in_subnet(version: int | None, value: Any, subnet: Any) -> bool:
    charge(12)
    address = _address(value, version)
    return address is not None and address in ipaddress.ip_network(
        str(subnet)[:_LONGEST_ADDRESS], strict=False
    )


def _json_parse(text: str) -> Any:
    document = json_in(f'{{"":{text}}}', embedded=False)
    return document[""] if document and len(document) == 1 else None


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": _numeric(operator.add),
    "-": _numeric(operator.sub),
    "*": _numeric(operator.mul),
    "/": _numeric(operator.truediv),
    "%": _numeric(math.fmod),
    "^": _numeric(math.pow),
    "=": equal,
    "==": equal,
    "!=": lambda one, other: not equal(one, other),
    "<": partial(ordered, operator.lt),
    "<=": partial(ordered, operator.le),
    ">": partial(ordered, operator.gt),
    ">=": partial(ordered, operator.ge),
}
_VERSIONS = {"": None, "v4": 4, "v6": 6}
FUNCTIONS = {
    "abs": QueryFunction(_numeric(abs)),
    "ceil": QueryFunction(_numeric(math.ceil)),
    "floor": QueryFunction(_numeric(math.floor)),
    "log": QueryFunction(_numeric(math.log)),
    "sqrt": QueryFunction(_numeric(math.sqrt)),
    "greatest": QueryFunction(_numeric(lambda *numbers: max(numbers)), 1, _ANY_NUMBER),
    "least": QueryFunction(_numeric(lambda *numbers: min(numbers)), 1, _ANY_NUMBER),
    "ispresent": QueryFunction(lambda value: value is not None),
    "coalesce": QueryFunction(
        lambda *values: next((each for each in values if each is not None), None), 1, _ANY_NUMBER
    ),
    "case": QueryFunction(_case, 2, 21),
    "isempty": QueryFunction(lambda value: not text_of(value)),
    "isblank": QueryFunction(lambda value: not (text_of(value) or "").strip()),
    "concat": QueryFunction(_concat, 1, _ANY_NUMBER),
    "ltrim": QueryFunction(_textual(partial(_trim, str.lstrip)), 1, 2),
    "rtrim": QueryFunction(_textual(partial(_trim, str.rstrip)), 1, 2),
    "trim": QueryFunction(_textual(partial(_trim, str.strip)), 1, 2),
    "strlen": QueryFunction(_textual(len)),
    "toupper": QueryFunction(_textual(str.upper)),
    "tolower": QueryFunction(_textual(str.lower)),
    "substr": QueryFunction(_substr, 2, 3),
    "replace": QueryFunction(_textual(_replace), 3, 3),
    "strcontains": QueryFunction(lambda *values: bool(_textual(operator.contains)(*values)), 2, 2),
    "datefloor": QueryFunction(_numeric(lambda time, period: time_at(time - time % period)), 2, 2),
    "dateceil": QueryFunction(_numeric(lambda time, period: time_at(time + -time % period)), 2, 2),
    "frommillis": QueryFunction(_numeric(time_at)),
    "tomillis": QueryFunction(_numeric(int)),
    "now": QueryFunction(lambda: int(ambient.world().now), 0, 0),
    "jsonparse": QueryFunction(_textual(_json_parse)),
    "jsonstringify": QueryFunction(text_of),
    **{f"isvalidip{name}": QueryFunction(partial(_is_valid_ip, each)) for name, each in _VERSIONS.items()},
    **{
        f"isip{name}insubnet": QueryFunction(partial(_is_in_subnet, each), 2, 2)
        for name, each in _VERSIONS.items()
    },
}


def _of_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(values: list[Any], *rest: Any) -> Any:
        numbers = [each for each in map(number_in, values) if each is not None]
        try:
            return number_in(function(numbers, *rest)) if numbers else None
        except ArithmeticError:
            return None

    return apply


def _percentile(numbers: list[float], percent: float) -> float:
    return sorted(numbers)[max(0, math.ceil(len(numbers) * percent / 100) - 1)]


def _extreme(choose: Callable[..., Any], values: list[Any]) -> Any:
    """Of the numbers, if there are any."""
    return choose([each for each in values if number_in(each) is not None] or values, key=rank, default=None)


# Each is given the values that are present in a group, the newest first.
AGGREGATES = {
    "count": QueryFunction(len),
    "count_distinct": QueryFunction(lambda values: len(set(map(identity, values)))),
    "sum": QueryFunction(_of_numbers(math.fsum)),
    "avg": QueryFunction(_of_numbers(fmean)),
    "stddev": QueryFunction(_of_numbers(deviation)),
    "pct": QueryFunction(_of_numbers(_percentile), 2, 2),
    "percentile": QueryFunction(_of_numbers(_percentile), 2, 2),
    "median": QueryFunction(_of_numbers(partial(_percentile, percent=50))),
    "min": QueryFunction(partial(_extreme, min)),
    "max": QueryFunction(partial(_extreme, max)),
    "sortsfirst": QueryFunction(partial(min, key=rank, default=None)),
    "sortslast": QueryFunction(partial(max, key=rank, default=None)),
    "earliest": QueryFunction(lambda values: values[-1] if values else None),
    "latest": QueryFunction(lambda values: values[0] if values else None),
}
