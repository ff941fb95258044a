"""Grades a trace by playing its actions again. Nothing else in the file can raise the score."""

import argparse
import json
import warnings
from pathlib import Path

from cloudenv import plugins
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json
from cloudenv.tasks.catalog import load_task
from cloudenv.tasks.schema import Task
from cloudenv.traces.reading import Recording
from cloudenv.traces.sources import find_sources


def grade(episode_or_trace_path: Episode | str | Path, task: str | Path | None = None) -> float:
    """The score. A trace chooses its own task unless `task` is given, so give it for a stranger's."""
    if isinstance(episode_or_trace_path, Episode):
        if task is not None:
            raise CloudEnvError("A live episode is graded on its own task; `task` is for traces.")
        return episode_or_trace_path.grade().score
    graded = grade_trace(Path(episode_or_trace_path), task)
    for note in graded["notes"]:
        warnings.warn(note, stacklevel=2)
    return float(graded["score"])


def grade_trace(path: Path, task: str | Path | None = None) -> Json:
    """The grade, what it is a grade of, and notes on what in the file was not believed."""
    if find_sources([path]).recordings != [path]:
        raise CloudEnvError(f"{path} is not one cloudenv trace. `cloudenv replay --task` grades CloudTrail.")
    recording = Recording(path)
    options = recording.options()
    chosen = load_task(task, options.seed, options.split) if task else _trusted_task(recording)
    recording.check_unchanged(chosen)
    raised_limit = chosen.max_steps and options.max_steps and options.max_steps > chosen.max_steps
    if raised_limit:
        options = options.model_copy(update={"max_steps": None})
    with Episode(chosen, **options.model_dump(), keep_history=False) as episode:
        for _, step in recording.steps():
            if episode.done:
                break
            episode.step(step.action, thought=step.thought, provider_read=step.provider_read)
        steps = episode.observation.step_count
        if steps + episode.provider_reads < recording.length:
            why = f", the limit of {chosen.id}" if steps == chosen.max_steps else ""
            recording.notes.append(f"The episode ended at step {steps}{why}. Later steps were not graded.")
        about = {"task_id": chosen.id, "seed": options.seed, "split": options.split, "steps": steps}
        return episode.grade().model_dump() | about | {"notes": recording.notes}


def _trusted_task(recording: Recording) -> Task:
    """An id that cloudenv knows means cloudenv's task, whatever the trace carries under that id."""
    installed = recording.installed_task()
    if installed is None:
        own = recording.own_task()
        assert own is not None
        recording.notes.append(f"Graded on {own.id}, a task that the trace itself supplies.")
        return own
    if recording.header and recording.header.task_definition is not None:
        recording.notes.append(
            f"Graded on cloudenv's {installed.id}, not on the task that the trace carries."
        )
    return installed


def main() -> None:
    parser = argparse.ArgumentParser(description="Replays a trace and prints its grade as JSON.")
    parser.add_argument("trace", type=Path)
    parser.add_argument("--task", help="grade on this task id or file, whatever the trace names")
    parser.add_argument("--plugin", action="append", default=[], help="a module or file with your own checks")
    arguments = parser.parse_args()
    try:
        plugins.load(arguments.plugin)
        print(json.dumps(grade_trace(arguments.trace, arguments.task)))
    except CloudEnvError as error:
        # The message can quote the trace, whose escape codes must not reach the terminal.
        parser.exit(2, f"error: {str(error).encode('unicode_escape').decode()}\n")
