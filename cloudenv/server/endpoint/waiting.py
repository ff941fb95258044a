"""What an agent is told of the account's time."""

from __future__ import annotations

from datetime import UTC, datetime
from math import ceil
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `cloudenv wait` must start at once.
    from cloudenv.episode import Episode
    from cloudenv.models import Json


def present(episode: Episode) -> datetime:
    """The time that the account will have once it has caught up with the host's. Asking does not move it."""
    host = episode.host_clock() if episode.host_clock and not episode.done else 0
    return datetime.fromtimestamp(int(max(episode.now, host)), UTC)


def in_words(asked: float, result: Json) -> str:
    """What came of a Wait."""
    said = f"Waited {result['seconds']} s."
    if (short := ceil(asked) - result["seconds"]) > 0:
        said = (
            f"Stopped early, after {result['seconds']} s of {ceil(asked)} s: the account had more to do than "
            f"one step allows. Wait again for the other {short} s."
        )
    if dropped := result.get("dropped_events"):
        said += f" Events dropped at a limit: {dropped} ({'; '.join(result['causes'])})."
    return f"{said} It is now {result['time']}."
