"""Reads values out of a call's parameters, and fills ARN templates with them.

A path such as `TransactItems.Put.TableName` steps through lists; `*` is every value of a map, and
`A|B` is the first of two paths that finds something. A template is an ARN, or only its resource part,
with placeholders `{path}`, `{path:filter}` and `{path=default}`. A list gives one ARN for each item.
Under an ARN filter, a value that is already an ARN replaces everything to its left.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

Params = Mapping[str, Any]

_PLACEHOLDER = re.compile(r"\{([^}:=]+)(?::(\w+))?(?:=([^}]*))?\}")


def _last(value: str) -> str:
    return value.rpartition("/")[2]


_FILTERS: dict[str, Callable[[str], str]] = {
    "last": _last,
    "lower": str.lower,
    "bus": lambda value: "" if _last(value) == "default" else f"{_last(value)}/",
    "host": lambda value: value.removeprefix("https://"),
    "scope": lambda value: "global" if value == "CLOUDFRONT" else "regional",
    "address": lambda value: value.rpartition("<")[2].removesuffix(">"),
}
# These are for parameters that take an ARN as well as a name.
_ARN_FILTERS: dict[str, Callable[[str], str]] = {
    "arn": str,
    "function": lambda value: value if value.startswith("arn:") else value.rpartition(":function:")[2],
    "folded": str.lower,
    "group": lambda value: value.removesuffix(":*"),
    "key": lambda value: value if value.startswith(("arn:", "alias/")) else f"key/{value}",
    "parameter": lambda value: value.removeprefix("/"),
    "stream": lambda value: value.partition("|")[0],
    "topic": lambda value: value.rpartition(":")[0],
}


def values_at(params: Params, path: str) -> list[Any]:
    for names in _alternatives(path):
        if names[0] not in params and names[0] != "*":
            continue
        found: list[Any] = [params]
        for name in names:
            maps = (each for each in found if isinstance(each, Mapping))
            children = (
                child for each in maps for child in (each.values() if name == "*" else [each.get(name)])
            )
            found = [item for child in children for item in _as_list(child) if item not in (None, "")]
        if found:
            return found
    return []


@cache
def _alternatives(path: str) -> list[list[str]]:
    return [alternative.split(".") for alternative in path.split("|")]


def fill(template: str, params: Params, prefix: str) -> list[str]:
    """Every ARN that the template gives; none when a placeholder has no value."""
    arns = ["" if template.startswith("arn:") or template == "*" else prefix]
    position = 0
    for placeholder in _PLACEHOLDER.finditer(template):
        path, filter_name, default = placeholder.groups()
        values = [str(value) for value in values_at(params, path)] or ([] if default is None else [default])
        before = template[position : placeholder.start()]
        takes_arns = filter_name in _ARN_FILTERS
        convert = _ARN_FILTERS[filter_name] if takes_arns else _FILTERS.get(filter_name, str)
        arns = [
            ("" if takes_arns and value.startswith("arn:") else arn + before) + convert(value)
            for arn in arns
            for value in values
        ]
        position = placeholder.end()
    return [arn + template[position:] for arn in arns]


def _as_list(value: Any) -> list[Any] | tuple[Any, ...]:
    return value if isinstance(value, list | tuple) else [value]
