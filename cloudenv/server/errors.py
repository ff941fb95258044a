"""The requests that the server turns down, each with its HTTP status."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from cloudenv.errors import CloudEnvError, TaskError


class UnknownEpisode(CloudEnvError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"There is no episode {name[:100]!a}. It was never started, was freed after it ended or sat idle, "
            "or was lost when its worker died. Reset to start another."
        )
        self.name = name


class Conflict(CloudEnvError):
    """A step that has no episode, or a reset whose id is taken."""


class AtCapacity(CloudEnvError):
    pass


class NotForAgents(CloudEnvError):
    """More than an agent's token allows."""


class CannotTrace(CloudEnvError):
    """The traces' folder takes no new file."""


STATUSES = {
    NotForAgents: 403,
    TaskError: 404,
    UnknownEpisode: 404,
    Conflict: 409,
    AtCapacity: 503,
    CannotTrace: 507,
}


def error_frame(message: str, code: str = "EXECUTION_ERROR") -> str:
    """A refusal on /ws."""
    return json.dumps({"type": "error", "data": {"message": message, "code": code}})


def one_line(problems: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's findings as ASCII, without the input, which may be huge or not even encodable."""
    text = "; ".join(
        f"{'.'.join(str(part)[:100] for part in problem['loc'])}: {problem['msg'][:300]}".removeprefix(": ")
        for problem in problems[:5]
    )
    return text.encode("ascii", "backslashreplace").decode()
