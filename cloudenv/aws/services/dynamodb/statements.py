"""Reads a PartiQL statement into the expressions that DynamoDB's other operations take."""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple, TypeVar

from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.models import Json

_T = TypeVar("_T")
_NUMBER = r"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(
    rf"""--[^\n]*+|/\*.*?(?:\*/|$)|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|{_NUMBER}|\w++|<<|>>|<>|[<>!]=|\S""",
    re.DOTALL,
)
_NAME = re.compile(r'(?!\d)\w+|".+"', re.DOTALL)
_COMPARISONS = {each: each for each in ("=", "<", "<=", ">", ">=", "<>")} | {"!=": "<>"}
_CONSTANTS: Json = {"TRUE": {"BOOL": True}, "FALSE": {"BOOL": False}, "NULL": {"NULL": True}}
_FUNCTIONS = ("begins_with", "contains", "attribute_type", "size", "list_append", "if_not_exists")
_OF_SETS = {"SET_ADD": "ADD", "SET_DELETE": "DELETE"}
_RETURNED = {"ALL": "ALL", "MODIFIED": "UPDATED"}
_NESTING = dict.fromkeys(("(", "[", "{", "<<"), 1) | dict.fromkeys((")", "]", "}", ">>"), -1)
_DEEPEST = 32


class _Condition(NamedTuple):
    """All of `terms` must hold."""

    terms: list[str]
    is_a_choice: bool = False  # then there is one term, with OR in it

    @property
    def text(self) -> str:
        return " AND ".join(self.terms)


