"""What the evaluator refuses."""

from cloudenv.errors import CloudEnvError


class PolicyError(CloudEnvError):
    """A policy, principal or simulation that cannot be evaluated, with the cause."""


def quoted(value: object) -> str:
    """An untrusted value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
