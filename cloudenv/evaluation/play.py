"""One agent plays one episode."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from cloudenv import plugins
from cloudenv.agents import SUBMIT, AgentError, Assignment, ProviderError, agent_factory
from cloudenv.errors import CloudEnvError
from cloudenv.evaluation.command import CANNOT_START, PROVIDER_FAILED, ShellCommand
from cloudenv.evaluation.results import Result, posed_by
from cloudenv.models import CloudObservation, Grade, Json, Options
from cloudenv.tasks.catalog import load_task
from cloudenv.tasks.schema import Task
from cloudenv.trace_format import TraceWriter

# For a task without a limit of its own, where an agent that never submits would never stop.
FALLBACK_MAX_STEPS = 100
_MAX_TRACEBACK = 8000

OnStep = Callable[[Json, CloudObservation], None]


@dataclass(frozen=True)
class Job:
    """Everything that one episode needs, in a form that can be sent to another process."""

    agent: str
    assignment: Assignment
    url: str | None = None
    trace: Path | None = None
    plugins: tuple[str, ...] = field(default_factory=plugins.loaded)
    command: ShellCommand | None = None  # plays in place of `agent`, which is then only a label


class Session(Protocol):
    """The part of an Episode that is needed to play it, here or on a server."""

    @property
    def observation(self) -> CloudObservation: ...
    def step(self, action: Json, /) -> CloudObservation: ...
    def grade(self) -> Grade: ...


class _Failure(NamedTuple):
    whose: Literal["agent", "provider"]
    error: str
    traceback: str | None = None


class _Played(NamedTuple):
    grade: Grade
    steps: int
    seconds: float
    failure: _Failure | None
    more: Json  # fields of the result that only this kind of agent has


def play(job: Job, on_step: OnStep | None = None, check: Callable[[], None] = lambda: None) -> Result:
    """`check` is called often, and raises to abandon the episode."""
    plugins.load(job.plugins)
    task = _task_of(job.assignment)
    assignment = replace(
        job.assignment, options=job.assignment.options.with_defaults(incident=task.is_an_investigation)
    )
    job, options = replace(job, assignment=assignment), bounded(assignment)
    grade, steps, seconds, failure, more = (
        _by_a_command(job, job.command, options, check)
        if job.command
        else _by_an_agent(job, task, options, on_step, check)
    )
    graded = not (failure and failure.whose == "provider")
    if failure:
        more |= {"failure": failure.whose, "error": failure.error, "traceback": failure.traceback}
    if graded:
        more |= grade.model_dump(include={"terms", "rewritten", "ledger"})
        more["unmet_checks"] = [each for each in grade.checks if not each.met]
    return Result(
        task_id=assignment.task_id,
        seed=options.seed,
        trial=assignment.trial,
        family=task.family,
        difficulty=task.difficulty,
        score=grade.score if graded else None,
        solved=grade.solved and graded,
        steps=steps,
        violations=len(grade.violations),
        violation_details=grade.violations,
        duration=round(seconds, 3),
        drawn=isinstance(assignment.task, Task) and bool(assignment.task.draw),
        **posed_by(task),
        **more,
    )


def _by_an_agent(
    job: Job, task: Task, options: Options, on_step: OnStep | None, check: Callable[[], None]
) -> _Played:
    """A crash in the agent ends its own episode, not the run."""
    from cloudenv.actions import as_record  # slow to import

    make, agent, failure = agent_factory(job.agent), None, None
    try:
        agent = make(job.assignment)
    except CloudEnvError:
        raise  # The task or a setting is at fault.
    except (Exception, SystemExit) as error:
        failure = _failure_of(error)

    with ExitStack() as stack:
        session = stack.enter_context(_open(job, options))
        listeners = [on_step] if on_step else []
        if job.trace:
            listeners.append(stack.enter_context(TraceWriter(job.trace, task, options)).write)
        observation, started = session.observation, time.monotonic()
        while not observation.done:
            check()
            action = SUBMIT
            if not failure:
                try:
                    action = agent.act(observation.for_the_agent())  # type: ignore[union-attr]
                except (Exception, SystemExit) as error:
                    failure = _failure_of(error)
            if failure and failure.whose == "provider":
                break
            action = as_record(action, options.limits)  # A trace and a server take only plain JSON.
            observation = session.step(action)
            for listener in listeners:
                listener(action, observation)
        seconds = time.monotonic() - started
        tokens = {name: getattr(agent, name, 0) for name in ("input_tokens", "output_tokens")}
        return _Played(session.grade(), observation.step_count, seconds, failure, tokens)


def _failure_of(error: BaseException) -> _Failure:
    if isinstance(error, AgentError | ProviderError):
        return _Failure("agent" if isinstance(error, AgentError) else "provider", str(error))
    trail = "".join(traceback.format_exception(error))[-_MAX_TRACEBACK:]
    return _Failure("agent", f"{type(error).__name__}: {error}"[:_MAX_TRACEBACK], trail)


def _by_a_command(job: Job, command: ShellCommand, options: Options, check: Callable[[], None]) -> _Played:
    from cloudenv.episode import Episode

    if job.url:
        raise CloudEnvError("A command plays an episode of its own, not one on a server.")
    # Solving does not end it, so that the agent can verify its fix.
    chosen: Json = options.model_dump() | {"end_on_solve": False, "start_time": command.start_time}
    clock = time.time if command.start_time == "now" else None
    with ExitStack() as stack:
        episode = stack.enter_context(Episode(job.assignment.task, **chosen, host_clock=clock))
        if job.trace:
            stack.enter_context(episode.recording(job.trace))
        log = job.trace and job.trace.with_suffix(".log")
        status, timed_out, seconds, output = command.play(episode, log, check)
        failure = None
        if timed_out:
            failure = _Failure("agent", f"the command timed out after {command.timeout:g} s", output or None)
        elif status in CANNOT_START and episode.observation.step_count == 1:  # only our Submit
            # No agent played, so there is nothing to score, and the episode is left for a resume.
            said = "".join(output.strip().splitlines()[-1:])[:200]
            error = f"the command could not be started (status {status}): {said}".removesuffix(": ")
            failure = _Failure("provider", error, output or None)
        elif status:
            error = f"the command exited with status {status}"
            failure = _Failure("provider" if status == PROVIDER_FAILED else "agent", error, output or None)
        return _Played(
            episode.grade(), episode.observation.step_count, seconds, failure, {"exit_status": status}
        )


def bounded(assignment: Assignment) -> Options:
    """The assignment's options, with a step limit if neither they nor the task have one."""
    if assignment.options.max_steps or _task_of(assignment).max_steps:
        return assignment.options
    return assignment.options.model_copy(update={"max_steps": FALLBACK_MAX_STEPS})


def _task_of(assignment: Assignment) -> Task:
    return load_task(assignment.task, assignment.options.seed, assignment.options.split)


@contextmanager
def _open(job: Job, options: Options) -> Iterator[Session]:
    # Each route is slow to import, and a run takes only one.
    if job.url:
        from cloudenv.evaluation.remote import remote_session

        with remote_session(job.url, job.assignment.task_id, options) as session:
            yield session
    else:
        from cloudenv.episode import Episode

        with Episode(job.assignment.task, **options.model_dump()) as episode:
            yield episode
