"""Agents: an observation in, an action out."""

from cloudenv.agents.llm.settings import LLMSettings
from cloudenv.agents.protocol import SUBMIT, Agent, AgentError, ProviderError
from cloudenv.agents.registry import Assignment, agent_factory
from cloudenv.agents.scripted import ScriptedAgent

__all__ = [
    "SUBMIT",
    "Agent",
    "AgentError",
    "Assignment",
    "LLMSettings",
    "ProviderError",
    "ScriptedAgent",
    "agent_factory",
]
