"""A run's folder: one trace per episode, and a log of results from which an interrupted run resumes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from cloudenv.errors import CloudEnvError
from cloudenv.evaluation.log import LOG_NAME as LOG_NAME
from cloudenv.evaluation.log import LoggedResult, header_line, parse_log, text_of_log
from cloudenv.evaluation.play import Job
from cloudenv.evaluation.results import Result
from cloudenv.locks import open_alone
from cloudenv.models import Json


class RunFolder:
    """Holds episodes of one agent under one set of options; `like` is any job of the run."""

    def __init__(self, path: Path, like: Job) -> None:
        self._path, self._like = path, like
        self._log = path / LOG_NAME
        self._file: TextIO | None = None
        self._finished: dict[tuple[str, int, int, str | None], Result] = {}
        path.mkdir(parents=True, exist_ok=True)
        with self.held():  # Reads the log, and refuses a folder of another run before anything is played.
            pass

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps other runs out, and reads what they have added since it was last held."""
        with self._open() as file:
            self._read(file)
            self._file = file
            try:
                yield
            finally:
                self._file = None

    def trace_path(self, job: Job) -> Path:
        assignment = job.assignment
        return self._path / trace_name(assignment.task_id, assignment.options.seed, assignment.trial)

    def finished(self, job: Job) -> Result | None:
        """The job's earlier result. One that the provider failed is played again."""
        assignment = job.assignment
        return self._finished.get(
            (assignment.task_id, assignment.options.seed, assignment.trial, _digest(job))
        )

    def record(self, job: Job, result: Result) -> None:
        if self._file is None:
            with self.held():
                self.record(job, result)
            return
        settings = _as_an_incident(job) if result.family in ("incident", "bill") else None
        line = LoggedResult(**dict(result), task_digest=_digest(job), settings=settings)
        self._file.write(json.dumps(line.model_dump()) + "\n")
        self._file.flush()

    def _open(self) -> TextIO:
        try:
            return open_alone(self._log, keep=True)
        except BlockingIOError:
            raise CloudEnvError(
                f"Another run is writing to {self._path}. Wait for it to end, or use another folder."
            ) from None

    def _read(self, file: TextIO) -> None:
        text = text_of_log(self._log)
        if not text.strip():
            text = header_line(_settings(self._like))
        log = parse_log(text, self._log)
        self._require_the_same(log.settings, _settings(self._like))
        for line in log.results:
            if line.settings:
                self._require_the_same(line.settings, _as_an_incident(self._like))
            if line.failure != "provider":
                self._finished[line.task_id, line.seed, line.trial, line.task_digest] = line.as_result()
        self._prepare_to_append(file, text.rstrip() + "\n")

    def _prepare_to_append(self, file: TextIO, text: str) -> None:
        """Lines are appended as UTF-8, so a log that an editor saved otherwise is converted first."""
        held, wanted = self._log.read_bytes(), text.encode()
        spare = self._log.with_suffix(".bak")
        if converting := not wanted.startswith(held):
            # In place, since a new file would not have the lock.
            spare.write_bytes(held)
            file.truncate(0)
            held = b""
        file.buffer.write(wanted[len(held) :])
        file.flush()
        if converting:
            spare.unlink()

    def _require_the_same(self, held: Json, wanted: Json) -> None:
        for name, value in wanted.items():
            if held.get(name) != value:
                raise CloudEnvError(
                    f"{self._path} holds a run with {name} {held.get(name)!r}, not {value!r}. Use another folder."
                )


def trace_name(task_id: str, seed: int, trial: int) -> str:
    return f"{task_id}-seed{seed}{f'-trial{trial}' if trial else ''}.jsonl"


def _settings(job: Job) -> Json:
    """What changes results. How the model is reached does not, and its key is never written down."""
    llm = asdict(job.assignment.llm) if job.assignment.llm else {}
    model = {name: value for name, value in llm.items() if name not in ("api_key", "base_url", "retries")}
    options = job.assignment.options.with_defaults(incident=False)
    command = job.command.settings if job.command else {}
    return {"agent": job.agent, **options.model_dump(exclude={"seed"}), **model, **command}


def _as_an_incident(job: Job) -> Json:
    """The settings in which an incident or a bill has other defaults than the header shows."""
    return job.assignment.options.with_defaults(incident=True).model_dump(include={"view", "reward_mode"})


def _digest(job: Job) -> str | None:
    task = job.assignment.task
    return None if isinstance(task, str) else task.digest
