"""Plays a replay to its end, and keeps what the page shows of it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from cloudenv.models import Json
from cloudenv.traces.outcomes import Replay, describe
from cloudenv.traces.report.episode_frames import EpisodeFrames
from cloudenv.traces.report.frames import SHOWN_CHARACTERS

# Once a page holds this much, the rest of its steps are trimmed harder.
_FULL_DETAIL_BYTES = 4 * 2**20
_BRIEF_CHARACTERS = 200
_SOURCES = {"trace": "the trace", "actions": "the actions in", "cloudtrail": "the CloudTrail log"}


def replayed_episode(replay: Replay, advance: Callable[[], None]) -> Json:
    """The data for `report_page`. `advance` is called after each event."""
    played, stepless = replay.episode, 0
    shown = EpisodeFrames(played, (SHOWN_CHARACTERS, _BRIEF_CHARACTERS), _FULL_DETAIL_BYTES)
    for outcome in replay.play():
        for step in played.history:  # An event may take several steps, for its stand-ins, or none.
            shown.add(step)
        if not played.history:
            stepless += outcome.status != "skipped"
        elif outcome.status == "differed":
            shown.frames[-1]["differed"] = describe(outcome)[: shown.limit]
        played.history.clear()
        advance()
    return shown.heading | {
        "explanation": shown.explanation(),
        "frames": shown.frames,
        "source": f"Replayed from {_SOURCES[replay.kind]} {Path(replay.source).name}",
        "notes": list(_notes(replay, stepless)),
    }


def _notes(replay: Replay, stepless: int) -> Iterator[str]:
    yield from replay.notes
    if replay.episode.options.view == "blind":
        yield "The agent played blind: it saw only the task and the results of its own calls."
    if replay.first_difference:
        yield f"The replay first differs from the recording at {replay.first_difference}"
    yield from replay.findings()
    for reason, count in replay.skipped_by_reason.items():
        yield f"Left out ({reason}): {count:,} of {replay.events:,} records."
    if stepless:
        yield f"Left out (took no step on this account): {stepless:,} of {replay.events:,} records."
    if bad := sum(1 for _ in replay.bad_records()):
        yield f"Records that could not be read: {bad:,}. `cloudenv replay` gives their places."
