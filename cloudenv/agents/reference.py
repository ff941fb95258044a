"""The reference agent. It solves the task from wherever the episode stands."""

from collections import deque
from pathlib import Path

from cloudenv.agents.protocol import SUBMIT
from cloudenv.aws.catalog import squash
from cloudenv.episode import Episode, episode_with_id, reference_actions, reference_takeover
from cloudenv.goals.canonical import CanonicalAction
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.models import CloudObservation, Json, OperationResult, Options
from cloudenv.tasks.schema import Task


class ReferenceAgent:
    """Plays `reference_actions` for as long as every step is its own. After that it looks before it acts.

    It reads the others' steps in the episode's history. Where that is in another process, tell it with `hear`.
    """

    def __init__(self, task: str | Path | Task, options: Options | None = None) -> None:
        self._task, self._options = task, options or Options()
        self._script = deque(reference_actions(task, self._options.seed, self._options.split))
        self._played: list[tuple[Json, OperationResult | None]] = []  # every step so far, until it takes over
        self._is_on_script = self._options.start_time is None
        self._takeover: Takeover | None = None
        self._play: Play[None] | None = None
        self._step_count = 0
        self._offered: Json | None = None  # its latest action, until that is seen to be played
        self._result: OperationResult | None = None  # of its latest action

    def hear(self, action: Json, observation: CloudObservation) -> None:
        """Takes in a step, whoever took it."""
        if observation.step_count <= self._step_count:
            return
        self._catch_up(observation.step_count - 1)
        self._step_count, result = observation.step_count, observation.operation_result
        is_own = self._offered is not None and CanonicalAction.of(action) == CanonicalAction.of(self._offered)
        if is_own:
            self._offered, self._result = None, result
        self._is_on_script &= is_own
        if not self._takeover:
            self._played.append((action, result))
        elif not is_own:
            self._takeover.hear(action, result)

    def act(self, observation: CloudObservation) -> Json:
        self._read_the_history(observation)
        if self._offered and _answers(observation, self._offered):
            self.hear(self._offered, observation)
        if self._offered and observation.step_count > self._step_count + 1:
            # Its own step was presumably among those that it was not shown.
            self._played.append((self._offered, None))
            self._offered = self._result = None
        self._catch_up(observation.step_count)
        if not self._is_on_script and not self._play:
            self._take_over()
        self._offered = self._offered or self._next()
        return self._offered

    def _read_the_history(self, observation: CloudObservation) -> None:
        episode = episode_with_id(observation.episode_id)
        steps = episode.history[self._step_count :] if episode else []
        # Callers may choose ids, so another episode could have the same one.
        if any(step.observation.operation_result == observation.operation_result for step in steps):
            for step in steps:
                self.hear(*step)
                self._is_on_script &= not (step.thought or step.provider_read)

    def _catch_up(self, step_count: int) -> None:
        """Counts the steps that it was never told of."""
        if step_count > self._step_count:
            self._step_count, self._is_on_script = step_count, False
            if self._takeover:
                self._takeover.forget_looks()

    def _take_over(self) -> None:
        self._takeover, self._play = reference_takeover(self._task, self._options)
        for action, result in self._played:
            self._takeover.hear(action, result)
        self._offered = next(self._play, None)

    def _next(self) -> Json:
        if not self._play:
            return self._script.popleft() if self._script else dict(SUBMIT)
        try:
            return self._play.send(self._result)
        except StopIteration:
            return dict(SUBMIT)


def _answers(observation: CloudObservation, action: Json) -> bool:
    """Whether the observation is the action's result. A shorthand's result has the name of the shorthand."""
    result, asked = observation.operation_result, action.get("operation") or action.get("action_type")
    return result is not None and squash(result.operation or "") == squash(asked or "")


def remaining_actions(episode: Episode) -> list[Json]:
    """What the reference agent would do from here. The episode is left as it is."""
    agent, actions = ReferenceAgent(episode.task, episode.options), []
    with episode.fork() as twin:
        while not twin.done:
            actions.append(agent.act(twin.observation))
            twin.step(actions[-1])
    return actions
