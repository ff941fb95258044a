"""Deals connections to workers in turn, and replaces a worker that dies.

It passes on the socket itself, so no byte goes through this process. Workers that accepted from a
shared socket would be simpler, but the kernel then gives most of a burst of clients to one of them.
"""

import logging
import multiprocessing
import signal
import socket
import time
from contextlib import suppress
from itertools import cycle
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cloudenv.server.settings import Settings
from cloudenv.server.workers.peers import Peers
from cloudenv.server.workers.worker import GRACE_SECONDS, STOP_SIGNALS, Worker

_TICK_SECONDS = 0.2
_log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, settings: Settings, listeners: list[socket.socket], count: int) -> None:
        self._settings = settings
        self._listeners = listeners
        # Forked workers share the memory of the imports, and a replacement is ready at once.
        self._context = multiprocessing.get_context("fork")
        self._running: Any = self._context.RawArray("i", count)
        self._folder = TemporaryDirectory(prefix="cloudenv-")
        self._processes: dict[int, BaseProcess] = {}
        self._channels: dict[int, socket.socket] = {}
        self._turns = cycle(range(count))
        self._stopping = False

    def run(self) -> None:
        for stop in STOP_SIGNALS:
            signal.signal(stop, self._stop)
        with self._folder:
            try:
                for index in range(len(self._running)):
                    self._start(index)
                while not self._stopping:
                    self._deal()
                    self._replace_the_dead()
            finally:
                self._shut_down()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _start(self, index: int) -> None:
        self._running[index] = 0
        self._channels[index], theirs = socket.socketpair()
        self._channels[index].settimeout(_TICK_SECONDS)
        with theirs:
            self._processes[index] = self._context.Process(target=self._work, args=(index, theirs))
            self._processes[index].start()

    def _work(self, index: int, channel: socket.socket) -> None:
        self._close_sockets()
        peers = Peers(index, self._running, Path(self._folder.name))
        Worker(self._settings, peers, channel).run_until_signalled([])

    def _deal(self) -> None:
        ready = wait(self._listeners, _TICK_SECONDS)
        for listener in self._listeners:
            if listener in ready:
                with suppress(OSError), listener.accept()[0] as connection:
                    self._hand_over(connection)

    def _hand_over(self, connection: socket.socket) -> None:
        while not self._stopping:
            try:
                socket.send_fds(self._channels[next(self._turns)], [b"."], [connection.fileno()])
                return
            except OSError:  # That worker is dead, or too far behind.
                self._replace_the_dead()

    def _replace_the_dead(self) -> None:
        for index, process in self._processes.items():
            if not process.is_alive() and not self._stopping:
                _log.warning(
                    "Worker %s died with status %s. Starting another.", process.pid, process.exitcode
                )
                self._channels[index].close()
                self._start(index)

    def _close_sockets(self) -> None:
        for open_socket in (*self._listeners, *self._channels.values()):
            open_socket.close()

    def _shut_down(self) -> None:
        self._close_sockets()  # A worker stops when its channel closes.
        deadline = time.monotonic() + GRACE_SECONDS + 1
        for process in self._processes.values():
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
            process.join()
