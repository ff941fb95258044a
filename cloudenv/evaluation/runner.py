"""Plays a list of jobs to the end."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from cloudenv.evaluation.folder import RunFolder
from cloudenv.evaluation.play import Job
from cloudenv.evaluation.pools import Pool, in_turn
from cloudenv.evaluation.results import Result


class Run:
    """With a folder, traces and results are written there, and what it already holds is not played again."""

    def __init__(self, jobs: Sequence[Job], out: Path | None = None) -> None:
        self._jobs = jobs
        self._folder = folder = RunFolder(out, like=jobs[0]) if out and jobs else None
        self._results: dict[int, Result] = {}
        if folder:
            self._jobs = [replace(job, trace=folder.trace_path(job)) for job in jobs]
        self._take_up_what_is_finished()

    @property
    def remaining(self) -> int:
        return len(self._jobs) - len(self._results)

    def finish(self, pool: Pool = in_turn, on_result: Callable[[Result], None] | None = None) -> list[Result]:
        """Every job's result, in the jobs' order, whichever pool played them."""
        with self._folder.held() if self._folder else nullcontext():
            self._take_up_what_is_finished()
            if self.remaining:
                self._play_the_rest(pool, on_result)
        return [self._results[index] for index in range(len(self._jobs))]

    def _take_up_what_is_finished(self) -> None:
        if folder := self._folder:
            self._results |= {
                i: result for i, job in enumerate(self._jobs) if (result := folder.finished(job))
            }

    def _play_the_rest(self, pool: Pool, on_result: Callable[[Result], None] | None) -> None:
        to_play = [index for index in range(len(self._jobs)) if index not in self._results]
        with closing(pool([self._jobs[index] for index in to_play])) as finished:
            for position, result in finished:
                index = to_play[position]
                self._results[index] = result
                if self._folder:
                    self._folder.record(self._jobs[index], result)
                if on_result:
                    on_result(result)
