"""The rule of a composite alarm."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import validation_error

_GRAMMAR = r"""
    ?start: all | start "OR" all -> either
    ?all: one | all "AND" one -> both
    ?one: "NOT" one -> negated | "(" start ")" | CONSTANT -> constant | STATE "(" NAME ")" -> in_state
    CONSTANT: "TRUE" | "FALSE"
    STATE: "ALARM" | "OK" | "INSUFFICIENT_DATA"
    NAME: /"[^"]+"/ | /[^\s"()][^"()]*/
    %ignore /\s+/
"""
_KNOWN = "A rule has ALARM(name), OK(name), INSUFFICIENT_DATA(name), TRUE, FALSE, AND, OR, NOT and brackets."
_WORK_PER_CHARACTER = 10

_Steps = list[tuple[str, str]]  # a word of the rule, and the alarm that it is about


class Rule(NamedTuple):
    steps: _Steps  # in postfix order, so that nesting needs no recursion
    children: tuple[str, ...]

    def holds(self, state_of: Callable[[str], str]) -> bool:
        charge(len(self.steps))
        stack: list[bool] = []
        for word, name in self.steps:
            if word in ("AND", "OR"):
                stack[-2:] = [(all if word == "AND" else any)(stack[-2:])]
            elif word == "NOT":
                stack[-1] = not stack[-1]
            else:
                stack.append(word == (state_of(name) if name else "TRUE"))
        return stack[0]


class _ToSteps:
    def either(self, sides: list[_Steps]) -> _Steps:
        return [*sides[0], *sides[1], ("OR", "")]

    def both(self, sides: list[_Steps]) -> _Steps:
        return [*sides[0], *sides[1], ("AND", "")]

    def negated(self, sides: list[_Steps]) -> _Steps:
        return [*sides[0], ("NOT", "")]

    def constant(self, words: list[str]) -> _Steps:
        return [(str(words[0]), "")]

    def in_state(self, words: list[str]) -> _Steps:
        return [(str(words[0]), words[1].strip().strip('"'))]


@cache
def _parser() -> Any:
    from lark import Lark  # which is slow to import

    return Lark(_GRAMMAR, parser="lalr", transformer=_ToSteps())


def parse(text: str, start_of_arns: str) -> Rule:
    from lark import UnexpectedInput

    charge(_WORK_PER_CHARACTER * len(text))
    try:
        parsed: _Steps = _parser().parse(text)
    except UnexpectedInput as error:
        cause = f"The AlarmRule cannot be read at character {error.column}. {_KNOWN}"
        raise validation_error(cause) from None
    steps = [(word, name.removeprefix(start_of_arns) or name) for word, name in parsed]
    return Rule(steps, tuple(dict.fromkeys(name for _, name in steps if name)))
