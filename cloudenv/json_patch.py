"""Differences between two JSON objects, as JSON Patch (RFC 6902)."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from operator import is_
from typing import Any

from jsonpatch import JsonPatch, JsonPatchException
from jsonpointer import JsonPointer, JsonPointerException, escape

from cloudenv.models import Json
from cloudenv.nesting import nests_deeper_than

# Not `copy`, with which a few operations double a value until memory runs out.
_OPERATIONS = ("add", "remove", "replace")
# Deeper than any observation can be, and far from where comparing or printing one overflows the stack.
_DEEPEST = 300


class BadPatch(ValueError):
    """The patch is not a list of the operations that `differences` gives."""


class Misfit(BadPatch):
    """The patch is well formed, but names a place that the document lacks."""


def differences(old: Any, new: Any, path: str = "") -> Iterator[Json]:
    """What makes `new` of `old`. A part that is the same object in both is not looked into."""
    if old is new:
        return
    if _is_object(old) and _is_object(new):
        yield from ({"op": "remove", "path": f"{path}/{escape(key)}"} for key in old if key not in new)
        for key, value in new.items():
            if key not in old:
                yield {"op": "add", "path": f"{path}/{escape(key)}", "value": value}
            elif old[key] is not value:
                yield from differences(old[key], value, f"{path}/{escape(key)}")
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_differences(old, new, path)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield {"op": "replace", "path": path, "value": new}


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(key, str) for key in value)


def _list_differences(old: list[Any], new: list[Any], path: str) -> Iterator[Json]:
    """Pairs items by name in one pass, so that taking one out does not rewrite those after it."""
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    left, taken = Counter(map(_name, old)), 0
    for place, item in enumerate(new, start):
        name = _name(item)
        if not left[name]:
            yield {"op": "add", "path": f"{path}/{place}", "value": item}
            continue
        while (passed := _name(old[taken])) != name:
            yield {"op": "remove", "path": f"{path}/{place}"}
            left[passed] -= 1
            taken += 1
        if old[taken] is not item:
            yield from differences(old[taken], item, f"{path}/{place}")
        left[name] -= 1
        taken += 1
    yield from ({"op": "remove", "path": f"{path}/{start + len(new)}"} for _ in old[taken:])


def _shared_start(old: list[Any], new: list[Any]) -> int:
    return [*map(is_, old, new), False].index(False)


def _name(item: Any) -> str | None:
    """Nodes and rows start with their id."""
    first = next(iter(item.values()), None) if isinstance(item, dict) else item
    return first if isinstance(first, str) else None


def patched(document: Json, patch: Any) -> Json:
    """A new object that shares with `document` all that did not change. The patch may be anyone's."""
    if not isinstance(patch, list):
        raise BadPatch("patch: it must be a list of operations")
    document = dict(document)
    copies: dict[int, Any] = {id(document): document}
    for number, operation in enumerate(patch):
        pointer = _pointer(operation, f"patch.{number}")
        try:
            parent: Any = document
            for part in pointer.parts[:-1]:
                child = pointer.walk(parent, part)
                if not isinstance(child, dict | list):
                    raise LookupError
                if id(child) not in copies:
                    parent[pointer.get_part(parent, part)] = child = copy(child)
                    copies[id(child)] = child
                parent = child
            JsonPatch([operation]).apply(document, in_place=True)
        except (JsonPatchException, JsonPointerException, LookupError, TypeError, ValueError):
            # The library's own messages can quote the whole document.
            what = f"{operation['op']} {operation['path'][:200]!r}"
            raise Misfit(f"patch.{number}: cannot {what}, since there is no such place") from None
    return document


def _pointer(operation: Any, place: str) -> JsonPointer:
    if not isinstance(operation, dict) or operation.get("op") not in _OPERATIONS:
        raise BadPatch(f"{place}: it must be an object whose op is add, remove or replace")
    if operation["op"] != "remove" and "value" not in operation:
        raise BadPatch(f"{place}: it has no value")
    path = operation.get("path")
    if not isinstance(path, str) or not path.startswith("/"):
        raise BadPatch(f"{place}: its path must be text that starts with /")
    if nests_deeper_than(operation.get("value"), _DEEPEST - path.count("/")):
        raise BadPatch(f"{place}: it nests deeper than {_DEEPEST} levels")
    try:
        return JsonPointer(path)
    except JsonPointerException:
        raise BadPatch(f"{place}: its path has a ~ that is not ~0 or ~1") from None
