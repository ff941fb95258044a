"""The built-in agents by name. Each is imported only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

from cloudenv.agents.llm.settings import LLMSettings
from cloudenv.agents.protocol import Agent
from cloudenv.agents.scripted import ScriptedAgent
from cloudenv.errors import CloudEnvError, suggestion
from cloudenv.models import Options

if TYPE_CHECKING:
    from cloudenv.tasks.schema import Task


@dataclass(frozen=True)
class Assignment:
    """The episode that an agent is made for. `trial` counts the tries at one task and seed, from 0."""

    task: "str | Task"
    options: Options
    trial: int = 0
    llm: LLMSettings | None = None

    @property
    def task_id(self) -> str:
        return self.task if isinstance(self.task, str) else self.task.id


AgentFactory = Callable[[Assignment], Agent]


def _reference(assignment: Assignment) -> Agent:
    from cloudenv.agents.reference import ReferenceAgent

    return ReferenceAgent(assignment.task, assignment.options)


def _noop(assignment: Assignment) -> Agent:
    return ScriptedAgent()


def _random(assignment: Assignment) -> Agent:
    from cloudenv.agents.random_calls import RandomAgent

    return RandomAgent(f"{assignment.task_id} {assignment.options.seed} {assignment.trial}")


def _analyst(assignment: Assignment) -> Agent:
    from cloudenv.agents.analyst import Analyst

    return Analyst()


def _llm(assignment: Assignment) -> Agent:
    from cloudenv.agents.llm.agent import LLMAgent

    return LLMAgent(assignment.llm or LLMSettings.from_environment())


AGENTS: dict[str, AgentFactory] = {
    "reference": _reference,
    "noop": _noop,
    "random": _random,
    "analyst": _analyst,
    "llm": _llm,
}


def agent_factory(name: str) -> AgentFactory:
    """What makes an agent for each episode: a built-in one, or the user's own as `module:callable`."""
    if ":" in name:
        try:
            factory = resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise CloudEnvError(
                f"Cannot load agent {name!r}: {error}. Is its folder on PYTHONPATH?"
            ) from None
        if not callable(factory):
            raise CloudEnvError(f"Agent {name!r} must be a class or a function that makes an agent.")
        return cast(AgentFactory, factory)
    if name not in AGENTS:
        choices = f"{', '.join(AGENTS)}, or your own as module:callable"
        raise CloudEnvError(f"Unknown agent {name!r}; choose from {choices}.{suggestion(name, AGENTS)}")
    return AGENTS[name]
