"""An agent that works out what is safe to save from the observation alone."""

from cloudenv.agents.analyst.advice import briefing
from cloudenv.agents.analyst.agent import Analyst

__all__ = ["Analyst", "briefing"]
