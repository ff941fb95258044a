"""The account as a graph: its connections, whether they work, and the events that pass through them."""

from cloudenv.graph import delivery

__all__ = ["delivery"]
