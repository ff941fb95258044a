"""The typed OpenEnv client."""

import os
from collections.abc import Iterable
from typing import Any

from openenv.core.client_types import StepResult
from openenv.core.env_client import EnvClient
from websockets.exceptions import ConnectionClosed

from cloudenv.models import CloudAction, CloudObservation, CloudState, Grade, Json


class CloudEnv(EnvClient):  # type: ignore[misc]
    """One episode at a time, over /ws. Await its methods, or call `.sync()` first.

    `token` is the server's bearer token, CLOUDENV_TOKEN unless given. A request that the server
    refuses raises RuntimeError, as with any OpenEnv client, and a lost connection ConnectionError.
    """

    def __init__(self, base_url: str | None = None, *, token: str | None = None, **options: Any) -> None:
        if token := token or os.environ.get("CLOUDENV_TOKEN"):
            options["headers"] = {"Authorization": f"Bearer {token}", **(options.get("headers") or {})}
        super().__init__(base_url, **options)

    def grade(self) -> Any:
        """The current episode's Grade, at any time. Awaited or not, like `state`."""
        return self._dispatch(self._grade_async)

    async def _grade_async(self) -> Grade:
        state: CloudState = await self._state_async()
        if state.grade is None:
            raise RuntimeError("There is no episode to grade. Reset first.")
        return state.grade

    def prefetch(self, task_id: str, seeds: Iterable[int] = (0,), **options: Any) -> Any:
        """Says which seeds come next, with their `split` and `start_time`. Awaited or not, like `state`."""
        request = {"task_id": task_id, "seeds": list(seeds), **options}
        return self._dispatch(lambda: self._prefetch_async(request))

    async def _prefetch_async(self, request: Json) -> None:
        await self._send_and_receive({"type": "prefetch", "data": request})

    def _step_payload(self, action: CloudAction | Json) -> Json:
        if isinstance(action, CloudAction):
            return action.model_dump(mode="json", exclude_defaults=True)
        return action

    def _parse_result(self, payload: Json) -> StepResult:
        outcome = {"reward": payload["reward"], "done": payload["done"]}
        observation = payload["observation"] | outcome | payload.get("metadata", {})
        return StepResult(CloudObservation.model_validate(observation), **outcome)

    def _parse_state(self, payload: Json) -> CloudState:
        return CloudState.model_validate(payload)

    async def _send(self, message: Json) -> None:
        # OpenEnv would reconnect in silence, to a session that has no episode.
        if self._ws is not None and self._ws.close_code is not None and message["type"] != "reset":
            raise self._lost()
        await super()._send(message)

    async def _receive(self) -> Any:
        try:
            return await super()._receive()
        except ConnectionClosed as error:
            raise self._lost() from error

    def _lost(self) -> ConnectionError:
        return ConnectionError(
            f"The connection to {self.base_url} closed, and its episode is lost. The server stopped, "
            "its worker died, or a message was too large. Reset to start another."
        )
