"""A capture as a file that a person can correct, and as a report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent
from typing import Any

import yaml

from cloudenv.capture import Capture
from cloudenv.capture.connections import arrow
from cloudenv.tasks.schema import ChoiceSpec

_WIDTH = 116
_HEADING = ("format", "id", "difficulty", "max_steps", "rubric", "objective")
_MOST_NAMES = 8
_ABOUT_CONNECTIONS = """\
# What must work. One that is marked as inferred is a guess at what code does: correct it, delete it or add another.
# Then make its entries in `draw` agree."""
_ABOUT_THE_DRAW = """\
# Each seed draws from these faults. For repairs alone delete `incidents`, and for incidents alone `repairs`."""
_ABOUT_THE_STACK = """\
# The calls that build the account. ${name.Path} is a part of the result of the call with `as: name`."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def as_a_file(capture: Capture) -> str:
    task = capture.task
    content = task.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    lines = ["# Written by `cloudenv capture`. After a change, check it with `cloudenv audit`."]
    lines += (f"# {each}" for each in _one_line_each(_caveats(capture)))
    lines += [
        _yaml({name: content[name] for name in _HEADING}, False),
        "",
        _ABOUT_CONNECTIONS,
        "connections:",
    ]
    for spec, each in zip(task.connections, content.get("connections", ()), strict=True):
        why = capture.wiring.inferred.get(spec.ends)
        lines += [*(f"  # Inferred: {line}." for line in _one_line_each([why] if why else [])), _item(each)]
    if task.draw:
        lines += ["", _ABOUT_THE_DRAW, _yaml({"draw": content["draw"]})]
    return "\n".join([*lines, "", _ABOUT_THE_STACK, "stack:", *map(_item, content["stack"]), ""])


def report(capture: Capture) -> Iterator[str]:
    task, wiring = capture.task, capture.wiring
    found = [arrow(each) for each in task.connections if each.ends not in wiring.inferred]
    inferred = [
        f"{arrow(each)}: {wiring.inferred[each.ends]}"
        for each in task.connections
        if each.ends in wiring.inferred
    ]
    yield from _section("Found", _resources(capture))
    yield from _section("Connections", found)
    yield from _section("Inferred, so check these in the file", inferred)
    yield from _caveats(capture, wiring.broken or ["nothing that was checked"])
    if draw := task.draw:
        yield f"Faults to draw from: {_number(draw.repairs)} for repairs and {_number(draw.incidents)} for incidents."


def _caveats(capture: Capture, broken: Sequence[str] = ()) -> Iterator[str]:
    yield from _section("Already broken, and left so", broken or capture.wiring.broken)
    yield from _section("Not required by the task", capture.wiring.left_out)
    yield from (
        _section("Secret values replaced", capture.secrets)
        if capture.secrets
        else ["No secret values were found."]
    )
    yield from capture.notes


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"{title}:"
        yield from (f"  {each}" for each in dict.fromkeys(lines))


def _resources(capture: Capture) -> list[str]:
    names = defaultdict(list)
    for each in (each for each in capture.inventory if each.listed):
        names[each.kind].append(each.name)
    return [
        f"{kind}: {', '.join(own[:_MOST_NAMES])}"
        + f" and {len(own) - _MOST_NAMES} more" * (len(own) > _MOST_NAMES)
        for kind, own in sorted(names.items())
    ]


def _number(choices: Sequence[ChoiceSpec]) -> int:
    return sum(len(each.kinds) for each in choices)


def _one_line_each(texts: Iterable[str]) -> Iterator[str]:
    return ("".join(letter if letter.isprintable() else " " for letter in each) for each in texts)


def _item(value: Any) -> str:
    return indent(_yaml([value]), "  ", lambda line: line != "\n")


def _yaml(value: Any, flow: bool | None = None) -> str:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, default_flow_style=flow, width=_WIDTH)
    return text.rstrip("\n")
