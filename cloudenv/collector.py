"""Python's garbage collector, which by default walks every kept task and service model over and over."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from cloudenv.forking import after_fork

_OBJECTS_PER_COLLECTION = 50_000  # more than most builds make
_to_restore: list[tuple[int, int, int]] = []  # the host's thresholds, while a thread has changed them


def tune_collector() -> None:
    """For a process that mostly plays episodes. What exists now is never looked at again, so call it once."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """A build's scratch objects then die young, and do not bring the next full collection closer."""
    usual = gc.get_threshold()
    is_changed = 0 < usual[0] < _OBJECTS_PER_COLLECTION  # and not by the host or another thread already
    if is_changed:
        _to_restore.append(usual)
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        if is_changed:
            gc.set_threshold(*usual)
            _to_restore.clear()


def _restore() -> None:
    while _to_restore:
        gc.set_threshold(*_to_restore.pop())


after_fork(_restore)  # The thread that would have done so is not in the child.
