"""cloudenv as an OpenEnv Environment. OpenEnv makes one per /ws connection, and one per task query."""

from importlib.metadata import PackageNotFoundError, version
from typing import Any

from openenv.core.env_server import Environment
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import ConfigDict, Field, ValidationError

import cloudenv
from cloudenv.errors import CloudEnvError, TaskError
from cloudenv.models import CloudAction, CloudObservation, CloudState, Json, assembled
from cloudenv.server import building, play
from cloudenv.server.errors import one_line
from cloudenv.server.sessions import Hosted, Sessions
from cloudenv.server.socket_state import state_reader
from cloudenv.server.splits import SPLITS, split_tasks

NAME = "cloudenv"


class UncheckedAction(CloudAction):
    """Publishes CloudAction's schema but lets any object through: a mistake must cost the agent a step."""

    model_config = ConfigDict(json_schema_extra=CloudAction.model_json_schema())

    @classmethod
    def model_validate(cls, obj: Any, **_: Any) -> Any:
        return obj


class _Observation(CloudObservation):
    metadata: Json = Field(exclude=True)  # OpenEnv sends it beside the observation, as it does the reward.


def _as_sent(observation: CloudObservation, **metadata: Any) -> _Observation:
    if observation.solved and observation.withheld:
        return assembled(
            _Observation, **vars(observation) | {"solved": False}, metadata=metadata | {"solved": True}
        )
    return assembled(_Observation, **vars(observation), metadata=metadata)


def _as_reset(arguments: Json) -> play.Reset:
    try:
        return play.Reset.model_validate(arguments)
    except ValidationError as error:
        raise CloudEnvError(f"Bad reset. {one_line(error.errors())}") from None


class CloudEnvironment(Environment):  # type: ignore[misc]
    SUPPORTS_CONCURRENT_SESSIONS = True
    # The work is done in the sessions' executors, so a connection needs no thread of its own.
    REQUIRES_SINGLE_THREAD_EXECUTOR = True

    def __init__(self, sessions: Sessions) -> None:
        super().__init__()
        self._sessions = sessions
        self._hosted: Hosted | None = None

    def reset(self, /, **arguments: Any) -> CloudObservation:
        return self._reset(_as_reset(arguments))

    def _reset(self, request: play.Reset) -> CloudObservation:
        self._hosted = play.reset(self._sessions, request, replacing=self._hosted)
        return _as_sent(self._hosted.episode.observation, **self._hosted.for_the_harness)

    def step(self, action: Json) -> CloudObservation:
        hosted, observation = play.step(self._sessions, self._hosted, action)
        if hosted is not self._hosted:
            self.close()
            self._hosted = hosted
        return _as_sent(observation)

    async def reset_async(self, /, **arguments: Any) -> CloudObservation:
        state_reader.set(self._state_async)
        request = _as_reset(arguments)
        await building.before_reset(self._sessions, request, self._hosted)
        return await self._sessions.executors.reset(self._reset, request)

    async def step_async(self, action: Json) -> CloudObservation:
        await building.before_step(self._sessions, self._hosted, action)
        state_reader.set(self._state_async)
        return await self._sessions.executors.call(self.step, action)

    async def _state_async(self) -> CloudState:
        return await self._sessions.call(self._hosted, play.state) if self._hosted else CloudState()

    @property
    def state(self) -> CloudState:
        if self._hosted is None:
            return CloudState()
        with self._sessions.using(self._hosted) as episode:
            return play.state(episode)

    def close(self) -> None:
        if self._hosted:
            self._sessions.free(self._hosted)

    def get_metadata(self) -> EnvironmentMetadata:
        try:
            installed = version(NAME)
        except PackageNotFoundError:
            installed = None
        return EnvironmentMetadata(name=NAME, description=cloudenv.__doc__ or NAME, version=installed)

    def list_splits(self) -> list[str]:
        return list(SPLITS)

    def list_tasks(self, split: str) -> list[Json]:
        return split_tasks(split)

    def num_tasks(self, split: str) -> int:
        return len(split_tasks(split))

    def get_task(self, split: str, index: int) -> Json:
        if not 0 <= index < self.num_tasks(split):
            raise TaskError(f"The {split} split has {self.num_tasks(split)} tasks, numbered from 0.")
        return split_tasks(split)[index]

    def get_task_range(self, split: str, start: int | None = None, stop: int | None = None) -> list[Json]:
        return split_tasks(split)[start:stop]
