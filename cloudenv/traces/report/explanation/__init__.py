"""Explains an incident or a bill: what was wrong, what the agent saw and did, and what came of it."""

from cloudenv.traces.report.explanation.explainer import Explainer

__all__ = ["Explainer"]
