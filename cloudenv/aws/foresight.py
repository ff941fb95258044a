"""Lets a grade learn that one of its looks ahead stopped short, and so saw less than it was meant to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_causes: ContextVar[list[str] | None] = ContextVar("causes", default=None)


@contextmanager
def noting_what_is_unseen() -> Iterator[list[str]]:
    causes: list[str] = []
    token = _causes.set(causes)
    try:
        yield causes
    finally:
        _causes.reset(token)


def could_not_see(cause: str) -> None:
    if (causes := _causes.get()) is not None:
        causes.append(cause)
