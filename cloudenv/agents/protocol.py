"""What an agent is."""

from typing import Protocol

from cloudenv.models import CloudObservation, Json

SUBMIT: Json = {"service": "internal", "operation": "Submit"}


class Agent(Protocol):
    """Plays one episode, so it may remember what it has seen."""

    def act(self, observation: CloudObservation, /) -> Json:
        """The next action, given the latest observation."""


class AgentError(Exception):
    """The agent cannot go on. Its episode is graded as it stands."""


class ProviderError(Exception):
    """A service that the agent runs on failed. That says nothing about the agent, so there is no grade."""
