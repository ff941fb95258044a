"""Filter patterns, for searches, subscriptions and metric filters alike."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import invalid_parameter
from cloudenv.aws.services.logs import grammars
from cloudenv.aws.services.logs.lines import Line
from cloudenv.aws.services.logs.text import Regex, between_stars, json_in, number_in, unquoted

_TERM = re.compile(r'\s*([?-]?)("(?:\\.|[^"\\])*"|%[^%]+%|\S+)')
_NOT_IN_A_TERM = re.compile(r"[^\w.@-]")
_NOT_IN_A_REGEX = re.compile(r"[^\w :#=@/;,^$?\[\]{}|\\*+.-]", re.ASCII)
_STEP = re.compile(r"\.([\w@*-]+)|\.?\[(?:(\d+|\*)|'([^']*)')\]")
_COLUMN = re.compile(r'"([^"]*)"|\[([^\[\]]*)\]|(\S+)')
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONSTANTS = {"NULL": None, "TRUE": True, "FALSE": False}
_MOST_REGEXES = 2

_Test = Callable[[Any], bool]
_Select = Callable[[Any], list[Any]]


def read(text: str, use: str) -> "Pattern":
    """A pattern that an agent gives. `use` names it in AWS's error."""
    charge(10 * len(text))
    try:
        return compiled(text)
    except ValueError as error:
        raise invalid_parameter(f"Invalid {use} pattern: {error}.") from None


@lru_cache(maxsize=512)
def compiled(text: str) -> "Pattern":
    text = text.strip()
    return {"{": _Json, "[": Columns}.get(text[:1], _Terms)(text)


