"""Agents that do not look at the account."""

from collections.abc import Iterable

from cloudenv.agents.protocol import SUBMIT
from cloudenv.models import CloudObservation, Json


class ScriptedAgent:
    """Plays a list of actions, then submits."""

    def __init__(self, actions: Iterable[Json] = ()) -> None:
        self._actions = iter(actions)

    def act(self, observation: CloudObservation) -> Json:
        return next(self._actions, dict(SUBMIT))
