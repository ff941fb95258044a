"""One writer to a file. The system holds the lock, so it goes with its process however that ends."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO
from weakref import WeakKeyDictionary

_locked: WeakKeyDictionary[TextIO, Path] = WeakKeyDictionary()


def open_alone(path: Path, *, keep: bool = False) -> TextIO:
    """Opens a file to write until it is closed, and empties it unless told to keep it.

    While another has it open this way, BlockingIOError is raised and the file is left as it is.
    """
    file = path.open("a", encoding="utf-8", newline="\n")
    try:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # A pipe or a device may be shared.
            _lock(file, path)
            if not keep:
                file.truncate(0)
    except BaseException:
        file.close()
        raise
    return file


def _lock(file: TextIO, path: Path) -> None:
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise BlockingIOError(
            errno.EAGAIN,
            "something else is writing to it. Wait for that to end, or use another name.",
            str(path),
        ) from None
    except OSError:
        return  # Some network file systems have no locks.
    _locked[file] = path.absolute()


def _let_go() -> None:
    """A forked process shares its parent's locks, and would hold them after the parent has gone."""
    for file, path in list(_locked.items()):
        with suppress(OSError, ValueError):
            descriptor = file.fileno()
            unlocked = os.open(path, os.O_WRONLY | os.O_APPEND)
            os.dup2(unlocked, descriptor, inheritable=False)
            os.close(unlocked)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_let_go)
