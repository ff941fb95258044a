"""Agents: an observation in, an action out."""

from cloudenv.agents.protocol import SUBMIT, Agent
from cloudenv.agents.registry import Assignment, agent_factory
from cloudenv.agents.scripted import ScriptedAgent

__all__ = ["SUBMIT", "Agent", "Assignment", "ScriptedAgent", "agent_factory"]
