"""Puts a generated task together from a pipeline, a fleet or both."""

from functools import cache, lru_cache
from random import Random
from typing import cast

from cloudenv.models import Difficulty, Json, Split
from cloudenv.tasks.files import find_rubric
from cloudenv.tasks.generator.repair import LEVELS, generate_pipeline
from cloudenv.tasks.schema import Task

_CACHED_TASKS = 256
_rubric = cache(find_rubric)


@lru_cache(maxsize=_CACHED_TASKS)
def generate(id: str, seed: int, split: Split) -> Task:
    _, family, level = id.split("-")
    difficulty = cast(Difficulty, level)
    # Seeded by text, so that neighbouring seeds, families and splits have nothing in common.
    rng = Random(f"{id} {split} {seed}")
    content = _FAMILIES[family](rng, difficulty, split)
    rubric = _rubric(content["rubric"]).model_dump(include={"weights", "grader"})
    return Task.model_validate({"format": 1, "id": id, "difficulty": difficulty, **rubric, **content})


def _repair(rng: Random, difficulty: Difficulty, split: Split) -> Json:
    pipeline = generate_pipeline(rng, difficulty, split)
    return pipeline | {
        "rubric": "hard" if difficulty == "expert" else difficulty,
        "max_steps": _steps_to_repair(pipeline, difficulty),
        "objective": "Events are not getting all the way through this account's pipeline. Find out why, and repair it.",
    }


def _steps_to_repair(pipeline: Json, difficulty: Difficulty) -> int:
    """Enough to look at each connection in the blind view. It does not tell how many faults there are."""
    return 20 + 4 * len(pipeline["connections"]) + 6 * LEVELS[difficulty].faults[1]


_FAMILIES = {"repair": _repair}
