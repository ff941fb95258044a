"""Generates a task of any family, and puts together those that are a pipeline, a fleet or both."""

from functools import cache
from random import Random
from typing import cast, get_args

from cloudenv.fleet.moves import step_limit
from cloudenv.fleet.schema import FleetSpec
from cloudenv.fleet.solver import best_plan
from cloudenv.models import Difficulty, Json, Split
from cloudenv.tasks.files import rubric_fields
from cloudenv.tasks.generator.bills import generate_bill
from cloudenv.tasks.generator.fleet import generate_fleet, pipeline_stream, pipeline_table
from cloudenv.tasks.generator.incidents.assemble import generate_incident
from cloudenv.tasks.generator.incidents.curriculum import generate_to_order
from cloudenv.tasks.generator.repair import LEVELS, generate_pipeline
from cloudenv.tasks.schema import Task

_FLEET_RUBRICS = {
    "easy": "fleet-savings",
    "medium": "fleet-safe",
    "hard": "fleet-thorough",
    "expert": "fleet-review",
}
_rubric_fields = cache(rubric_fields)


def generate(id: str, seed: int, split: Split) -> Task:
    _, family, level = id.split("-", 2)
    if level in get_args(Difficulty):
        # Seeded by text, so that neighbouring seeds, families and splits have nothing in common.
        rng = Random(f"{id} {split} {seed}")
        content = _FAMILIES[family](rng, cast(Difficulty, level), split)
    else:
        content = generate_to_order(id, seed, split)
    rubric = _rubric_fields(content["rubric"])
    return Task.model_validate({"format": 1, "id": id, "difficulty": level, **rubric, **content})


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


def _fleet(rng: Random, difficulty: Difficulty, split: Split) -> Json:
    return _cutting_costs(generate_fleet(rng, difficulty, split), difficulty)


def _cutting_costs(fleet: FleetSpec, difficulty: Difficulty) -> Json:
    survey = fleet.survey()
    return {
        "fleet": fleet,
        "rubric": _FLEET_RUBRICS[difficulty],
        "max_steps": step_limit(survey, best_plan(survey)),
        "objective": "This account costs more than it needs to. Cut the bill without breaking anything.",
    }


def _mixed(rng: Random, difficulty: Difficulty, split: Split) -> Json:
    """The pipeline's tables are in the fleet too, and look idle but for the end of the month."""
    pipeline = generate_pipeline(rng, difficulty, split, with_table=True)
    written_to = {each.target for each in pipeline["connections"]}
    entries = [
        pipeline_table(rng, each.name) if each.kind == "dynamodb" else pipeline_stream(rng, each.name)
        for each in pipeline["resources"]
        if each.kind in ("dynamodb", "kinesis") and each.id in written_to
    ]
    names = [each.name for each in pipeline["resources"]]
    costs = _cutting_costs(generate_fleet(rng, difficulty, split, entries, names), difficulty)
    return {
        **pipeline,
        **costs,
        "max_steps": costs["max_steps"] + _steps_to_repair(pipeline, difficulty),
        "objective": "This account costs more than it needs to, and its pipeline is failing. Cut the bill, repair "
        "the pipeline, and break nothing.",
    }


_FAMILIES = {
    "repair": _repair,
    "fleet": _fleet,
    "mixed": _mixed,
    "incident": generate_incident,
    "bill": generate_bill,
}
