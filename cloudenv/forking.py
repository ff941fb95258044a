"""A forked child has only the thread that forked, so a lock that another thread held would never be released.

What cannot be left half done, which is loading code, is waited for. Every other lock is made anew in the child.
"""

import importlib
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from types import FrameType
from typing import Any, NoReturn
from weakref import WeakSet

from cloudenv.errors import CloudEnvError

no_fork = threading.RLock()  # a fork waits for whoever holds it
_LOADING_SECONDS = 30  # the loading may itself be waiting for the thread that forks
_USED_BY_EPISODES = ("cloudenv.", "moto.", "networkx.")
_owners: WeakSet[Any] = WeakSet()
_had_threads = False


def after_fork(renew: Callable[[], None]) -> None:
    """Has `renew` called in each forked child."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=renew)


def lock_for(episode: object) -> threading.RLock:
    """The lock to keep as `episode._lock`. In a child forked while another thread held it, taking it raises."""
    _owners.add(episode)
    return threading.RLock()


class _HalfChanged:
    def __enter__(self) -> NoReturn:
        raise CloudEnvError(
            "Another thread was using this episode when the process forked, so the child's copy may be "
            "half changed. Start a new episode, or give the child one from `fork()`."
        )

    def __exit__(self, *_: object) -> None: ...


def _before_fork() -> None:
    global _had_threads
    deadline = time.monotonic() + _LOADING_SECONDS
    no_fork.acquire(timeout=_LOADING_SECONDS)
    _had_threads = bool(_other_threads())
    while _had_threads and time.monotonic() < deadline:
        time.sleep(0.001)  # first, so that the look and the fork fall in one turn of the GIL
        if not any(map(_imports_for_us, _other_threads())):
            break


def _other_threads() -> list[FrameType]:
    return [frame for id, frame in sys._current_frames().items() if id != threading.get_ident()]


def _imports_for_us(innermost: FrameType) -> bool:
    """Python has a lock for each module that is being imported."""
    is_importing = False
    for frame, _ in traceback.walk_stack(innermost):
        is_importing |= frame.f_code.co_name == "_find_and_load"
        if is_importing and str(frame.f_globals.get("__name__")).partition(".")[0] == "cloudenv":
            return True
    return False


def _carry_on() -> None:
    with suppress(RuntimeError):  # the fork gave up waiting for it
        no_fork.release()


def _in_child() -> None:
    _carry_on()
    if not _had_threads:
        return
    for owner in _owners:
        if isinstance(lock := getattr(owner, "_lock", None), type(no_fork)):
            if lock.acquire(blocking=False):
                lock.release()
            else:
                owner._lock = _HalfChanged()
    if sys.version_info < (3, 12):
        _renew_cached_properties()


def _renew_cached_properties() -> None:
    """Before Python 3.12, a cached property has one lock for all the objects of its class."""
    kinds: list[Any] = [object]
    while kinds:
        kind = kinds.pop()
        below: list[type] = type.__subclasses__(kind)
        kinds += [each for each in below if each.__base__ is kind]
        if str(vars(kind).get("__module__")).startswith(_USED_BY_EPISODES):
            for each in vars(kind).values():
                if type(each) is cached_property:
                    vars(each)["lock"] = threading.RLock()


if hasattr(os, "register_at_fork"):
    # The hook that is registered last runs first. Theirs take locks that the loading which ours waits for needs.
    for _module in ("logging", "concurrent.futures.thread"):
        importlib.import_module(_module)
    os.register_at_fork(before=_before_fork, after_in_parent=_carry_on, after_in_child=_in_child)
