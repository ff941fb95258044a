"""Ways to play jobs on one machine. Each yields every job's position and result once, as it finishes."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.pool import ThreadPool

from cloudenv.collector import tune_collector
from cloudenv.errors import CloudEnvError
from cloudenv.evaluation.play import Job, play
from cloudenv.evaluation.results import Result
from cloudenv.evaluation.upcoming import announce

Finished = Generator[tuple[int, Result], None, None]
Pool = Callable[[Sequence[Job]], Finished]

MAX_WORKER_DEATHS = 3
_GRACE_SECONDS = 3


def in_turn(jobs: Sequence[Job]) -> Finished:
    announce(jobs)
    for position, job in enumerate(jobs):
        yield position, play(job)


def in_threads(jobs: Sequence[Job], threads: int) -> Finished:
    """For agents that wait on a model. These threads are daemons, so Ctrl-C does not wait for a reply."""
    announce(jobs)
    threads = min(threads, len(jobs))
    stopped, idle = threading.Event(), threading.Semaphore(threads)

    def check() -> None:
        if stopped.is_set():
            raise CancelledError

    def work(position: int) -> tuple[int, Result]:
        with idle:
            check()
            return position, play(jobs[position], check=check)

    with ThreadPool(threads) as pool:
        try:
            yield from pool.imap_unordered(work, range(len(jobs)))
        finally:
            # Steps under way get time to end: Python aborts if it exits with a daemon in C++ code.
            stopped.set()
            deadline = time.monotonic() + _GRACE_SECONDS
            for _ in range(threads):
                idle.acquire(timeout=max(0, deadline - time.monotonic()))


def in_processes(jobs: Sequence[Job], workers: int) -> Finished:
    """When a worker dies, the unfinished jobs start again in a new pool."""
    unfinished = dict(enumerate(jobs))
    deaths = 0
    while unfinished:
        try:
            for position, result in _until_a_worker_dies(dict(unfinished), workers):
                del unfinished[position]
                deaths = 0
                yield position, result
        except BrokenProcessPool:
            deaths += 1
            if deaths == MAX_WORKER_DEATHS:
                raise CloudEnvError(
                    f"Workers died {deaths} times in a row without finishing an episode."
                ) from None


def _until_a_worker_dies(jobs: dict[int, Job], workers: int) -> Finished:
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    waiting = iter(jobs.items())
    running: dict[Future[Result], int] = {}
    pool = ProcessPoolExecutor(min(workers, len(jobs)), context, _start_worker, (lifeline,))
    with lifeline, pool, held:
        while True:
            for position, job in islice(waiting, 2 * workers - len(running)):
                running[pool.submit(play, job)] = position
            if not running:
                pool.shutdown()
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _start_worker(lifeline: Connection) -> None:
    """No worker outlives its run, however that ends, so none goes on spending tokens."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    tune_collector()
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
