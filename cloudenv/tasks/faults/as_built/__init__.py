"""Faults in what a task's `stack` built. Each mend puts back the stack's own names, filters and policies."""
