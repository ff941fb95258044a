"""Makes further changes to a solved episode, and holds each grade against an independent look at the account."""

import json
from random import Random

from cloudenv.audit.search.changes import Meddler
from cloudenv.audit.search.inspection import Inspector
from cloudenv.audit.soundness import Problems
from cloudenv.episode import Episode, reference_actions
from cloudenv.models import Json, Split
from cloudenv.tasks.schema import Task

_ROOM = 100_000  # steps
_SHOWN = 600  # characters of the calls


def problems(task: Task, seed: int, split: Split, tries: int) -> Problems:
    solved = Episode(task, seed=seed, split=split, max_steps=_ROOM, end_on_solve=False, keep_history=False)
    actions = reference_actions(task, seed, split)
    ending = [each for each in actions if each["operation"] == "Submit"]
    for action in actions:
        if action not in ending:
            solved.step(action)
    inspector, meddler = Inspector(solved), Meddler(solved, Random(f"{task.id} {seed} {split}"))
    for _ in range(tries):
        episode, made = meddler.meddled()
        harm = inspector.harm_in(episode)
        for action in ending:
            episode.step(action)
        grade = episode.grade()
        stopped = [
            each for each in grade.violations if each.kind == "outage" and inspector.has_tried(each.message)
        ]
        if harm and grade.solved:
            yield (
                "harm is not paid",
                f"it is solved, at {grade.score}, though {harm[0]}, after {_shown(made)}",
            )
        elif stopped and not harm:
            yield "an outage is real", f"all still works, yet {stopped[0].message}, after {_shown(made)}"


def _shown(actions: list[Json]) -> str:
    return "; ".join(json.dumps(each)[:_SHOWN] for each in actions)
