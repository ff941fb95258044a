"""Turns files into replayed episodes."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import Split
from cloudenv.tasks.catalog import load_task
from cloudenv.tasks.schema import Task
from cloudenv.trace_format import RecordedStep
from cloudenv.traces.cloudtrail.events import EventLog
from cloudenv.traces.cloudtrail.player import CloudTrailReplay
from cloudenv.traces.outcomes import Replay
from cloudenv.traces.reading import Recording
from cloudenv.traces.recorded import StepReplay
from cloudenv.traces.sources import Sources, find_sources

# A person's log was not made under a step limit, and an event with its stand-ins takes several steps.
_STEPS_PER_EVENT = 100


def replay(
    paths: str | Path | Iterable[str | Path],
    step: int | None = None,
    *,
    task: str | Path | None = None,
    seed: int = 0,
    split: Split = "train",
) -> Episode:
    """The live episode after `step` steps of a trace or events of a CloudTrail log; by default after all.

    A bare list of actions needs `task`. CloudTrail acts on `task`, or else on an empty account. A trace
    brings its own seed and split. A changed task, a bad record, an edit or a step that differs is a warning.
    """
    sources = find_sources([paths] if isinstance(paths, str | Path) else paths)
    if sources.episodes > 1:
        raise CloudEnvError(
            f"These files hold {sources.episodes} episodes. Name one trace, or only CloudTrail files."
        )
    with closing(next(open_replays(sources, task, seed, split))) as opened:
        if step is not None and not 0 <= step <= opened.events:
            opened.episode.close()
            raise CloudEnvError(f"There is no step {step}: {opened.source} has {opened.events}.")
        deque(islice(opened.play(), step), maxlen=0)
        notes = [*sources.notes, *opened.notes, *map(str, islice(opened.bad_records(), 10))]
    findings = opened.findings()
    if opened.first_difference:
        findings.insert(0, f"The replay first differs at {opened.first_difference}.")
    if findings:
        notes.append(" ".join(findings))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return opened.episode


def read_trace(path: str | Path) -> Iterator[RecordedStep]:
    """A trace's steps, each with its whole observation, in either format. Nothing is played or confirmed."""
    recording = Recording(Path(path)) if find_sources([path]).recordings == [Path(path)] else None
    if recording is None or recording.header is None:
        raise CloudEnvError(f"{path} is not one cloudenv trace.")
    if recording.lost_track:
        raise CloudEnvError(recording.lost_track)
    if recording.edited_at:
        recording.notes.append(f"The trace was edited: the checksum fails at {recording.edited_at}.")
    for note in recording.notes:
        warnings.warn(note, stacklevel=2)
    return recording.as_written()


def open_replays(
    sources: Sources, task: str | Path | None, seed: int, split: Split, *, keep_history: bool = True
) -> Iterator[Replay]:
    """One replay for each trace, and one for all the CloudTrail files together."""
    for path in sources.recordings:
        recording = Recording(path)
        options = recording.options(seed, split)
        chosen = load_task(task, options.seed, options.split) if task else _task_of(recording)
        recording.check_unchanged(chosen)
        yield StepReplay(recording, Episode(chosen, **options.model_dump(), keep_history=keep_history))
    if sources.cloudtrail:
        chosen = load_task(task or "sandbox", seed, split)
        log = EventLog(sources.cloudtrail)
        limit = chosen.max_steps and max(chosen.max_steps, _STEPS_PER_EVENT * log.count)
        # Solving does not end it: harm done later in the log counts too.
        episode = Episode(
            chosen, seed=seed, split=split, max_steps=limit, end_on_solve=False, keep_history=keep_history
        )
        first, *others = sources.cloudtrail
        yield CloudTrailReplay(f"{first} and {len(others)} more" if others else str(first), episode, log)


def _task_of(recording: Recording) -> Task:
    installed, own = recording.installed_task(), recording.own_task()
    if own and installed and own.digest != installed.digest:
        recording.notes.append(
            f"The trace carries its own changed task under the id {installed.id}, and is replayed on that. "
            f"Its score is not a score on cloudenv's {installed.id}; --task {installed.id} gives that."
        )
    task = own or installed
    assert task is not None
    return task
