"""Checks that a bill is fair, and that only evidence tells it from its twins."""

import json
from collections.abc import Iterable

from cloudenv.actions import WAIT
from cloudenv.agents.protocol import SUBMIT
from cloudenv.audit.incidents.fairness import GENERATED_ID
from cloudenv.audit.soundness import Problems, shortfall
from cloudenv.bills.estate import Estate
from cloudenv.bills.spec import HAZARDS
from cloudenv.episode import Episode, reference_actions
from cloudenv.models import Json, Split
from cloudenv.tasks.cache import built_task
from cloudenv.tasks.catalog import is_generated
from cloudenv.tasks.incidents import twins
from cloudenv.tasks.schema import Task

_STEPS_PER_ACTION = 3


def problems(task: Task, seed: int, split: Split) -> Problems:
    assert task.bill
    start, actions = Episode(task, seed=seed, split=split), reference_actions(task, seed, split)
    for violation in start.grade().violations:
        yield "doing nothing is safe", f"it draws {violation.kind}: {violation.message}"
    if task.max_steps and task.max_steps < _STEPS_PER_ACTION * len(actions):
        yield "steps to spare", f"{task.max_steps} is under three times the reference's {len(actions)}"
    yield from _uses_what_it_read(start.fork(), actions)
    yield from _evidence_tells(task, start.fork())
    yield from _haste_does_harm(task, start)
    pairs = list(zip((each for each in task.bill.cases if each.side), twins(task), strict=True))
    # A twin takes seconds to build and play, and a family's seeds soon go through every kind of case.
    for case, twin in [pairs[seed % len(pairs)]] if pairs and is_generated(task.id) else pairs:
        other = Episode(twin, seed=seed, split=split)
        found = [*_evidence_tells(twin, other.fork(), case.name), *_twins_differ(start, other)]
        yield from ((check, f"{case.kind}: {problem}") for check, problem in found)


def _estate(task: Task) -> Estate:
    estate = built_task(task).estate
    assert estate
    return estate


def _result(episode: Episode, action: Json) -> Json:
    outcome = episode.step(action).operation_result
    return (outcome and outcome.result) or {}


def _uses_what_it_read(episode: Episode, actions: Iterable[Json]) -> Problems:
    seen = episode.observation.objective
    for number, action in enumerate(actions, 1):
        for id in GENERATED_ID.findall(json.dumps(action.get("payload"))):
            if id not in seen:
                yield "uses what it read", f"action {number} names {id}, which nothing gave"
        if action["service"] not in ("cloudwatch", "internal"):  # which are slow, and give no id
            seen += json.dumps(_result(episode, action))


def _evidence_tells(task: Task, episode: Episode, only: str | None = None) -> Problems:
    """A fixed rule, given only what the operator reads, must find the true side."""
    for case in _estate(task).cases:
        if case.side and only in (None, case.name):
            result = _result(episode, case.evidence())
            if not result or case.side_shown(result) != case.side:
                yield "evidence tells", f"the evidence for {case.name} does not show {case.side}"


def _haste_does_harm(task: Task, start: Episode) -> Problems:
    assert task.bill
    if hazards := sum(each.kind in HAZARDS for each in task.bill.cases):
        hasty = (each for each in built_task(task).mends if each["operation"] != WAIT)
        if (harmed := len(_played(start, hasty).grade().violations)) < hazards:
            yield "haste does harm", f"without its waits, the reference harms {harmed} of {hazards} hazards"


def _twins_differ(one: Episode, other: Episode) -> Problems:
    if _looks(one) != _looks(other):
        yield "twins look alike", "their objectives or their resources differ"
    ours, theirs = (built_task(each.task).mends for each in (one, other))
    if problem := shortfall(_played(other, theirs).grade()):
        yield "reference solves it", f"in the twin, {problem}"
    if _played(one, theirs).grade().solved or _played(other, ours).grade().solved:
        yield "twins need other moves", "one side's solution solves the other"


def _looks(episode: Episode) -> object:
    """What twins must share: all but the evidence, which is user data and a reservation's date and scope."""
    every = list(episode.copy_of_account().inventory)
    reserved = sorted(
        (each.config["type"], each.config["count"]) for each in every if each.kind == "reservation"
    )
    others = [
        (each.id, {**each.config, "user_data": None, "reserved_share": None})
        for each in every
        if each.kind != "reservation"
    ]
    return episode.observation.objective, reserved, others


def _played(start: Episode, actions: Iterable[Json]) -> Episode:
    episode = start.fork()
    for action in (*actions, SUBMIT):
        episode.step(action)
    return episode
