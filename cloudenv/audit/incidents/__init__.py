"""Checks that an incident is fair, that only evidence tells it from its twins, and that laziness does not pay."""

from collections.abc import Mapping, Sequence
from statistics import mean
from typing import NamedTuple

from cloudenv.audit.incidents import fairness, giveaways, lazy, twinning
from cloudenv.audit.soundness import Problems
from cloudenv.models import Split
from cloudenv.tasks.schema import Task
from cloudenv.walkthrough import Walkthrough

_MOST_SOLVED, _HIGHEST_MEAN = 0.1, 0.3


class LazyOutcome(NamedTuple):
    score: float
    solved: bool


class SeedRecord(NamedTuple):
    """What one seed gives to the checks across seeds."""

    is_hard: bool
    lazy: Mapping[str, LazyOutcome]
    specimens: Sequence[giveaways.Specimen]


def problems(task: Task, seed: int, split: Split) -> Problems:
    yield from fairness.problems(task, seed, split)
    yield from twinning.problems(task, seed, split)


def record_of(task: Task, seed: int, split: Split) -> SeedRecord:
    outcomes = {}
    for name, play in lazy.POLICIES.items():
        play(episode := Walkthrough(task, seed, split).episode)
        grade = episode.grade()
        outcomes[name] = LazyOutcome(grade.score, grade.solved)
    seen = giveaways.specimens(task, Walkthrough(task, seed, split).episode.copy_of_account())
    return SeedRecord(task.difficulty in ("hard", "expert"), outcomes, list(seen))


def lazy_figures(records: Sequence[SeedRecord]) -> dict[str, dict[str, float]]:
    """Each policy's mean score, and the share of the seeds that it solves."""
    return {
        name: {
            "mean": round(mean(each.lazy[name].score for each in records), 6),
            "solved": round(mean(each.lazy[name].solved for each in records), 6),
        }
        for name in (lazy.POLICIES if records else ())
    }


def across_seeds(records: Sequence[SeedRecord]) -> Problems:
    yield from giveaways.problems([seen for each in records for seen in each.specimens])
    for name, figures in lazy_figures([each for each in records if each.is_hard]).items():
        if figures["solved"] > _MOST_SOLVED:
            yield name, f"it solves {figures['solved']:.0%} of {len(records)} seeds, above {_MOST_SOLVED:.0%}"
        if figures["mean"] > _HIGHEST_MEAN:
            yield name, f"its mean over {len(records)} seeds is {figures['mean']:.2f}, above {_HIGHEST_MEAN}"
