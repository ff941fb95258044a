"""The rules of a Choice state."""

import operator
from collections.abc import Callable
from typing import Any

from cloudenv.aws.services.stepfunctions.language.paths import MISSING
from cloudenv.aws.services.stepfunctions.language.scope import QUERY_ERROR, StateScope
from cloudenv.aws.services.stepfunctions.language.values import Failure, is_number, split_at, time_in
from cloudenv.models import Json

# Each gives what to compare, or None for a value of another kind.
KINDS: dict[str, Callable[[Any], Any]] = {
    "String": lambda value: value if isinstance(value, str) else None,
    "Numeric": lambda value: value if is_number(value) else None,
    "Boolean": lambda value: value if isinstance(value, bool) else None,
    "Timestamp": time_in,
}
_ORDERS = {
    "Equals": operator.eq,
    "LessThan": operator.lt,
    "GreaterThan": operator.gt,
    "LessThanEquals": operator.le,
    "GreaterThanEquals": operator.ge,
}
COMPARISONS = {
    kind + order: (kind, compare)
    for kind in KINDS
    for order, compare in _ORDERS.items()
    if kind != "Boolean" or order == "Equals"
}
TESTS = ("IsPresent", "IsNull", *(f"Is{kind}" for kind in KINDS))
OPERATORS = frozenset((*COMPARISONS, *(f"{each}Path" for each in COMPARISONS), *TESTS, "StringMatches"))


def holds(rule: Json, scope: StateScope, data: Any) -> bool:
    if "Condition" in rule:
        if not isinstance(outcome := scope.fill(rule["Condition"], data), bool):
            raise Failure(QUERY_ERROR, "A Condition must be true or false.")
        return outcome
    if "Not" in rule:
        return not holds(rule["Not"], scope, data)
    for name, combine in (("And", all), ("Or", any)):
        if name in rule:
            return combine(holds(each, scope, data) for each in rule[name])
    name, wanted = next(each for each in rule.items() if each[0] in OPERATORS)
    if name == "IsPresent":
        return (scope.read(rule["Variable"], data) is not MISSING) is wanted
    value = scope.evaluate(rule["Variable"], data)
    if name in TESTS:
        return (value is None if name == "IsNull" else KINDS[name[2:]](value) is not None) is wanted
    if name == "StringMatches":
        scope.spend(5 * len(wanted))
        return isinstance(value, str) and _matches(value, wanted)
    kind, compare = COMPARISONS[name.removesuffix("Path")]
    sides = [
        KINDS[kind](each) for each in (value, scope.evaluate(wanted, data) if "Path" in name else wanted)
    ]
    return None not in sides and compare(*sides)


def may_fail(rule: Json, scope: StateScope, data: Any, present: frozenset[str] = frozenset()) -> bool:
    """Whether some input could get as far as a comparison with what this one lacks, and nothing has tested for."""
    if "Not" in rule:
        return may_fail(rule["Not"], scope, data, present)
    for name in ("And", "Or", "Choices"):
        for each in rule.get(name, ()):
            if may_fail(each, scope, data, present):
                return True
            test = each.get("Not", each)
            if "IsPresent" in test and (test["IsPresent"] != ("Not" in each)) == (name == "And"):
                present |= {test["Variable"]}
    if "Variable" not in rule or "IsPresent" in rule:
        return False
    read = (rule["Variable"], *(rule[name] for name in rule if name in OPERATORS and name.endswith("Path")))
    return any(path not in present and scope.read(path, data) is MISSING for path in read)


def _matches(text: str, pattern: str) -> bool:
    """Without a regular expression, which many stars would make slow."""
    pieces = split_at("*", pattern, "*\\")
    if len(pieces) == 1:
        return text == pieces[0]
    at = len(pieces[0])
    for piece in pieces[1:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(pieces[0]) and text[at:].endswith(pieces[-1])
