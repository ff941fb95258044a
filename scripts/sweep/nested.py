"""Finds the nested members of a request that no code reads.

Such a member is often kept with its parent and acted on later. So it counts as read if it is named by the code that
answers, by any of our code for the service, or by the simulation. Being given back does not count: an operator may
rely on a setting that is only shown, so a row must say whether that is harmless.
"""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from unread import names_in, survey, unread

import cloudenv
from cloudenv.aws import catalog, treatments
from cloudenv.aws.catalog import Operation, squash
from cloudenv.aws.treatments import WHOLE, steps_of
from cloudenv.engine import engine

Steps = tuple[str, ...]
_ACT_ON_WHAT_IS_STORED = ("simulation/**/*.py", "graph/**/*.py", "network/*.py", "aws/*.py")


def problems(service: str) -> Iterator[str]:
    for name in catalog.operation_names(service):
        if engine().supports(operation := catalog.find_operation(service, name)):
            for path in untreated(operation):
                yield f"{service} {name}: nothing reads {path}, and parameters.csv gives it no treatment"


def untreated(operation: Operation) -> list[str]:
    """The members that nothing reads and no row covers. Nothing below one of them is listed."""
    entries = treatments.entries(operation, *treatments.TREATMENTS)
    if any(each.path == WHOLE and each.treatment not in ("works", "paged") for each in entries):
        return []
    covered = [steps_of(each.path) for each in entries if not each.operator or each.treatment == "selects"]
    on_the_way = {
        steps_of(each.path)[: end + 1] for each in entries for end in range(len(steps_of(each.path)))
    }
    found = survey(operation)
    names = found.names | found.deeper | _read_later(catalog.moto_package(operation.service))
    reported_already = unread(operation)

    def below(shape: Any, path: Steps, within: Steps) -> Iterator[str]:
        if shape.name in within or any(_is_at(path, each) for each in covered):
            return
        if shape.type_name == "list":
            yield from below(shape.member, path, within)
        elif shape.type_name == "map":
            yield from below(shape.value, (*path, "*"), within)
        for name, member in getattr(shape, "members", {}).items():
            inner, spellings = (*path, name), {squash(name), squash(member.serialization.get("name", name))}
            is_read = bool(names & spellings) if path else name not in reported_already
            if is_read or any(_is_at(inner, each) for each in on_the_way):
                yield from below(member, inner, (*within, shape.name))
            elif path:
                yield ".".join(inner)

    shape = operation.model.input_shape
    return list(below(shape, (), ())) if shape else []


def _is_at(path: Steps, steps: Steps) -> bool:
    if "**" not in steps[:-1]:
        return path == steps
    start, end = steps[: steps.index("**")], steps[steps.index("**") + 1 :]
    return path[: len(start)] == start and path[len(start) :][-len(end) :] == end


@cache
def _read_later(package: str) -> set[str]:
    patterns = f"aws/services/{package}.py", f"aws/services/{package}/**/*.py", *_ACT_ON_WHAT_IS_STORED
    files = (file for each in patterns for file in Path(cloudenv.__file__).parent.glob(each))
    return {name for file in files for name in _named_in(file)}


@cache
def _named_in(file: Path) -> set[str]:
    return set(names_in(ast.parse(file.read_text("utf-8"))))
