"""cloudenv as a Gymnasium environment. Observations and actions are JSON text."""

import json
import string
from copy import deepcopy
from typing import Any

from cloudenv.agents.llm.replies import find_action
from cloudenv.episode import Episode, prefetch
from cloudenv.errors import CloudEnvError
from cloudenv.integrations.extras import needs_extra
from cloudenv.models import CloudObservation, Json, RewardMode
from cloudenv.tasks.catalog import is_incident

with needs_extra("gymnasium"):
    import gymnasium
    from gymnasium.spaces import Text

_MAX_OBSERVATION = 2**28
# Only what the space samples and contains: `step` itself takes any action that an episode takes.
_MAX_ACTION = 2**16


class CloudGymEnv(gymnasium.Env[str, str | Json]):
    """Takes the options of Episode. Rewards add up to the score: by default `delta`, or `final` in an incident."""

    def __init__(
        self,
        task: str = "easy-task-1",
        reward_mode: RewardMode | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if render_mode is not None:
            raise CloudEnvError(
                f"render_mode: it must be None, not {render_mode!r}. `cloudenv report` draws an episode."
            )
        self.observation_space = Text(_MAX_OBSERVATION, charset=string.printable)
        self.action_space = Text(_MAX_ACTION, charset=string.printable)
        self._options: dict[str, Any] = {"task": task, "reward_mode": reward_mode, **options}
        self.episode: Episode | None = None

    def reset(self, *, seed: int | None = None, options: Json | None = None) -> tuple[str, Json]:
        """`seed` is the episode's; without one, the next is drawn. `options` may name another task."""
        super().reset(seed=seed)
        if is_drawn := seed is None:
            seed = int(self.np_random.integers(2**31))
        given = {"seed": seed, **self._options, **(options or {})}
        if given["reward_mode"] is None and not is_incident(given["task"]):
            given["reward_mode"] = "delta"
        episode = Episode(**given)
        if is_drawn and given["seed"] == seed and given.get("start_time") != "now":
            upcoming = int(deepcopy(self.np_random).integers(2**31))
            prefetch(
                given["task"], [upcoming], split=episode.options.split, start_time=given.get("start_time")
            )
        self.close()
        self.episode = episode
        return _as_text(episode.observation), {"task_id": episode.task.id, "seed": episode.options.seed}

    def step(self, action: str | Json) -> tuple[str, float, bool, bool, Json]:
        if self.episode is None:
            raise CloudEnvError("Call reset before step.")
        # Text that holds no action costs a step, like any other mistake.
        observation = self.episode.step((find_action(action) or {}) if isinstance(action, str) else action)
        truncated = _ran_out_of_steps(observation)
        info = self.episode.grade().model_dump() if observation.done else {"solved": observation.solved}
        return _as_text(observation), observation.reward, observation.done and not truncated, truncated, info

    def render(self) -> None:
        """Gymnasium asks for nothing when `render_mode` is None."""

    def close(self) -> None:
        if self.episode is not None:
            self.episode.close()
            self.episode = None


def _as_text(observation: CloudObservation) -> str:
    """Without the episode's id, which would make two runs of one seed differ."""
    return json.dumps(
        observation.model_dump(exclude={"episode_id", *observation.withheld}), separators=(",", ":")
    )


def _ran_out_of_steps(observation: CloudObservation) -> bool:
    result = observation.operation_result
    submitted = result is not None and result.status == "success" and result.operation == "Submit"
    return observation.step_count == observation.max_steps and not (observation.solved or submitted)


gymnasium.register("CloudEnv-v0", entry_point=f"{__name__}:CloudGymEnv")