class Pattern:
    has_fields = True

    def __init__(self, text: str) -> None:
        self._work = 1 + len(text) // 20
        self._regexes = 0

    def match(self, message: str) -> Any:
        """What its fields are read from, or None if it does not match."""
        raise NotImplementedError

    def field(self, reference: str) -> _Select:
        """Reads such as `$.size` or `$size` from a match. Raises ValueError if it can have no such field."""
        raise ValueError(f"{reference!r} is not a field of the pattern")

    def matches(self, message: str) -> bool:
        self.pay(1, len(message))
        return self.match(message) is not None

    def among(self, lines: list[Line]) -> list[Line]:
        self.pay(len(lines), sum([len(each[4]) for each in lines]))
        return [each for each in lines if self.match(each[4]) is not None]

    def pay(self, messages: int, size: int) -> None:
        charge(self._work * (messages + size // 300))

    def _regex(self, text: str) -> Regex:
        self._regexes += 1
        if self._regexes > _MOST_REGEXES:
            raise ValueError(f"it has more than {_MOST_REGEXES} regular expressions")
        if bad := _NOT_IN_A_REGEX.search(text[1:-1]):
            raise ValueError(
                f"Invalid character(s) in term {text!r}: a regular expression takes no {bad[0]!r}"
            )
        return Regex(text[1:-1])

    def _condition(self, node: Any) -> _Test:
        if node.data in ("any", "all"):
            tests, combine = list(map(self._condition, node.children)), any if node.data == "any" else all
            return tests[0] if len(tests) == 1 else lambda fields: combine(each(fields) for each in tests)
        select = self._selector(node.children[0])
        if node.data == "absent":
            return lambda fields: not select(fields)
        if node.data == "constant":
            constant = _CONSTANTS[node.children[1].upper()]
            return lambda fields: any(each is constant for each in select(fields))
        holds = self._comparison(*node.children[1:])
        return lambda fields: any(holds(each) for each in select(fields) if as_text(each) is not None)

    def _selector(self, name: str) -> _Select:
        return self.field(name)

    def _comparison(self, sign: str, token: Any) -> _Test:
        text = unquoted(token) if token.type == "QUOTED" else str(token)
        number = number_in(text) if token.type == "BARE" or sign in _ORDERS else None
        if sign in _ORDERS:
            if number is None:
                raise ValueError(f"{sign} needs a number, not {token}")
            return lambda value: (its := number_in(as_text(value))) is not None and _ORDERS[sign](its, number)
        wanted, parts = sign == "=", text.split("*")
        if token.type == "REGEX":
            regex = self._regex(text)
            return lambda value: regex.is_in(as_text(value) or "") == wanted
        if number is not None:
            return lambda value: (number_in(as_text(value)) == number) == wanted
        return lambda value: (between_stars(parts, as_text(value) or "", whole=True) is not None) == wanted


def as_text(value: Any) -> str | None:
    """None for a null, an array or an object, which no comparison holds for."""
    if isinstance(value, str):
        return value
    return str(value).lower() if isinstance(value, int | float) else None


class _Terms(Pattern):
    has_fields = False

    def __init__(self, text: str) -> None:
        super().__init__(text)
        terms: dict[str, list[_Test]] = {"": [], "?": [], "-": []}
        for sign, term in _TERM.findall("" if text == '" "' else text):
            terms[sign].append(self._term(term))
        self._all, self._none = terms[""], terms["-"]
        self._any = [] if self._all or self._none else terms["?"]  # AWS ignores these beside other terms

    def _term(self, term: str) -> _Test:
        if len(term) > 2 and term[0] == term[-1] == "%":
            return self._regex(term).is_in
        if len(term) > 1 and term[0] == term[-1] == '"':
            term = unquoted(term)
        elif _NOT_IN_A_TERM.search(term):
            raise ValueError(f"Invalid character(s) in term {term!r}: put it in double quotes")
        return lambda message: term in message

    def match(self, message: str) -> Any:
        for test in self._all:
            if not test(message):
                return None
        for test in self._none:
            if test(message):
                return None
        return message if not self._any or any(test(message) for test in self._any) else None


class _Json(Pattern):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._holds = self._condition(grammars.parse("patterns", text).children[0])

    def match(self, message: str) -> Any:
        document = json_in(message, embedded=True)
        return document if document is not None and self._holds(document) else None

    def field(self, reference: str) -> _Select:
        if not reference.startswith("$") or _STEP.sub("", reference) != "$" or reference == "$":
            return super().field(reference)
        steps = _STEP.findall(reference)
        if sum("*" in step[:2] for step in steps) > 1:
            raise ValueError(f"{reference} has more than one wildcard")

        def select(document: Any) -> list[Any]:
            values = [document]
            for step in steps:
                values = [inner for each in values for inner in _inside(each, *step)]
            return values

        return select


def _inside(value: Any, name: str, index: str, quoted_name: str) -> list[Any]:
    if not (isinstance(value, list) if index else isinstance(value, dict)):
        return []
    if "*" in (name, index):
        charge(2 * len(value))
        return list(value.values() if isinstance(value, dict) else value)
    if isinstance(value, list):
        return list(value[int(index) : int(index) + 1])
    return [value[key]] if (key := name or quoted_name) in value else []


class Columns(Pattern):
    """A space-delimited pattern. A match has each column by its name, or by its place if it has none."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        slots = [each.children[0] for each in grammars.parse("patterns", text).children]
        self._names = [_name_of(each) for each in slots] or ["..."]
        named = [each for each in self._names if each != "..."]
        if len(set(named)) < len(named):
            raise ValueError("two fields have the same name")
        self._tests = [self._condition(each) for each in slots if not isinstance(each, str)]

    def match(self, message: str) -> Any:
        charge(3 + len(message) // 15)
        found, names = list(_COLUMN.finditer(message)), self._names
        columns = [each[each.lastindex or 0] for each in found]
        if "..." not in names and len(columns) > len(names):  # the last field takes the rest of the line
            columns[len(names) - 1 :] = [message[found[len(names) - 1].start() :].rstrip()]
        for layout in _layouts(names, len(columns)):
            charge(self._work + len(columns) // 4)
            pairs = enumerate(zip(layout, columns, strict=True), 1)
            fields = {f"${name or place}": column for place, (name, column) in pairs}
            if all(test(fields) for test in self._tests):
                return fields
        return None

    def _selector(self, name: str) -> _Select:
        same = (each for each in self._names if each.lower() == name.lower())
        return self.field(f"${name if name in self._names else next(same, name)}")

    def field(self, reference: str) -> _Select:
        if not (reference.startswith("$") and (reference[1:] in self._names or reference[1:].isdigit())):
            return super().field(reference)
        return lambda fields: [fields[reference]] if reference in fields else []


def _name_of(slot: Any) -> str:
    while not isinstance(slot, str):
        slot = slot.children[0]
    return str(slot)


def _layouts(names: list[str], columns: int) -> Iterator[list[str]]:
    """Each way to give that many columns the names, with an empty one for each that an ellipsis covers."""
    charge(1 + len(names) // 10)
    if "..." not in names:
        yield from [names] * (len(names) == columns)
        return
    at, gaps = names.index("..."), names.count("...")
    spare = columns - (len(names) - gaps)
    for covered in range(0 if gaps > 1 else max(0, spare), spare + 1):
        for rest in _layouts(names[at + 1 :], columns - at - covered):
            yield [*names[:at], *[""] * covered, *rest]