class ParsedStatement:
    """Every name and value is a placeholder in its expressions. Each attribute has only one."""

    def __init__(self, text: str, parameters: list[Json]) -> None:
        self._tokens: list[str] = [
            each for each in _TOKEN.findall(text) if not each.startswith(("--", "/*"))
        ][::-1]
        charge(10 * len(self._tokens))
        if max(accumulate(_NESTING.get(each, 0) for each in self._tokens[::-1]), default=0) > _DEEPEST:
            raise invalid(f"The statement is nested more than {_DEEPEST} deep.")
        if self._tokens.count("?") != len(parameters):
            raise invalid("Number of parameters in request and statement don't match.")
        self._parameters = parameters[::-1]
        self.names: dict[str, str] = {}  # by attribute
        self.values: Json = {}
        self.paths: list[list[str | int]] = []  # those selected; none for all
        self.item: Json = {}
        self.index = self.update = ""
        self.where = _Condition([])
        self.order: list[tuple[str, bool]] = []  # each with whether it ascends
        self.returning = "NONE"
        self.verb = self._expect("SELECT", "INSERT", "UPDATE", "DELETE", "EXISTS")
        self._read()
        self._take(";")
        if self._tokens:
            raise self._unexpected()

    def _read(self) -> None:
        if self.verb == "EXISTS":
            self._expect("(")
            self._expect("SELECT")
        if self.verb in ("SELECT", "EXISTS") and not self._take("*"):
            self.paths = self._separated(self._steps)
        if self.verb != "UPDATE":
            self._expect("INTO" if self.verb == "INSERT" else "FROM")
        self.table = self._name()
        if self.verb == "SELECT" and self._take("."):
            self.index = self._name()
        if self.verb == "INSERT":
            self._expect("VALUE")
            if not (item := self._literal().get("M")):
                raise invalid("The VALUE of an INSERT must be an item.")
            self.item = item
            return
        if self.verb == "UPDATE":
            self.update = self._changes()
        if self._take("WHERE"):
            self.where = self._either()
        if self.verb == "EXISTS":
            self._expect(")")
        elif self.verb == "SELECT" and self._take("ORDER"):
            self._expect("BY")
            self.order = self._separated(lambda: (self._name(), self._take("ASC", "DESC") != "DESC"))
        elif self.verb != "SELECT" and self._take("RETURNING"):
            self.returning = f"{_RETURNED[self._expect(*_RETURNED)]}_{self._expect('OLD', 'NEW')}"
            self._expect("*")

    def placeholder(self, attribute: str) -> str:
        return self.names.setdefault(attribute, f"#n{len(self.names)}")

    def _peek(self, ahead: int = 1) -> str:
        return self._tokens[-ahead].upper() if len(self._tokens) >= ahead else ""

    def _take(self, *words: str) -> str:
        return self._tokens.pop().upper() if self._peek() in words else ""

    def _expect(self, *words: str) -> str:
        if word := self._take(*words):
            return word
        raise self._unexpected()

    def _unexpected(self) -> AwsError:
        found = repr(self._tokens[-1][:100]) if self._tokens else "end"
        return invalid(f"Statement wasn't well formed, can't be processed: unexpected {found}.")

    def _separated(self, read: Callable[[], _T], by: str = ",") -> list[_T]:
        found = [read()]
        while self._take(by):
            found.append(read())
        return found

    def _until(self, end: str, read: Callable[[], _T]) -> list[_T]:
        found = [] if self._peek() == end else self._separated(read)
        self._expect(end)
        return found

    def _name(self) -> str:
        if not _NAME.fullmatch(self._peek()):
            raise self._unexpected()
        token = self._tokens.pop()
        return token[1:-1].replace('""', '"') if token[0] == '"' else token

    def _steps(self) -> list[str | int]:
        steps: list[str | int] = [self._name()]
        while mark := self._take(".", "["):
            if mark == ".":
                steps.append(self._name())
                continue
            steps.append(
                int(self._tokens.pop()) if re.fullmatch("[0-9]{1,9}", self._peek()) else self._text()
            )
            self._expect("]")
        return steps

    def _path(self) -> str:
        steps = (
            f"[{each}]" if isinstance(each, int) else f".{self.placeholder(each)}" for each in self._steps()
        )
        return "".join(steps)[1:]

    def _text(self) -> str:
        if (text := self._literal().get("S")) is None:
            raise invalid("The name of an attribute must be a string.")
        return str(text)

    def _field(self) -> tuple[str, Json]:
        name = self._text()
        self._expect(":")
        return name, self._literal()

    def _literal(self) -> Json:
        match mark := self._take("?", "[", "{", "<<", *_CONSTANTS):
            case "?":
                return self._parameters.pop()
            case "[":
                return {"L": self._until("]", self._literal)}
            case "{":
                return {"M": dict(self._until("}", self._field))}
            case "<<":
                members = [each for member in self._until(">>", self._literal) for each in member.items()]
                if (kinds := {kind for kind, _ in members}) not in ({"S"}, {"N"}, {"B"}):
                    raise invalid("A set holds strings, numbers or binaries, of one type and at least one.")
                return {f"{kinds.pop()}S": [value for _, value in members]}
        if mark:
            return dict(_CONSTANTS[mark])
        if len(self._peek()) > 1 and self._peek()[0] == "'":
            return {"S": self._tokens.pop()[1:-1].replace("''", "'")}
        sign = self._take("-")
        if not re.fullmatch(_NUMBER, self._peek(), re.ASCII):
            raise self._unexpected()
        return {"N": sign + self._tokens.pop()}

    def _value(self, value: Json) -> str:
        self.values[placeholder := f":v{len(self.values)}"] = value
        return placeholder

    def _operand(self) -> str:
        if self._peek(2) == "(" and (function := self._peek().lower()) in _FUNCTIONS:
            del self._tokens[-2:]
            return f"{function}({', '.join(self._until(')', self._operand))})"
        if _NAME.fullmatch(self._peek()) and self._peek() not in _CONSTANTS:
            return self._path()
        return self._value(self._literal())

    def _either(self) -> _Condition:
        choices = self._separated(self._all, "OR")
        return _Condition([" OR ".join(each.text for each in choices)], True) if choices[1:] else choices[0]

    def _all(self) -> _Condition:
        """DynamoDB refuses brackets that are doubled, so only those that are needed are kept."""
        parts = self._separated(self._negated, "AND")
        if len(parts) == 1:
            return parts[0]
        return _Condition(
            [f"({term})" if part.is_a_choice else term for part in parts for term in part.terms]
        )

    def _negated(self) -> _Condition:
        negated = False
        while self._take("NOT"):
            negated = not negated
        if self._take("("):
            found = self._either()
            self._expect(")")
        else:
            found = _Condition([self._test()])
        return _Condition([f"NOT ({found.text})"]) if negated else found

    def _test(self) -> str:
        if self._peek(2) == "(" and (word := self._take("MISSING", "EXISTS")):
            self._expect("(")
            test = f"attribute_{'not_' * (word == 'MISSING')}exists({self._path()})"
            self._expect(")")
            return test
        left = self._operand()
        if sign := self._take(*_COMPARISONS):
            return f"{left} {_COMPARISONS[sign]} {self._operand()}"
        if left.endswith(")") and not left.startswith("size"):
            return left
        word, negated = self._take("IS"), self._take("NOT")
        match self._expect("MISSING", "NULL") if word else self._expect("BETWEEN", "IN"):
            case "MISSING":
                test = f"attribute_not_exists({left})"
            case "NULL":
                test = f"attribute_type({left}, {self._value({'S': 'NULL'})})"
            case "BETWEEN":
                test = f"{left} BETWEEN {self._operand()} {self._expect('AND')} {self._operand()}"
            case _:
                end = "]" if self._expect("[", "(") == "[" else ")"
                test = f"{left} IN ({', '.join(self._until(end, self._operand))})"
        return f"NOT ({test})" if negated else test

    def _changes(self) -> str:
        changes: list[tuple[str, str]] = []
        while verb := self._take("SET", "REMOVE") if changes else self._expect("SET", "REMOVE"):
            changes += self._separated(
                self._assignment if verb == "SET" else lambda: ("REMOVE", self._path())
            )
        clauses = {verb: ", ".join(text for each, text in changes if each == verb) for verb in dict(changes)}
        return " ".join(map(" ".join, clauses.items()))

    def _assignment(self) -> tuple[str, str]:
        path = self._path()
        self._expect("=")
        if self._peek(2) == "(" and (function := self._take(*_OF_SETS)):
            self._expect("(")
            operands = self._until(")", self._operand)
            if len(operands) != 2 or operands[0] != path:
                raise invalid(f"{function} takes the attribute that is being set, and a set.")
            return _OF_SETS[function], " ".join(operands)
        value = self._operand()
        if sign := self._take("+", "-"):
            value += f" {sign} {self._operand()}"
        return "SET", f"{path} = {value}"
