"""Checks that whoever ignores a judgement's evidence loses: by the other side's moves, or by both sides'."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from operator import eq

from cloudenv.audit.soundness import Problems
from cloudenv.call_specs import CallSpec
from cloudenv.models import Grade, Split
from cloudenv.tasks.incident_schema import Judgement, Side
from cloudenv.tasks.incidents import whole_solution
from cloudenv.tasks.schema import Task
from cloudenv.walkthrough import Walkthrough, is_a_change

_Choice = Callable[[Judgement], Side]  # whose reads and moves are made


def problems(task: Task, twin: Task, turned: Sequence[int], seed: int, split: Split) -> Problems:
    """`turned` has the places of the judgements in which the two differ."""
    assert task.incident
    judgements = [task.incident.judgements[number] for number in turned]
    for each in (task, twin):
        yield from _other_side_fails(each, turned, seed, split)
    # Where a side is to be left, the hedge is just the other side's moves.
    two_ways = [
        n for n, each in zip(turned, judgements, strict=True) if all(s.solution for s in each.sides.values())
    ]
    for order in (1, -1):
        hedge = partial(_both_sides, order)
        unbeaten = _solving((task, twin), two_ways, partial(_played, choice=hedge, seed=seed, split=split))
        for judgement in (task.incident.judgements[number] for number in unbeaten):
            first, second = list(judgement.sides)[::order]
            yield (
                "hedging fails",
                f"{judgement.name}: the moves of {first} and then of {second} solve both sides",
            )


def _both_sides(order: int, judgement: Judgement) -> Side:
    """What both begin or end with is done once, or a second resend would lose for the hedge."""
    one, other = list(judgement.sides.values())[::order]
    start = _in_common(one.solution, other.solution)
    end = _in_common(one.solution[start:][::-1], other.solution[start:][::-1])
    moves = (*one.solution[: len(one.solution) - end], *other.solution[start:])
    return one.model_copy(update={"evidence": (*one.evidence, *other.evidence), "solution": moves})


def _in_common(these: Sequence[CallSpec], those: Sequence[CallSpec]) -> int:
    """How many calls both start with."""
    return sum(takewhile(bool, map(eq, these, those)))


def _other_side(judgement: Judgement) -> Side:
    return judgement.sides[judgement.other_side]


def _other_side_fails(task: Task, turned: Sequence[int], seed: int, split: Split) -> Problems:
    assert task.incident
    plays: list[Walkthrough] = []

    def play(task: Task, numbers: Sequence[int]) -> Walkthrough:
        plays.append(_played(task, numbers, _other_side, seed, split))
        return plays[-1]

    solving = _solving([task], turned, play)
    for number in turned:
        judgement = task.incident.judgements[number]
        label, here = f"{judgement.name} ({judgement.other_side})", judgement.side
        if all(
            plays[0].has_shown(each) for each in judgement.sides[judgement.other_side].evidence if each.shows
        ):
            yield "evidence tells", f"{label}: all that it shows is also there on the side {here}"
        if number in solving:
            yield "twins need other moves", f"{label}: its solution also solves the side {here}"


def _solving(
    tasks: Sequence[Task], numbers: Sequence[int], play: Callable[[Task, Sequence[int]], Walkthrough]
) -> list[int]:
    """The judgements that can each be played that way, and leave all the tasks solved.

    Each has a flow of its own, so one play settles all whose flows it fails. The rest get a play each.
    """
    left, unsolved = list(numbers), list[Task]()
    for task in tasks:
        if left and not (grade := play(task, left).episode.grade()).solved:
            blamed = _to_blame(task, left, grade) if len(left) > 1 else left
            left = [each for each in left if each not in blamed]
            unsolved.append(task)
    return [n for n in left if all(play(each, [n]).episode.grade().solved for each in unsolved)]


def _to_blame(task: Task, numbers: Sequence[int], grade: Grade) -> set[int]:
    """Those whose flows a grade finds fault with. None, if the harm has spread to any other flow."""
    assert task.incident
    judgements, blamed = task.incident.judgements, set[int]()
    faults = [each.about or "" for each in grade.checks if not each.met]
    faults += [f"{each.resource} {each.message}" for each in grade.violations]
    for words in (set(re.findall(r"[\w-]+", each)) for each in faults):
        causes = [each for each in task.incident.findings.causes if words.intersection(each.resources)]
        own = {n for n in numbers if causes == [judgements[n].true_side.cause]}
        if causes and not own:
            return set()
        blamed |= own
    return blamed


def _played(task: Task, numbers: Sequence[int], choice: _Choice, seed: int, split: Split) -> Walkthrough:
    """The solution, with the choice made in those judgements. The answer is right, so only moves can lose."""
    assert task.incident
    judgements, wanted = list(task.incident.judgements), list[CallSpec]()
    for number in numbers:
        judgement = judgements[number]
        chosen = choice(judgement).model_copy(update={"cause": judgement.true_side.cause})
        judgements[number] = judgement.model_copy(update={"sides": {judgement.side: chosen}})
        wanted += chosen.evidence
    # Not by `as_played`, which would refuse two sides that give a result the same name.
    solution = (*task.solution, *(move for each in judgements for move in each.true_side.solution))
    incident = task.incident.model_copy(update={"judgements": tuple(judgements)})
    walk = Walkthrough(task, seed, split)
    calls = whole_solution(task.model_copy(update={"incident": incident, "solution": solution}), walk.mends)
    walk.play(each for each in calls if each in wanted or _matters(each))
    return walk


def _matters(spec: CallSpec) -> bool:
    return bool(spec.name) or spec.service == "internal" or is_a_change(spec)
