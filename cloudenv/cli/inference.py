"""What inference.py runs: the LLM agent, reporting in [START], [STEP] and [END] lines."""

import os
import sys
from collections.abc import Sequence

from cloudenv.agents import LLMSettings
from cloudenv.agents.llm.narrator import clip, compact
from cloudenv.cli.terminal import note, print_line, reporting_bad_input
from cloudenv.evaluation.play import Job, play
from cloudenv.evaluation.selection import assignments
from cloudenv.models import CloudObservation, Json, Options

# The [END] line must carry a score even when there is no grade: that of doing nothing.
_UNGRADED_SCORE = 0.01
_MAX_FIELD = 500


def main(arguments: Sequence[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print_line("usage: python inference.py [TASK...]   (all the written tasks unless given)")
        print_line("Reads HF_TOKEN (or API_KEY, OPENAI_API_KEY), API_BASE_URL, MODEL_NAME and ENV_BASE_URL.")
        return
    with reporting_bad_input():
        llm = LLMSettings.from_environment()
        url = os.environ.get("ENV_BASE_URL") or None
        chosen = assignments(arguments or ["all"], Options(), llm=llm)
        graded = [_play_aloud(Job("llm", each, url), llm.model) for each in chosen]
    if not all(graded):
        sys.exit(1)


def _play_aloud(job: Job, model: str) -> bool:
    rewards: list[str] = []

    def show(action: Json, observation: CloudObservation) -> None:
        rewards.append(f"{observation.reward:.2f}")
        error = observation.operation_result and observation.operation_result.error
        print_line(
            f"[STEP] step={len(rewards)} action={clip(compact(action), _MAX_FIELD)} reward={rewards[-1]} "
            f"done={compact(observation.done)} "
            f"error={clip(f'{error.code}: {error.message}', _MAX_FIELD) if error else 'null'}"
        )

    print_line(f"[START] task={job.assignment.task_id} env=cloudenv model={model}")
    solved, score = False, None
    try:
        result = play(job, show)
        solved, score = result.solved, result.score
        if result.failure:
            note(f"{result.task_id}: the {result.failure} failed: {result.error}")
    finally:
        print_line(
            f"[END] success={compact(solved)} steps={len(rewards)} score={score or _UNGRADED_SCORE:.3f} "
            f"rewards={','.join(rewards)}"
        )
    return score is not None
