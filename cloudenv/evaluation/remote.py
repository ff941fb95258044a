"""An episode on a server, played through the typed client."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cloudenv.client import CloudEnv
from cloudenv.errors import CloudEnvError
from cloudenv.models import CloudObservation, Grade, Json, Options


class RemoteSession:
    def __init__(self, client: Any, task_id: str, options: Options) -> None:
        self._client = client
        reset = client.reset(task_id=task_id, **options.model_dump(exclude_none=True))
        self.observation: CloudObservation = reset.observation

    def step(self, action: Json) -> CloudObservation:
        observation: CloudObservation = self._client.step(action).observation
        self.observation = observation
        return observation

    def grade(self) -> Grade:
        grade: Grade = self._client.grade()
        return grade


@contextmanager
def remote_session(url: str, task_id: str, options: Options) -> Iterator[RemoteSession]:
    try:
        with CloudEnv(url).sync() as client:
            yield RemoteSession(client, task_id, options)
    except (ConnectionError, TimeoutError, RuntimeError) as error:
        raise CloudEnvError(f"Cannot play {task_id} on {url}: {str(error) or 'no reply in time'}") from error
