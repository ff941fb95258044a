"""Lets a grade learn that one of its looks ahead stopped short, and so saw less than it was meant to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class _Grading(NamedTuple):
    more_work: int
    causes: list[str]


_grading: ContextVar[_Grading | None] = ContextVar("grading", default=None)


@contextmanager
def noting_what_is_unseen(more_work: int) -> Iterator[list[str]]:
    """Each look ahead may do `more_work` than an advance usually does."""
    token = _grading.set(grading := _Grading(more_work, []))
    try:
        yield grading.causes
    finally:
        _grading.reset(token)


def more_work_allowed() -> int:
    return grading.more_work if (grading := _grading.get()) and not grading.causes else 0


def could_not_see(cause: str) -> None:
    if grading := _grading.get():
        grading.causes.append(cause)
