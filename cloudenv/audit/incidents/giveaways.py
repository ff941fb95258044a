"""Checks that no simple feature picks out a troubled flow, or the side of a judgement, across seeds."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from math import sqrt
from typing import NamedTuple

from cloudenv.audit.incidents.reading import changes
from cloudenv.audit.soundness import Problems
from cloudenv.aws.account import Account
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.tasks.schema import Task

_MUCH_BETTER = 0.2
_DEVIATIONS = 3.5  # some hundred features and judgements are tried, and none should stand out by luck
_SETTINGS = ("memory", "timeout", "handler", "runtime")


class Specimen(NamedTuple):
    """What a feature was in one seed, beside the truth."""

    judgement: str | None  # None if it is about whether a function is troubled
    feature: str
    value: str
    truth: str
    chance: float  # that a blind guess is right


class _Guess(NamedTuple):
    is_right: bool
    chance: float


def specimens(task: Task, account: Account) -> Iterator[Specimen]:
    assert task.incident
    functions = list(account.inventory.of_kind("lambda"))
    trail = changes(partial(account.call, "cloudtrail", "LookupEvents"))
    troubled = {name.rpartition(":")[2] for each in task.incident.findings.causes for name in each.resources}
    picks = _picks(functions, trail)
    for feature, name in picks.items():
        chance = sum(each.name in troubled for each in functions) / len(functions)
        yield Specimen(None, feature, "troubled", "troubled" if name in troubled else "healthy", chance)
    for number, judgement in enumerate(task.incident.judgements):
        names = [name for each in judgement.sides.values() for name in each.cause.resources]
        own = [each for each in trail if _words(each).intersection(names)]
        features = {
            "the commoner side": "",
            "its name": names[0],
            "its position": number,
            "the rarest value": picks.get("the rarest value") in names,
            "the latest event": trail and trail[0]["eventName"],
            "its latest event": own and own[0]["eventName"],
        }
        for feature, value in features.items():
            yield Specimen(judgement.name, feature, str(value), judgement.side, 0.5)


def _picks(functions: Sequence[Resource], trail: Sequence[Json]) -> dict[str, str]:
    """The function that each feature points at."""
    if not (names := [each.name for each in functions]):
        return {}
    counts = Counter((name, each.config[name]) for each in functions for name in _SETTINGS)
    rarest = min(functions, key=lambda each: sorted(counts[name, each.config[name]] for name in _SETTINGS))
    roles = {str(each.config["role"]).rpartition("/")[2]: each.name for each in functions}
    called = roles | {name: name for name in names}
    changed = (called[word] for each in trail for word in sorted(_words(each) & called.keys()))
    return {
        "the first name": min(names),
        "the last name": max(names),
        "the shortest name": min(names, key=len),
        "the longest name": max(names, key=len),
        "the first position": names[0],
        "the last position": names[-1],
        "the rarest value": rarest.name,
        "the latest event": next(changed, names[0]),
    }


def _words(record: Json) -> set[str]:
    return set(re.findall(r"[\w.-]+", json.dumps([record["requestParameters"], record["responseElements"]])))


def problems(seen: Sequence[Specimen]) -> Problems:
    for (what, feature), guesses in _guesses(seen).items():
        right, expected = sum(each.is_right for each in guesses), sum(each.chance for each in guesses)
        deviation = sqrt(sum(each.chance * (1 - each.chance) for each in guesses))
        if right - expected > max(_MUCH_BETTER * len(guesses), _DEVIATIONS * deviation):
            yield (
                "no giveaway",
                f"{feature} picks out {what} {right} times in {len(guesses)}, where chance gives {expected:.0f}",
            )


def _guesses(seen: Sequence[Specimen]) -> dict[tuple[str, str], list[_Guess]]:
    """A side is guessed to be the one that went most often with the feature's value in the seeds before."""
    guesses: dict[tuple[str, str], list[_Guess]] = defaultdict(list)
    earlier: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for judgement, feature, value, truth, chance in seen:
        if judgement is None:
            guesses["a troubled flow", feature].append(_Guess(value == truth, chance))
            continue
        if sides := earlier[judgement, feature, value]:
            for what in ("a judgement's side", f"the side of {judgement}"):
                guesses[what, feature].append(_Guess(sides.most_common(1)[0][0] == truth, chance))
        sides[truth] += 1
    return guesses
