"""The built-in agents by name. Each is imported only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass

from cloudenv.agents.protocol import Agent
from cloudenv.agents.scripted import ScriptedAgent
from cloudenv.errors import CloudEnvError, suggestion
from cloudenv.models import Options


@dataclass(frozen=True)
class Assignment:
    """The episode that an agent is made for. `task` is an id or the path of a task file."""

    task: str
    options: Options


def _noop(assignment: Assignment) -> Agent:
    return ScriptedAgent()


def _analyst(assignment: Assignment) -> Agent:
    from cloudenv.agents.analyst import Analyst

    return Analyst()


AGENTS: dict[str, Callable[[Assignment], Agent]] = {
    "noop": _noop,
    "analyst": _analyst,
}


def agent_factory(name: str) -> Callable[[Assignment], Agent]:
    """The function that makes the named agent, once for each episode."""
    if name not in AGENTS:
        raise CloudEnvError(
            f"Unknown agent {name!r}; choose from {', '.join(AGENTS)}.{suggestion(name, AGENTS)}"
        )
    return AGENTS[name]
