"""JSONPath, as far as definitions use it."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from cloudenv.aws.services.stepfunctions.language.values import Failure, is_number, parsed, unsupported

MISSING: Any = object()
_ROOT = re.compile(r"\$(\$|[^\W\d]\w*)?")
_STEP = re.compile(
    r"""(?P<deep>\.(?=\.))?(?:
        \.(?P<name>(?:[^.\[\]\\()\s]|\\.)+)(?P<called>\()?
      | \.?\[\ *(?:
            '(?P<quoted>(?:[^'\\]|\\.)*)' | "(?P<double>(?:[^"\\]|\\.)*)"
          | (?P<every>\*) | (?P<slice>(?:-?\d{1,9})?:(?:-?\d{1,9})?) | (?P<places>-?\d{1,9}(?:\ *,\ *-?\d{1,9})*)
          | \?\(\ *@(?P<tested>(?:\.[\w-]+)*)
            (?:\ *(?P<sign>[=!<>]=|[<>])\ *(?P<literal>'[^'\\]*'|"[^"\\]*"|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false))?\ *\)
        )\ *\])""",
    re.VERBOSE,
)
_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class _Filter(NamedTuple):
    names: list[str]
    sign: str | None
    literal: Any

    def passes(self, value: Any) -> bool:
        for name in self.names:
            value = value.get(name, MISSING) if isinstance(value, dict) else MISSING
        if self.sign is None:
            return value is not MISSING
        alike = type(value) is type(self.literal) or (is_number(value) and is_number(self.literal))
        if self.sign in _SIGNS:
            return alike and _SIGNS[self.sign](value, self.literal)
        return bool(alike and value == self.literal) == (self.sign == "==")


class Path(NamedTuple):
    """`root` is "" for the input, "$" for the context, or a variable's name.

    A step is a key, an index, several indexes, a slice, a filter, None for every child, or ... for any depth.
    """

    root: str
    steps: tuple[Any, ...]

    @property
    def is_definite(self) -> bool:
        return all(isinstance(each, str | int) for each in self.steps)


@lru_cache(maxsize=128)
def parse(text: str) -> Path:
    """Raises ValueError for what is no path, and Failure for one that is not emulated."""
    if not (root := _ROOT.match(text)):
        raise ValueError(f"{text[:100]} is not a path")
    steps, at = list[Any](), root.end()
    while at < len(text):
        found = _STEP.match(text, at)
        if found is None and not re.match(r"""\.*\[ *[?('"].*\]""", text[at:]):
            raise ValueError(f"{text[:100]} is not a path")
        if found is None or found["called"]:
            raise unsupported(f"The path {text}")
        steps += [..., _step(found)] if found["deep"] else [_step(found)]
        at = found.end()
    return Path(root[1] or "", tuple(steps))


def _step(found: re.Match[str]) -> Any:
    if found["every"] or found["name"] == "*":
        return None
    if found["slice"]:
        return slice(*(int(each) if each else None for each in found["slice"].split(":")))
    if found["places"]:
        places = [int(each) for each in found["places"].split(",")]
        return places if len(places) > 1 else places[0]
    if found["tested"] is not None:
        literal = found["literal"] or "null"
        value = literal[1:-1] if literal[0] in "'\"" else parsed(literal)
        return _Filter(found["tested"].split(".")[1:], found["sign"], value)
    if found["name"]:
        return re.sub(r"\\(.)", r"\1", found["name"])
    return re.sub(r"\\(['\\])", r"\1", found["quoted"] or found["double"] or "")


def find(path: Path, value: Any, spend: Callable[[int], None]) -> Any:
    """The one value of a definite path, or MISSING. Any other path gives a list."""
    found = [value]
    for step in path.steps:
        reached = []
        for each in found:
            spend(20 * (1 + (len(each) if isinstance(step, _Filter) and isinstance(each, list) else 0)))
            for child in _children(step, each):
                spend(20)
                reached.append(child)
        found = reached
    return next(iter(found), MISSING) if path.is_definite else found


def _children(step: Any, value: Any) -> Iterator[Any]:
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if step is None:
        yield from inside
    elif step is ...:
        yield value
        for each in inside:
            yield from _children(..., each)
    elif isinstance(step, _Filter):
        yield from filter(step.passes, value if isinstance(value, list) else [value])
    elif isinstance(step, str):
        if isinstance(value, dict) and step in value:
            yield value[step]
    elif isinstance(value, list) and isinstance(step, slice):
        yield from value[step]
    elif isinstance(value, list):
        places = step if isinstance(step, list) else [step]
        yield from (value[each] for each in places if -len(value) <= each < len(value))


def placed(steps: tuple[Any, ...], holder: Any, value: Any) -> Any:
    """A copy of the holder with the value at that place."""
    if not steps:
        return value
    step = steps[0]
    if isinstance(step, str) and isinstance(holder, dict):
        return holder | {step: placed(steps[1:], holder.get(step, {}), value)}
    if isinstance(step, int) and isinstance(holder, list) and -len(holder) <= step < len(holder):
        copy = list(holder)
        copy[step] = placed(steps[1:], holder[step], value)
        return copy
    raise Failure("States.ResultPathMatchFailure", "The ResultPath cannot be applied to the state's input.")
