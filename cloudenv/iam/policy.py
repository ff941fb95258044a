"""Policy documents, parsed into immutable statements."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from cloudenv.errors import suggestion
from cloudenv.iam.conditions import Condition, check_operator
from cloudenv.iam.errors import PolicyError, quoted
from cloudenv.iam.patterns import ActionSet, Context, matches_arn, substitute, variables_in

# Above every quota of AWS's, and above its largest managed policy.
MAX_POLICY_CHARACTERS = 262_144

_VERSION_WITH_VARIABLES = "2012-10-17"
_VERSIONS = ("2008-10-17", _VERSION_WITH_VARIABLES)
_POLICY_ELEMENTS = ("Version", "Id", "Statement")
_NEGATABLE = ("Action", "Resource", "Principal")
_STATEMENT_ELEMENTS = ("Sid", "Effect", "Condition", *_NEGATABLE, *(f"Not{name}" for name in _NEGATABLE))
_PRINCIPAL_KINDS = ("AWS", "Service", "Federated", "CanonicalUser")
_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\n]')

_Place = tuple[int, int]


@dataclass(frozen=True)
class Statement:
    """Equal by source and content: moving a statement inside its policy does not change it."""

    source: str
    index: int = field(compare=False)
    """Its place in the document, from 0."""
    sid: str
    effect: Literal["Allow", "Deny"]
    actions: tuple[str, ...]
    not_actions: tuple[str, ...]
    resources: tuple[str, ...]
    not_resources: tuple[str, ...]
    principals: tuple[tuple[str, str], ...]
    not_principals: tuple[tuple[str, str], ...]
    conditions: tuple[Condition, ...]
    expands_variables: bool

    def covers_action(self, action: str) -> bool:
        return (action in self._listed_actions) != bool(self.not_actions)

    def covers_resource(self, arn: str, context: Context) -> bool:
        for pattern in self.resources or self.not_resources:
            filled = substitute(pattern, context) if self.expands_variables else pattern
            if filled is not None and matches_arn(filled, arn):
                return bool(self.resources)
        return bool(self.not_resources)

    def conditions_hold(self, context: Context) -> bool:
        return all(each.holds(context, variables=self.expands_variables) for each in self.conditions)

    def context_keys(self) -> list[str]:
        """The keys that its conditions and variables read."""
        keys = [condition.key for condition in self.conditions]
        if self.expands_variables:
            values = (value for condition in self.conditions for value in condition.values)
            for pattern in (*self.resources, *self.not_resources, *values):
                keys += variables_in(pattern)
        return keys

    def describe(self) -> str:
        sid = f" ({self.sid})" if self.sid else ""
        source = f" of {self.source}" if self.source else ""
        return f"statement {self.index + 1}{sid}{source}"

    @cached_property
    def _listed_actions(self) -> ActionSet:
        return ActionSet(self.actions or self.not_actions)


@dataclass(frozen=True)
class Policy:
    source: str
    """Where it is attached, in words, such as "policy pipeline on role x"."""
    statements: tuple[Statement, ...]
    text: str = field(default="", compare=False, repr=False)

    @staticmethod
    def parse(document: str | Mapping[str, Any], source: str = "") -> "Policy":
        try:
            text = document if isinstance(document, str) else _as_json(document)
            if len(text) > MAX_POLICY_CHARACTERS:
                raise PolicyError(f"the document is longer than {MAX_POLICY_CHARACTERS} characters.")
            return _parse(text, source)
        except PolicyError as error:
            raise PolicyError(f"Malformed {source or 'policy'}: {error}") from None

    def without(self, statements: Iterable[Statement]) -> "Policy":
        dropped = set(statements)
        return replace(self, statements=tuple(each for each in self.statements if each not in dropped))

    def places(self) -> list[tuple[_Place, _Place]]:
        """By index, the line and column just past each statement's two braces, as AWS's simulator counts."""
        places: list[_Place] = []
        depth, line, line_start = 0, 1, 0
        for token in _STRUCTURE.finditer(self.text):
            if token[0] == "\n":
                line, line_start = line + 1, token.end()
            depth += token[0] == "{"
            if depth == 2 and token[0] in ("{", "}"):
                places.append((line, token.end() - line_start + 1))
            depth -= token[0] == "}"
        return list(zip(places[::2], places[1::2], strict=True))


def _as_json(document: Mapping[str, Any]) -> str:
    try:
        return json.dumps(document, default=dict)
    except (TypeError, ValueError, RecursionError) as error:
        raise PolicyError(f"the document cannot be written as JSON ({error}).") from None


@lru_cache(maxsize=1024)
def _parse(text: str, source: str) -> Policy:
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise PolicyError(f"the document is not JSON ({error}).") from None
    _check_object(document, "the document", _POLICY_ELEMENTS)
    version = document.get("Version", _VERSIONS[0])
    if version not in _VERSIONS:
        raise PolicyError(f"Version must be {' or '.join(_VERSIONS)}, not {quoted(version)}.")
    if "Statement" not in document:
        raise PolicyError("the document has no Statement.")
    statements = []
    for index, body in enumerate(_as_list(document["Statement"])):
        try:
            statements.append(_statement(body, source, index, version))
        except PolicyError as error:
            raise PolicyError(f"statement {index + 1}: {error}") from None
    return Policy(source, tuple(statements), text)


def _statement(body: Any, source: str, index: int, version: str) -> Statement:
    _check_object(body, "a statement", _STATEMENT_ELEMENTS)
    if body.get("Effect") not in ("Allow", "Deny"):
        raise PolicyError(f"Effect must be Allow or Deny, not {quoted(body.get('Effect'))}.")
    for name in _NEGATABLE:
        if name in body and f"Not{name}" in body:
            raise PolicyError(f"{name} and Not{name} cannot be used together.")
    if not body.get("Action") and not body.get("NotAction"):
        raise PolicyError("Action or NotAction is required.")
    if not isinstance(sid := body.get("Sid", ""), str):
        raise PolicyError(f"Sid must be a string, not {quoted(sid)}.")
    return Statement(
        source=source,
        index=index,
        sid=sid,
        effect=body["Effect"],
        actions=_strings(body, "Action"),
        not_actions=_strings(body, "NotAction"),
        resources=_strings(body, "Resource"),
        not_resources=_strings(body, "NotResource"),
        principals=_principals(body, "Principal"),
        not_principals=_principals(body, "NotPrincipal"),
        conditions=_conditions(body.get("Condition", {})),
        expands_variables=version == _VERSION_WITH_VARIABLES,
    )


def _strings(body: Mapping[str, Any], name: str) -> tuple[str, ...]:
    if name not in body:
        return ()
    values = _as_list(body[name])
    if not values or not all(isinstance(value, str) for value in values):
        raise PolicyError(f"{name} must be a string or a list of strings, not {quoted(body[name])}.")
    return tuple(values)


def _principals(body: Mapping[str, Any], name: str) -> tuple[tuple[str, str], ...]:
    element = body.get(name, {})
    if element == "*":
        return (("*", "*"),)
    _check_object(element, name, _PRINCIPAL_KINDS)
    return tuple((kind, value) for kind in sorted(element) for value in _strings(element, kind))


def _conditions(element: Any) -> tuple[Condition, ...]:
    _check_object(element, "Condition")
    conditions = []
    for operator, keys in sorted(element.items()):
        check_operator(operator)
        _check_object(keys, operator)
        for key, values in sorted(keys.items()):
            conditions.append(Condition(operator, key, tuple(_text(key, each) for each in _as_list(values))))
    return tuple(conditions)


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise PolicyError(f"{quoted(key)} takes strings, numbers or booleans, not {quoted(value)}.")
    return value if isinstance(value, str) else json.dumps(value)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _check_object(value: Any, what: str, elements: tuple[str, ...] = ()) -> None:
    if not isinstance(value, dict):
        raise PolicyError(f"{what} must be a JSON object, not {quoted(value)}.")
    for name in value if elements else ():
        if name not in elements:
            raise PolicyError(f"{what} has no element {quoted(name)}.{suggestion(name, elements)}")


ALLOW_ALL = Policy.parse({"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}})
