"""The parts of a definition that is known to be valid."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from cloudenv.aws.fields import without
from cloudenv.aws.services.stepfunctions.language.integrations import CALLBACK
from cloudenv.aws.services.stepfunctions.language.jsonata import is_expression
from cloudenv.aws.services.stepfunctions.language.values import parsed
from cloudenv.models import Json

_NOT_EVALUATED = ("Comment", "Result", "Branches", "ItemProcessor", "Iterator")
_VARIABLE = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w$.])\$([^\W\d]\w*+)(?!\()""")


class Definition(NamedTuple):
    """`states` has those in branches too, each with its query language. No two have one name."""

    start: str
    states: dict[str, Json]
    timeout: int | None


@lru_cache(maxsize=64)
def definition_in(text: str) -> Definition:
    whole = parsed(text)
    language = {"QueryLanguage": whole.get("QueryLanguage", "JSONPath")}
    states = {name: language | state for name, state in states_in(whole)}
    return Definition(whole["StartAt"], states, whole.get("TimeoutSeconds"))


def states_in(flow: Json) -> Iterator[tuple[str, Json]]:
    for name, state in flow["States"].items():
        yield name, state
        for branch in branches_of(state):
            yield from states_in(branch)


def branches_of(state: Json) -> list[Json]:
    return [
        *state.get("Branches", ()),
        *(state[key] for key in ("ItemProcessor", "Iterator") if key in state),
    ]


def is_activity(resource: str) -> bool:
    return bool(re.match(r"arn:[\w-]+:states:[\w-]+:\d+:activity:", resource))


def is_function(resource: str) -> bool:
    return bool(re.match(r"arn:[\w-]+:lambda:", resource))


def is_invoke(resource: str) -> bool:
    return resource.removesuffix(CALLBACK).endswith(":states:::lambda:invoke")


def template_of(state: Json) -> Any:
    return state.get("Parameters", state.get("Arguments"))


def function_in(resource: str, arguments: Any) -> str | None:
    """The function that a Task state invokes when it has these arguments."""
    if is_function(resource):
        return resource
    if not is_invoke(resource) or not isinstance(arguments, dict):
        return None
    name, qualifier = arguments.get("FunctionName"), arguments.get("Qualifier")
    if is_expression(name) or "FunctionName.$" in arguments:  # not known until it runs
        return None
    return (f"{name}:{qualifier}" if qualifier else name) if isinstance(name, str) else None


def variables_read(text: str) -> dict[str, list[str]]:
    """By the state that reads them."""
    found = {
        name: [
            each
            for part in expressions_in(state)
            for each in _VARIABLE.findall(part)
            if each not in ("", "states")
        ]
        for name, state in definition_in(text).states.items()
    }
    return {name: list(dict.fromkeys(variables)) for name, variables in found.items() if variables}


def expressions_in(state: Json) -> Iterator[str]:
    """Its paths, functions and JSONata, but not those of its branches."""
    fields = without(state, *_NOT_EVALUATED)
    return _expressions(fields, "", state.get("QueryLanguage") == "JSONata")


def _expressions(value: Any, key: str, jsonata: bool) -> Iterator[str]:
    if isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else (("", each) for each in value):
            yield from _expressions(each, name, jsonata)
    elif (
        is_expression(value)
        if jsonata
        else isinstance(value, str) and key.endswith((".$", "Path", "Variable"))
    ):
        yield value
