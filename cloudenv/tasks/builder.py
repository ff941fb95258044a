"""A process that builds tasks on another core, and sends them back pickled.

It does not use multiprocessing. That would run the trainer's main script again, or else fork its threads and its
GPU's state, and it refuses to start from a daemon such as a vector environment's worker.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from cloudenv.collector import collecting_seldom, tune_collector
from cloudenv.engine import engine
from cloudenv.tasks.cache import built_tasks
from cloudenv.tasks.catalog import seeded_tasks
from cloudenv.tasks.orders import BuildOrder

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_READY = b"cloudenv builder ready\n"
_PATIENCE_SECONDS = 60


class BuilderProcess:
    """Its methods raise OSError or EOFError once the process has gone. It ends when its input closes."""

    def __init__(self) -> None:
        paths = [os.path.abspath(each) for each in sys.path]
        if (ours := str(Path(__file__).parents[2])) not in paths:
            paths.insert(0, ours)
        self._process: Any = subprocess.Popen(
            [sys.executable or "", "-c", _PROGRAM, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,  # a buffer has a lock, which a forked child could inherit held
            start_new_session=True,  # Ctrl-C in a notebook is for the cell
        )

    def wait_until_ready(self) -> None:
        engine()  # which this process needs too, and can load meanwhile
        with self._killed_if_stuck():
            if not any(line.endswith(_READY) for line in self._process.stdout):
                raise EOFError("it ended before it was ready")

    def build(self, order: BuildOrder) -> None:
        """Caches the result. If the build fails, the reset builds the task itself, and so raises the error."""
        with self._killed_if_stuck():
            _send(self._process.stdin, pickle.dumps(order))
            reply = _receive(self._process.stdout)
        if reply:
            backends, pickled = pickle.loads(reply)
            for each in backends:
                engine().load_for(each)
            with collecting_seldom():
                order.keep(*pickle.loads(pickled))

    @contextmanager
    def _killed_if_stuck(self) -> Iterator[None]:
        timer = threading.Timer(_PATIENCE_SECONDS, self.kill)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self.disown()

    def disown(self) -> None:
        """For a forked child, whose copies of the pipes would keep the process alive."""
        self._process.stdin.close()
        self._process.stdout.close()
        self._process.poll()  # which finds that it is not ours to wait for


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # so that nothing printed passes for a reply
    engine()
    tune_collector()
    replies.write(_READY)
    with suppress(EOFError, OSError):
        while True:
            _send(replies, _reply_to(_receive(sys.stdin.buffer)))
            built_tasks.clear()
            seeded_tasks.clear()
    os._exit(0)  # with nothing to save, and much to free


def _reply_to(request: bytes) -> bytes:
    try:
        task, built = pickle.loads(request).build()
        built.graph.copy().as_observed()  # what the first reset would otherwise work out
        backends = list(dict.fromkeys(key.kind for key in built.state.backends))
        return pickle.dumps((backends, pickle.dumps((task, built), pickle.HIGHEST_PROTOCOL)))
    except Exception:
        return b""


def _send(pipe: IO[bytes], message: bytes) -> None:
    rest = memoryview(len(message).to_bytes(8) + message)
    while rest:
        rest = rest[pipe.write(rest) :]


def _receive(pipe: IO[bytes]) -> bytes:
    return _read(pipe, int.from_bytes(_read(pipe, 8)))


def _read(pipe: IO[bytes], size: int) -> bytes:
    found = bytearray()
    while len(found) < size:
        if not (more := pipe.read(size - len(found))):
            raise EOFError
        found += more
    return bytes(found)
