"""A payload with one parameter blown up: a huge count, a long list, a long text or a costly pattern."""

from collections.abc import Iterator
from typing import Any

from cloudenv.aws import catalog
from cloudenv.models import Json

_NUMBERS = (900, 10**6, 2**31 - 1, -1)
_LIST_LENGTHS = (190, 990, 20_000)
_TEXTS = (
    "a" * 30_000,
    "a:/." * 500,
    "(a|a|.)*" * 8 + "!",
    "*?" * 100 + "!",
    "(" * 120 + "a=1" + ")" * 120,
    "[" * 900 + "]" * 900,
    "a " * 2_000_000,
    "0.0.0.0/0",
    "::/0",
    "1000000000",
    "\x00\u2028\U0001f600<&\"'",
)


def exaggerations(action: Json) -> Iterator[Json]:
    """Variations of the action, for each parameter that it has and each plain one that it could have."""
    shape = catalog.find_operation(action["service"], action["operation"]).model.input_shape
    for payload in _variations(shape, action["payload"]) if shape else ():
        yield action | {"payload": payload}


def _variations(shape: Any, value: Any) -> Iterator[Any]:
    kind = shape.type_name
    if kind in ("integer", "long", "double", "float"):
        yield from _NUMBERS
    elif kind == "timestamp":
        yield from ("0001-01-02T00:00:00", "9999-12-30T00:00:00")
    elif kind in ("string", "blob") and not getattr(shape, "enum", None):
        yield from _TEXTS
    elif kind == "structure" and value is not None:
        for name, member in shape.members.items():
            yield from (value | {name: each} for each in _variations(member, value.get(name)))
    elif kind == "list" and value:
        yield from ([_numbered(value[0], n) for n in range(length)] for length in _LIST_LENGTHS[:2])
        yield from (value[:1] * length for length in _LIST_LENGTHS)
        yield from ([each] for each in _variations(shape.member, value[0]))
    elif kind == "map" and value:
        key, item = next(iter(value.items()))
        yield from ({f"{key}{n}": item for n in range(length)} for length in _LIST_LENGTHS)
        yield from ({key: each} for each in _variations(shape.value, item))


def _numbered(value: Any, number: int) -> Any:
    """A copy that differs from the others, so that it is not dropped as a duplicate."""
    if isinstance(value, dict):
        return {key: _numbered(item, number) for key, item in value.items()}
    if type(value) is int:
        return value + number
    return f"{value}{number}" if isinstance(value, str) and value.startswith("sample") else value
