"""One agent, one task, one account."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

from pydantic import ValidationError

from cloudenv import actions, hurried, provider_reads
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.json_calls import LONGEST_WAIT, seconds_to_wait
from cloudenv.engine import USUAL_LIMITS, new_account
from cloudenv.errors import CloudEnvError, TaskError
from cloudenv.fleet.account import cooldown
from cloudenv.forking import lock_for
from cloudenv.frozen import thaw
from cloudenv.goals import rewards
from cloudenv.goals.protocol import Attempt, Moment, StepCalls
from cloudenv.goals.rubric import CEILING
from cloudenv.goals.scorekeeper import Scorekeeper, ScoreState
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.graph.export import as_networkx
from cloudenv.history import HistoryRoom
from cloudenv.models import (
    CloudAction,
    CloudObservation,
    Grade,
    Json,
    Limits,
    OperationResult,
    Options,
    RewardMode,
    Split,
    Step,
    View,
    assembled,
)
from cloudenv.resources.inventory import Inventory
from cloudenv.simulation.traffic.tally import LedgerEntry, fates
from cloudenv.tasks.ahead import builders
from cloudenv.tasks.build import BuiltTask
from cloudenv.tasks.cache import reference_of
from cloudenv.tasks.catalog import known_task
from cloudenv.tasks.orders import order_for
from cloudenv.tasks.schema import Task
from cloudenv.tasks.upcoming import MOST_SEEDS
from cloudenv.trace_format import VERSION, TraceWriter

if TYPE_CHECKING:
    import networkx as nx

SECONDS_PER_STEP = 1
# With no bound, an account that is slower to simulate than real time would take ever longer to catch up.
_WAITS_PER_THOUGHT = 10
_by_id: WeakValueDictionary[str, Episode] = WeakValueDictionary()


class Episode:
    """Plays a task, given by its id or the path of its file.

    >>> with Episode("medium-task-1") as episode:
    ...     for action in reference_actions("medium-task-1"):
    ...         observation = episode.step(action)
    ...     episode.grade().score
    0.99
    """

    provider_reads = 0  # the calls so far that were counted apart from the steps

    def __init__(
        self,
        task: str | Path | Task,
        *,
        seed: int = 0,
        split: Split = "train",
        view: View | None = None,
        reward_mode: RewardMode | None = None,
        max_steps: int | None = None,
        end_on_solve: bool | None = None,
        episode_id: str | None = None,
        keep_history: bool = True,
        limits: Limits | None = None,
        start_time: datetime | str | float | None = None,
        host_clock: Callable[[], float] | None = None,
    ) -> None:
        # Without the task's defaults, which must not pass on to the next task.
        self.given_options = _options(
            seed=seed,
            split=split,
            view=view,
            reward_mode=reward_mode,
            max_steps=max_steps,
            end_on_solve=end_on_solve,
            limits=limits or USUAL_LIMITS,
            start_time=start_time,
        )
        self.episode_id = episode_id or secrets.token_hex(16)
        self.host_clock = host_clock
        self._lock = lock_for(self)
        self._closed = False
        self._keep_history = keep_history
        self._traces: list[TraceWriter] = []
        self._begin(task)
        _by_id[self.episode_id] = self

    def _begin(self, source: str | Path | Task) -> None:
        self.task, built = _prepare(source, self.given_options)
        self.options = self.given_options.with_defaults(incident=self.task.is_an_investigation)
        self.history: list[Step] = []
        self.done = False
        self._objective = built.objective
        self._step_count = self.provider_reads = 0
        self._max_steps = self.options.max_steps or self.task.max_steps
        self._account = new_account(built.state, self.options.seed, self.options.limits)
        self._graph = built.graph.copy()
        self._scorekeeper = built.scorekeeper.copy()
        self._conduct: hurried.Conduct | None = None  # from the first thinking time on
        self._hurried: Episode | None = None  # takes the same steps with no thinking time
        self.observation = self._observe(None, 0.0, {})
        self._history_room = HistoryRoom.after(self.observation)

    def step(
        self, action: Json | CloudAction, *, thought: int | None = None, provider_read: bool = False
    ) -> CloudObservation:
        """Takes one action. An agent's mistake is an observation with status `error`, never an exception.

        `thought` is the harness's to give: seconds that pass first, and are not scored. By default it is
        however far the account lags behind `host_clock`. So is `provider_read`: the action then uses up
        no step, if it is a read of configuration and within their limit.
        """
        if thought is not None and not (type(thought) is int and 0 <= thought <= LONGEST_WAIT):
            raise CloudEnvError(
                f"thought: it must be whole seconds from 0 to {LONGEST_WAIT}, not {thought!r}."
            )
        record = actions.as_record(action, self.options.limits)
        with self._lock:
            if self._closed:
                raise CloudEnvError("The episode is closed.")
            if self.done:
                return self._after_the_end(record)
            account, before = self._account, self._scorekeeper.state
            if thought is None:
                thought = self._lag(self.host_clock()) if self.host_clock else 0
            if thought:
                self._think(thought)
            events_run, next_second = account.events_run, account.now + SECONDS_PER_STEP
            if provider_read := provider_read and self._can_spare(record):
                self.provider_reads += 1
            else:
                self._step_count += 1
            account.calls_made, account.handled = [], []
            result, calls = self._act(record)
            if provider_read:  # Its second is free, so it must not stand in for a Wait.
                cooldown.hold(account, next_second - SECONDS_PER_STEP)

            self.done = calls.submitted is not None or self._step_count == self._max_steps
            changed = self._graph.update(account)
            eventful = account.events_run > events_run or account.now > next_second
            self._scorekeeper.observe(Moment(account, self._graph, changed, calls, eventful, self.done))
            self.done |= self._ends_on_solve and self._scorekeeper.state.solved
            if self._hurried and self._conduct:
                self._conduct = self._conduct.following(calls)
                if not self._hurried._keeps_up(record, result, calls, provider_read):
                    self._hurried = None
            if self.done:
                self._scorekeeper = self._at_the_better_pace(self._scorekeeper)

            self.observation = self._observe(result, *self._reward(before, provider_read))
            if self._keep_history:
                step, self._history_room = self._history_room.keep(record, self.observation)
                self.history.append(step)
                if thought:
                    step.thought = thought
                if provider_read:
                    step.provider_read = True
            for trace in self._traces:
                trace.write(record, self.observation, thought, provider_read)
            return self.observation

    def _can_spare(self, record: Json) -> bool:
        return self.provider_reads < provider_reads.LIMIT and provider_reads.is_one(record)

    def _lag(self, time: float) -> int:
        """Rounded down, since the step's own second makes up the rest."""
        return min(max(0, int(time - self.now)), LONGEST_WAIT)

    def _think(self, seconds: int) -> None:
        """The score sees this time apart from the step, so that nothing in it passes for the step's doing."""
        if self._scorekeeper.goals and self._conduct is None:
            has_acted = self._step_count + self.provider_reads > 0
            self._conduct, self._hurried = hurried.Conduct(has_acted), self.fork()
            self._hurried._keep_history = False
            self._hurried.options = self.options.model_copy(update={"end_on_solve": False})
        account, until = self._account, self.now + seconds
        for _ in range(_WAITS_PER_THOUGHT):  # an advance stops short at the work limit
            if (since := account.now) >= until:
                break
            account.calls_made, account.handled = [], []
            account.advance(until - since)
            cooldown.hold(account, since)
            changed = self._graph.update(account)
            self._scorekeeper.observe(
                Moment(account, self._graph, changed, eventful=True, thought=account.now - since)
            )

    def _keeps_up(self, record: Json, result: OperationResult, calls: StepCalls, provider_read: bool) -> bool:
        """Takes another's step. False if what that did cannot be done so soon: leaving it out could hide harm."""
        if not hurried.has_what_is_deleted(self._account, calls):
            return False
        sooner = self.step(record, provider_read=provider_read).operation_result
        return sooner is not None and hurried.went_alike(calls, result, sooner)

    def _act(self, record: Json) -> tuple[OperationResult, StepCalls]:
        """The step's time passes first, so a call sees all that fell due before it."""
        account, started = self._account, self._account.now
        attempts: list[Attempt] = []
        try:
            action = actions.parse(record)
            internal = actions.internal_operation(action)
            waits = internal == actions.WAIT
            account.advance(
                seconds_to_wait(account, action.payload.get("seconds")) if waits else SECONDS_PER_STEP
            )
            if internal == actions.INITIALIZE:
                raise AwsError("EpisodeRunning", "An episode is running. Submit it before starting another.")
            if internal:
                result = actions.success(
                    "internal", internal, actions.waited(account, started) if waits else {}
                )
            else:
                result = actions.perform(account, action, attempts)
        except AwsError as error:
            if account.now == started:
                account.advance(SECONDS_PER_STEP)
            return actions.failure(record.get("service"), record.get("operation"), error), StepCalls(attempts)
        submitted = action.payload if internal == actions.SUBMIT else None
        return result, StepCalls(attempts, actions.reason_for(action, internal), submitted)

    def _after_the_end(self, record: Json) -> CloudObservation:
        error = AwsError("EpisodeDone", "The episode has ended. InitializeEnvironment starts another.")
        if (id := actions.task_to_start(record, otherwise="")) is not None:
            try:
                # By id only: an agent must not be able to name a file on the host.
                self._begin(known_task(id, self.options.seed, self.options.split) if id else self.task)
                self.observation = actions.initialized(self.observation)
                return self.observation
            except TaskError as unknown:
                error = AwsError("UnknownTask", str(unknown))
        return self._observe(actions.failure(record.get("service"), record.get("operation"), error), 0.0, {})

    @property
    def _ends_on_solve(self) -> bool:
        chosen = self.options.end_on_solve
        return self._scorekeeper.ends_episode and (self.options.view == "full" if chosen is None else chosen)

    def _is_solved(self, state: ScoreState) -> bool:
        """Where knowing when to stop is part of the work, it shows only at the end."""
        return state.solved and (self.done or self._scorekeeper.ends_episode)

    def _reward(self, before: ScoreState, provider_read: bool) -> tuple[float, dict[str, float]]:
        after = self._scorekeeper.state
        if self.options.reward_mode == "delta":
            return rewards.delta(before, after)
        if self.options.reward_mode == "final":
            return rewards.final(after, done=self.done)
        if provider_read and not self.done:  # or each would be paid as a step is
            return 0.0, {}
        steps_used = self._step_count / self._max_steps if self._max_steps else 0.0
        return rewards.shaped(before, after, steps_used, won=self.done and after.solved)

    def _observe(
        self, result: OperationResult | None, reward: float, terms: dict[str, float]
    ) -> CloudObservation:
        full, state = self.options.view == "full", self._scorekeeper.state
        fleets = (each.fleet for each in state.assessments if each.fleet)
        return assembled(
            CloudObservation,
            task_id=self.task.id,
            episode_id=self.episode_id,
            step_count=self._step_count,
            max_steps=self._max_steps,
            objective=self._objective,
            operation_result=result,
            reward=reward,
            done=self.done,
            solved=self._is_solved(state),
            reward_terms=terms if full else None,
            violations=list(state.violations) if full else None,
            current_pipeline_state=self._graph.as_observed() if full else None,
            fleet=next(fleets, None) if full else None,
        )

    @property
    def now(self) -> float:
        """The account's time, in epoch seconds."""
        return self._account.now

    def principal_of(self, access_key_id: str, *, even_expired: bool = False) -> str | None:
        """The `principal_arn` for a key that the account issued; None if it is inactive or has expired."""
        from cloudenv.aws.services import sts  # Services load on first use.

        with self._lock, self._account.clock.set_to(-inf if even_expired else self.now):
            principal = sts.principal_of(self._account, access_key_id)
        return principal.arn if principal else None

    def graph(self, discovered: bool = False) -> nx.MultiDiGraph[str]:
        """The account as a networkx graph, in either view: it is for the harness, not for the agent.

        It has the edges that the task requires, or with `discovered` every edge in the account.
        """
        with self._lock:
            return as_networkx(self._graph, discovered=discovered)

    def ledger(self) -> list[LedgerEntry]:
        """What has so far become of each business event of the task's `traffic`. It is not for the agent."""
        with self._lock:
            return [each.as_entry() for each in fates(self._account)]

    @property
    def inventory(self) -> Inventory:
        """Every resource, in either view. It is the same object until one of them changes."""
        with self._lock:
            return self._account.inventory

    def copy_of_account(self) -> Account:
        """For the harness to try things in, with no effect on the episode."""
        with self._lock:
            return self._account.fork()

    @property
    def standing(self) -> ScoreState:
        """The score as of the latest step, in either view. Unlike `grade`, it runs no rehearsal."""
        return self._scorekeeper.state

    def grade(self) -> Grade:
        """The grade if the episode ended now."""
        return self.grade_and_scorekeeper()[0]

    def grade_and_scorekeeper(self) -> tuple[Grade, Scorekeeper]:
        """For a report, which also shows what the grade rests on. The scorekeeper is not to be changed."""
        with self._lock:
            scorekeeper = self._final_score()
            return scorekeeper.grade(solved=self._is_solved(scorekeeper.state)), scorekeeper

    def _final_score(self) -> Scorekeeper:
        if self.done:
            return self._scorekeeper
        scorekeeper = self._scorekeeper.copy()
        scorekeeper.observe(Moment(self._account, self._graph, final=True))
        return self._at_the_better_pace(scorekeeper)

    def _at_the_better_pace(self, own: Scorekeeper) -> Scorekeeper:
        """Its own pace counts too, since an agent that sleeps on purpose cannot be told from one that thinks."""
        if self._hurried and self._conduct and own.state.score < CEILING:
            return self._conduct.better_of(own, self._hurried._final_score())
        return own

    def fork(self) -> Episode:
        """An independent copy, history included. It follows no `host_clock`."""
        twin = object.__new__(type(self))
        twin.__setstate__(self.__getstate__())
        return twin

    def __copy__(self) -> Episode:
        return self.fork()

    def __deepcopy__(self, memo: object) -> Episode:
        return self.fork()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            own = {
                "_account": self._account.fork(),
                "_graph": self._graph.copy(),
                "history": list(self.history),
                "host_clock": None,
                "_hurried": self._hurried and self._hurried.fork(),
            }
            return vars(self) | own | {"_scorekeeper": self._scorekeeper.copy(), "_lock": None, "_traces": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = lock_for(self)
        self.episode_id = secrets.token_hex(16)
        self.observation = self.observation.model_copy(update={"episode_id": self.episode_id})
        _by_id[self.episode_id] = self

    def save(self, path: str | Path, *, version: int = VERSION) -> None:
        """Writes the steps so far as a trace. `version=1` is for a reader that knows only that format."""
        with self.recording(path, version=version):
            pass

    @contextmanager
    def recording(self, path: str | Path, *, version: int = VERSION) -> Iterator[None]:
        """Writes the steps so far as a trace, and then each step as it is taken."""
        with self._lock:
            if len(self.history) < self._step_count + self.provider_reads:
                raise CloudEnvError("The episode keeps no history. Start recording before its first step.")
            trace = TraceWriter(path, self.task, self.options, version=version)
            trace.catch_up(self.history)
            self._traces.append(trace)
        try:
            yield
        finally:
            with self._lock, trace:
                self._traces.remove(trace)

    def close(self) -> None:
        """Ends play. The episode can still be graded and saved."""
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def reference_actions(task: str | Path | Task, seed: int = 0, split: Split = "train") -> list[Json]:
    """Actions that solve the task from its start. They name in advance the ids that they will be given."""
    loaded, _ = _prepare(task, _options(seed=seed, split=split))
    return [thaw(action) for action in reference_of(loaded, seed)]


def reference_takeover(task: str | Path | Task, options: Options) -> tuple[Takeover, Play[None]]:
    """The solution for an episode in which others have acted, and where to tell it what they did."""
    loaded, built = _prepare(task, options)
    at = Takeover(map(thaw, reference_of(loaded, options.seed)), new_account(built.state, options.seed).now)
    return at, built.take_over(options.seed, at)


def episode_with_id(episode_id: str) -> Episode | None:
    """The one in this process that an observation comes from. It is for the harness, not for the agent."""
    return _by_id.get(episode_id)


def prefetch(
    task: str | Path | Task,
    seeds: Iterable[int] = (0,),
    *,
    split: Split = "train",
    start_time: datetime | str | float | None = None,
    wait: bool = False,
) -> None:
    """Says which seeds come next, in order, so that another process builds them ahead of their episodes.

    It returns at once, or with `wait` when as many are built as may be. A task that cannot be built raises
    at its reset.
    """
    if start_time == "now":
        raise CloudEnvError('start_time: "now" is another time at each reset, so it cannot be built ahead.')
    order = order_for(task, _options(split=split, start_time=start_time))
    if not isinstance(seeds, Iterable) or isinstance(seeds, str | bytes):
        raise CloudEnvError(f"seeds: give a list or a range, not {seeds!r}.")
    listed = [
        each if type(each) is int and each >= 0 else _options(seed=each).seed
        for each in islice(seeds, MOST_SEEDS + 1)
    ]
    if len(listed) > MOST_SEEDS:
        raise CloudEnvError(f"seeds: give at most {MOST_SEEDS:,} at a time.")
    if listed:
        builders.announce(order, listed)
    if wait:
        builders.wait_until_idle()


def _options(**given: Any) -> Options:
    try:
        return Options(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise CloudEnvError(
            f"{problem['loc'][0]}: {problem['msg'].removeprefix('Value error, ')}, not {problem['input']!r}."
        ) from None


def _prepare(source: str | Path | Task, options: Options) -> tuple[Task, BuiltTask]:
    order = order_for(source, options)
    builders.claim(order)
    return order.build(None if isinstance(source, Task) else source)
