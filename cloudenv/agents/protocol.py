"""What an agent is."""

from typing import Protocol

from cloudenv.models import CloudObservation, Json

SUBMIT: Json = {"service": "internal", "operation": "Submit"}


class Agent(Protocol):
    """Plays one episode, so it may remember what it has seen."""

    def act(self, observation: CloudObservation, /) -> Json:
        """The next action, given the latest observation."""
