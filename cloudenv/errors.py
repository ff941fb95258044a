"""A caller's mistakes. An agent's mistakes are observations, never exceptions."""

from collections.abc import Iterable
from difflib import get_close_matches


class CloudEnvError(ValueError):
    """Bad input from the caller, with a message that names the cause."""


class TaskError(CloudEnvError):
    """An unknown task, or a task or rubric file that cannot be used."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The sentence that offers the nearest known name, or nothing when none is near."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name[:100].lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
