"""The functions that a template can call, such as States.Format."""

import base64
import hashlib
import json
import re
from collections.abc import Callable
from functools import lru_cache
from math import floor
from random import Random
from typing import Any, NamedTuple
from uuid import UUID

from cloudenv.aws.services.stepfunctions.language import paths
from cloudenv.aws.services.stepfunctions.language.values import (
    RUNTIME,
    Failure,
    is_number,
    parsed,
    split_at,
    written,
)

_TOKEN = re.compile(
    r"""\s*(?:(?P<call>States\.\w+)\s*\( | '(?P<text>(?:[^'\\]|\\.)*)' | (?P<mark>[,)])
    | (?P<path>\$(?:\[[^\]]*\]|[^,()\s\[])*) | (?P<literal>[\w.+-]+))""",
    re.VERBOSE | re.DOTALL,
)
_DEEPEST = 10
_MOST_ITEMS, _MOST_CHARACTERS = 1000, 10_000
_HASHES = {"MD5": "md5", "SHA-1": "sha1", "SHA-256": "sha256", "SHA-384": "sha384", "SHA-512": "sha512"}


class Called(NamedTuple):
    name: str
    arguments: list[Any]


class _Literal(str):
    """A literal, which remembers where its placeholders are, since an escaped brace is none."""

    pieces: list[str]


@lru_cache(maxsize=128)
def parse(text: str) -> paths.Path | Called:
    """Raises ValueError for what is neither a path nor a call."""
    if text.startswith("$"):
        return paths.parse(text)
    found, end = _argument(text, 0, 0)
    if not isinstance(found, Called) or text[end:].strip():
        raise ValueError("it is neither a path nor a function")
    return found


def _token(text: str, at: int) -> re.Match[str]:
    if found := _TOKEN.match(text, at):
        return found
    raise ValueError("a function's arguments are malformed")


def _argument(text: str, at: int, depth: int) -> tuple[Any, int]:
    token = _token(text, at)
    if token["text"] is not None:
        return _literal(token["text"]), token.end()
    if token["path"]:
        return paths.parse(token["path"]), token.end()
    if token["literal"]:
        return parsed(token["literal"]), token.end()
    if (name := str(token["call"]).removeprefix("States.")) not in _FUNCTIONS or depth > _DEEPEST:
        raise ValueError("there is no such function, or it is nested too deeply")
    arguments = list[Any]()
    if (first := _token(text, token.end()))["mark"] == ")":
        return Called(name, arguments), first.end()
    while not arguments or token["mark"] == ",":
        argument, at = _argument(text, token.end(), depth + 1)
        arguments.append(argument)
        token = _token(text, at)
    if token["mark"] != ")":
        raise ValueError("a function's arguments are malformed")
    return Called(name, arguments), token.end()


def _literal(raw: str) -> _Literal:
    pieces = split_at("{}", raw, "'{}\\")
    text = _Literal("{}".join(pieces))
    text.pieces = pieces
    return text


def call(name: str, arguments: list[Any], chance: Callable[[], Random]) -> Any:
    signature, function = _FUNCTIONS[name]
    try:
        _require(re.fullmatch(signature, "".join(map(_letter, arguments))))
        return function(chance, *arguments) if name in ("MathRandom", "UUID") else function(*arguments)
    except (ValueError, LookupError, OverflowError):
        raise Failure(RUNTIME, f"The arguments of States.{name} are not valid.") from None


def _letter(value: Any) -> str:
    kinds = (("s", str), ("a", list), ("o", dict), ("b", bool))
    return "n" if is_number(value) else next((each for each, kind in kinds if isinstance(value, kind)), "-")


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError


def _whole(number: float) -> int:
    return number if isinstance(number, int) else floor(number + 0.5)


def _shown(value: Any) -> str:
    """As Java prints it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}={_shown(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return value if isinstance(value, str) else written(value)


def _format(template: str, *values: Any) -> str:
    first, *rest = template.pieces if isinstance(template, _Literal) else template.split("{}")
    return first + "".join(_shown(value) + piece for value, piece in zip(values, rest, strict=True))


def _key(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _partition(items: list[Any], size: float) -> list[Any]:
    _require((step := _whole(size)) > 0)
    return [items[at : at + step] for at in range(0, len(items), step)]


def _range(*numbers: float) -> list[int]:
    first, last, step = map(_whole, numbers)
    _require(len(found := range(first, last + (1 if step > 0 else -1), step)) <= _MOST_ITEMS)
    return list(found)


def _item(items: list[Any], index: float) -> Any:
    _require(index >= 0)
    return items[_whole(index)]


def _bytes(value: Any) -> bytes:
    _require(len(text := value if isinstance(value, str) else written(value)) <= _MOST_CHARACTERS)
    return text.encode()


def _merge(first: dict[str, Any], second: dict[str, Any], deep: bool) -> dict[str, Any]:
    _require(not deep)
    return first | second


def _add(*numbers: float) -> int:
    _require(all(-(2**31) <= each < 2**31 for each in numbers))
    return sum(map(_whole, numbers))


def _random(chance: Callable[[], Random], start: float, end: float, seed: float | None = None) -> int:
    return (chance() if seed is None else Random(seed)).randrange(_whole(start), _whole(end))


def _split(text: str, marks: str) -> list[str]:
    return [each for each in text.translate(dict.fromkeys(map(ord, marks), marks[0])).split(marks[0]) if each]


# Each has a pattern for the kinds of its arguments: string, number, array, object or boolean.
_FUNCTIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "Array": (".*", lambda *items: list(items)),
    "ArrayContains": ("a.", lambda items, item: _key(item) in map(_key, items)),
    "ArrayGetItem": ("an", _item),
    "ArrayLength": ("a", len),
    "ArrayPartition": ("an", _partition),
    "ArrayRange": ("nnn", _range),
    "ArrayUnique": ("a", lambda items: list({_key(each): each for each in items}.values())),
    "Base64Decode": ("s", lambda text: base64.b64decode(_bytes(text) + b"==").decode(errors="replace")),
    "Base64Encode": ("s", lambda text: base64.b64encode(_bytes(text)).decode()),
    "Format": ("s.*", _format),
    "Hash": (".s", lambda data, name: hashlib.new(_HASHES[name], _bytes(data)).hexdigest()),
    "JsonMerge": ("oob", _merge),
    "JsonToString": (".", written),
    "MathAdd": ("nn", _add),
    "MathRandom": ("nnn?", _random),
    "StringSplit": ("ss", _split),
    "StringToJson": ("s", lambda text: parsed(text.strip() or "null")),
    "UUID": ("", lambda chance: str(UUID(int=chance().getrandbits(128), version=4))),
}
