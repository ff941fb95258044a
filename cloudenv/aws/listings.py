"""Selects from a listing and pages it, where its handler does not."""

import glob
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from cloudenv.aws import treatments
from cloudenv.aws.catalog import Effect, Operation
from cloudenv.aws.errors import unsupported
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.treatments import Entry, values_at
from cloudenv.models import Json

_LIMITS = ("MaxResults", "maxResults", "MaxItems", "MaxRecords", "PageSize", "Limit", "limit")
_TOKENS = ("NextToken", "nextToken", "NextPageToken", "Marker", "position")
_OUR_TOKEN = re.compile(r"from([0-9]{1,9})of(.*)", re.DOTALL)  # a place in the page that the handler gives
_FIELD_DEPTH = 3
_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "=": lambda given, field: (ACCOUNT_ID if given == "self" else given) == field,
    "^": lambda given, field: field.startswith(given),
    "<": lambda given, field: given <= field,
    ">": lambda given, field: given >= field,
}


def is_our_token(value: Any) -> bool:
    return isinstance(value, str) and bool(_OUR_TOKEN.fullmatch(value))


class Paging(NamedTuple):
    limit: str
    token: str
    next_token: str
    is_ours_alone: bool  # the handler is never given the limit


class Listing(NamedTuple):
    operation: Operation
    lists: list[str]
    paging: Paging | None
    selections: tuple[Entry, ...]

    def answer(self, params: Json, handler: Callable[[], Json]) -> Json:
        """`handler` reads `params`, and may edit them."""
        asked = dict(params)
        start = self._take_place(params)
        result = handler()
        for entry in (each for each in self.selections if asked.get(each.path)):
            for name in (each for each in self.lists if each in result):
                result[name] = self._selected(name, result[name], entry, asked[entry.path])
        if self.paging:
            given = str(asked.get(self.paging.limit))  # some services take it as text
            limit = int(given) if re.fullmatch(r"[0-9]{1,9}", given) else 0
            self._cut(self.paging, result, start, limit, params.get(self.paging.token))
        return result

    def _take_place(self, params: Json) -> int:
        if not (paging := self.paging):
            return 0
        if paging.is_ours_alone or any(params.get(each.path) for each in self.selections):
            params.pop(paging.limit, None)
        if not (ours := _OUR_TOKEN.fullmatch(params.get(paging.token, ""))):
            return 0
        del params[paging.token]
        params |= {paging.token: ours[2]} if ours[2] else {}
        return int(ours[1])

    def _cut(self, paging: Paging, result: Json, start: int, limit: int, token: str | None) -> None:
        """An answer that is within the limit stays as it is. Several lists are paged as if they were one."""
        total = sum(len(result.get(name, ())) for name in self.lists)
        end = start + limit if limit else total
        if not start and end >= total:
            return
        before = 0
        for name in (each for each in self.lists if each in result):
            items = result[name]
            result[name] = items[max(0, start - before) : max(0, end - before)]
            before += len(items)
        if end < total:
            result[paging.next_token] = f"from{end}of{token or ''}"
            flags = self.operation.model.output_shape.members.keys() & {"IsTruncated", "Truncated"}
            result |= dict.fromkeys(flags, True)

    def _selected(self, name: str, items: list[Json], entry: Entry, given: Any) -> list[Json]:
        if not entry.operator:
            for each in given:
                items = self._filtered(name, items, each.get("Name", ""), each.get("Values", ()))
            return items
        test, wanted = _TESTS[entry.operator], list(values_at(given, ""))
        return [
            item
            for item in items
            for fields in [[each for path in entry.operand.split("|") for each in values_at(item, path)]]
            if any(test(value, field) for value in wanted for field in fields)
        ]

    def _filtered(self, name: str, items: list[Json], filter: str, values: list[str]) -> list[Json]:
        """A filter such as `status-code` is named after a field, and its values may have wildcards."""
        path = _fields(self.operation, name).get(re.sub(r"[-.]", "", filter).lower())
        if not (path or filter == "tag-key" or filter.startswith("tag:")):
            raise unsupported(f"The filter {filter[:100]!r}")
        patterns = [re.sub(r"\\(.)|(\[)", _literally, value) for value in values]
        return [
            item
            for item in items
            if any(fnmatchcase(text, pattern) for text in _texts(item, filter, path) for pattern in patterns)
        ]


@cache
def listing_of(operation: Operation) -> Listing | None:
    model = operation.model
    takes, gives = (getattr(each, "members", {}) for each in (model.input_shape, model.output_shape))
    lists = [name for name, shape in gives.items() if shape.type_name == "list"]
    if operation.effect is not Effect.READ or not lists:
        return None
    limit = next((each for each in _LIMITS if each in takes), None)
    token = next((each for each in _TOKENS if each in takes), "")
    next_token = next((each for each in (f"Next{token}", token) if each in gives), None)
    is_ours_alone = bool(treatments.entries(operation, "paged"))
    paging = None
    if limit and token and next_token and (len(lists) == 1 or is_ours_alone):
        paging = Paging(limit, token, next_token, is_ours_alone)
    selections = treatments.entries(operation, "selects")
    return Listing(operation, lists, paging, selections) if paging or selections else None


def _literally(found: re.Match[str]) -> str:
    return glob.escape(found[1] or found[2])


def _texts(item: Json, filter: str, path: str | None) -> list[str]:
    if path:
        return [str(each).lower() if isinstance(each, bool) else str(each) for each in values_at(item, path)]
    tags = {tag["Key"]: tag.get("Value", "") for tag in item.get("Tags", [item] * ("Key" in item))}
    return list(tags) if filter == "tag-key" else [tags[key] for key in tags if f"tag:{key}" == filter]


@cache
def _fields(operation: Operation, name: str) -> dict[str, str]:
    """An item's fields, by the names that a filter could have: the whole path or its end, the nearest first."""
    fields: dict[str, str] = {}
    paths = sorted(_paths(operation.model.output_shape.members[name], _FIELD_DEPTH), key=len)
    for skipped in range(_FIELD_DEPTH):
        for path in (each for each in paths if each[skipped:]):
            singular = (*(each.removesuffix("s") for each in path[skipped:-1]), path[-1])
            for spelling in (path[skipped:], singular):
                fields.setdefault("".join(spelling).lower(), ".".join(path))
    return fields


def _paths(shape: Any, depth: int) -> Iterator[tuple[str, ...]]:
    if shape.type_name == "list":
        yield from _paths(shape.member, depth)
    elif shape.type_name != "structure":
        yield ()
    elif depth:
        for name, member in shape.members.items():
            yield from ((name, *rest) for rest in _paths(member, depth - 1))
