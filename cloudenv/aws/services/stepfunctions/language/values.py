"""The JSON that states pass on, and the ways in which a state fails."""

import json
import re
from contextlib import suppress
from datetime import datetime
from math import isfinite
from typing import Any

from cloudenv.aws.dates import as_date
from cloudenv.aws.fields import without_none

MOST_BYTES = 256 * 1024
RUNTIME, TIMEOUT, TOO_LARGE = "States.Runtime", "States.Timeout", "States.DataLimitExceeded"
UNSUPPORTED = "NotImplemented"
_DEEPEST = 100
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


class Failure(Exception):
    def __init__(self, error: str | None, cause: str | None = None, also: str | None = None) -> None:
        """`also` is another name by which it can be retried or caught."""
        super().__init__(error, cause)
        self.error, self.cause, self.also = error, cause, also

    @property
    def details(self) -> dict[str, str]:
        return without_none({"error": self.error, "cause": self.cause})


def unsupported(what: str) -> Failure:
    return Failure(UNSUPPORTED, f"{what[:200]} is not supported: cloudenv does not emulate it.")


def _finite(text: str) -> float:
    if not isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a number that JSON can hold")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def parsed(text: str) -> Any:
    """Its depth has a limit of its own, so that no outcome rests on how deep the host's stack is."""
    value = _DECODER.decode(text)
    if text.count("{") + text.count("[") > _DEEPEST:
        level: list[Any] = [[value]]
        for _ in range(_DEEPEST + 1):
            holders = (each.values() if isinstance(each, dict) else each for each in level)
            level = [each for holder in holders for each in holder if isinstance(each, dict | list)]
        if level:
            raise ValueError(f"it is nested more than {_DEEPEST} deep")
    return value


def is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        parsed(text)
        return True
    return False


def written(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def split_at(mark: str, text: str, escapable: str) -> list[str]:
    """The pieces between the marks. A backslash makes one of the `escapable` characters a plain one."""
    pieces = [""]
    for place, part in enumerate(re.split(rf"(\\[{re.escape(escapable)}]|{re.escape(mark)})", text)):
        if part == mark:
            pieces.append("")
        else:
            pieces[-1] += part[1] if place % 2 else part
    return pieces


def fits(text: str) -> bool:
    return len(text.encode(errors="replace")) <= MOST_BYTES


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def time_in(value: Any) -> float | None:
    with suppress(ValueError, OverflowError):
        if isinstance(value, str) and _TIMESTAMP.fullmatch(value):
            return datetime.fromisoformat(value).timestamp()
    return None


def stamp(time: float) -> str:
    return as_date(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")
