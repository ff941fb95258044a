"""Shortcuts past the parts of boto3 and moto that only exist to cross a network.

Each gives what the ordinary path gives, which the sweep checks by playing every call both ways.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

enabled: ContextVar[bool] = ContextVar("cloudenv_fast_paths", default=True)


class UnusualError(Exception):
    """A shortcut has met something that it leaves to the ordinary path."""


@contextmanager
def switched_off() -> Iterator[None]:
    token = enabled.set(False)
    try:
        yield
    finally:
        enabled.reset(token)
