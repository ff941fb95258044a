"""Finds the action in a model's reply, whatever it is wrapped in."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cloudenv.models import Json

# Past this, text is read only as strict JSON, which takes linear time.
_MAX_SEARCHED = 200_000
_MAX_CANDIDATES = 50

_WRAPPERS = ("action", "arguments", "parameters")
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_STRING_OR_BRACE = re.compile(rf"{_STRING}|[{{}}]", re.DOTALL)
_STRING_OR_CONSTANT = re.compile(rf"{_STRING}|\b(?:true|false|null)\b", re.DOTALL)
_PYTHON_CONSTANTS = {"true": "True", "false": "False", "null": "None"}
_OBJECT_START = re.compile(r"""\{\s*+["']""")


def find_action(reply: str) -> Json | None:
    """The first action in the text, past any thinking, prose and code fences, or None."""
    action = _as_action(_decode(reply))
    if action is not None or len(reply) > _MAX_SEARCHED:
        return action
    answer = reply.rpartition("</think>")[2].partition("<think>")[0]
    actions = (_as_action(_decode(text)) for text in _objects(answer))
    return next(filter(None, actions), None)


def _objects(text: str) -> Iterator[str]:
    """The outermost balanced braces. A truncated object hides its parts, so half an action never runs."""
    position = 0
    for _ in range(_MAX_CANDIDATES):
        start = _OBJECT_START.search(text, position)
        if start is None:
            return
        depth = 0
        for token in _STRING_OR_BRACE.finditer(text, start.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                break
        else:
            return
        position = token.end()
        yield text[start.start() : position]


def _decode(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    if len(text) <= _MAX_SEARCHED and text.startswith("{"):
        # Python's literals allow the single quotes and trailing commas that models slip into.
        literal = _STRING_OR_CONSTANT.sub(lambda token: _PYTHON_CONSTANTS.get(token[0], token[0]), text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(literal)))
    return None


def _as_action(value: Any) -> Json | None:
    if not isinstance(value, dict):
        return None
    if not _is_action(value):
        wrapped = (value.get(key) for key in _WRAPPERS)
        value = next(filter(_is_action, (_decode(v) if isinstance(v, str) else v for v in wrapped)), None)
        if value is None:
            return None
    action = {key: field for key, field in value.items() if field is not None}
    if isinstance(action.get("payload"), str) and isinstance(payload := _decode(action["payload"]), dict):
        action["payload"] = payload
    return action


def _is_action(value: Any) -> bool:
    return isinstance(value, dict) and any(value.get(key) for key in ("service", "operation", "action_type"))
