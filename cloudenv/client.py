"""The typed OpenEnv client."""

import asyncio
import os
from collections.abc import Iterable
from typing import Any

from openenv.core.client_types import StepResult
from openenv.core.env_client import EnvClient
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from cloudenv.models import CloudAction, CloudObservation, CloudState, Grade, Json


class CloudEnv(EnvClient):  # type: ignore[misc]
    """One episode at a time, over /ws. Await its methods, or call `.sync()` first.

    `token` is the server's bearer token or an agent's, CLOUDENV_TOKEN unless given. A request that the
    server refuses raises RuntimeError, as with any OpenEnv client, one that it is slow to answer
    TimeoutError, and a lost connection ConnectionError. So does a lost episode, until the next `reset`.
    """

    def __init__(self, base_url: str | None = None, *, token: str | None = None, **options: Any) -> None:
        if token := token or os.environ.get("CLOUDENV_TOKEN"):
            options["headers"] = {"Authorization": f"Bearer {token}", **(options.get("headers") or {})}
        # A pong goes unread while a trainer blocks this event loop. A dead server shows as a late reply.
        options.setdefault("websocket_ping_timeout_s", None)
        super().__init__(base_url, **options)
        self._holder: Any = None  # the connection that the episode lives and dies with
        self._why_dropped = ""

    def grade(self) -> Any:
        """The current episode's Grade, at any time. Awaited or not, like `state`."""
        return self._dispatch(self._grade_async)

    def observe(self) -> Any:
        """For an agent's token, which cannot reset: the latest result again, at no cost. Awaited or not."""
        return self._dispatch(self._observe_async)

    async def _grade_async(self) -> Grade:
        state: CloudState = await self._state_async()
        if state.grade is None:
            raise RuntimeError("There is no episode to grade. Reset first.")
        return state.grade

    async def _observe_async(self) -> StepResult:
        return self._parse_result((await self._send_and_receive({"type": "observe"}))["data"])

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
        outcome, metadata = {"reward": payload["reward"], "done": payload["done"]}, payload.get("metadata")
        observation = payload["observation"] | outcome | (metadata or {})
        return StepResult(CloudObservation.model_validate(observation), **outcome, metadata=metadata)

    def _parse_state(self, payload: Json) -> CloudState:
        return CloudState.model_validate(payload)

    async def _send_and_receive(self, message: Json) -> Json:
        # OpenEnv would reconnect in silence, to a session that has no episode.
        if message["type"] in ("step", "state") and (cause := self._why_lost()):
            raise ConnectionError(self._told(cause))
        try:
            reply: Json = await super()._send_and_receive(message)
        except ConnectionClosed as error:
            raise ConnectionError(self._told(_why_closed(error))) from error
        except TimeoutError:
            cause = f"A `{message['type']}` got no reply in {self._message_timeout:g} s (`message_timeout_s`)"
            raise TimeoutError(self._told(self._drop(cause))) from None
        except asyncio.CancelledError:
            self._drop(f"A `{message['type']}` was cancelled before its reply came")
            raise
        # An agent is told no id. Its episode is held by the harness, and outlives the agent's connections.
        if reply["type"] == "observation" and reply["data"]["observation"].get("episode_id"):
            self._holder, self._why_dropped = self._ws, ""
        return reply

    async def _disconnect_async(self) -> None:
        self._holder, self._why_dropped = None, ""
        await super()._disconnect_async()

    def _drop(self, cause: str) -> str:
        """Closes the connection, so that a late reply is not taken for the answer to the next request."""
        socket, self._ws = getattr(self, "_ws", None), None
        if socket is not None:
            self._schedule_socket_close(socket)
        self._why_dropped = self._why_dropped or cause
        return cause

    def _why_lost(self) -> str | None:
        if self._holder is None:
            return None
        if self._why_dropped:
            return self._why_dropped
        if self._holder.loop is not asyncio.get_running_loop():
            return "The client was used on another event loop, such as that of a second `asyncio.run`"
        if self._holder.close_code is not None:
            return _why_closed(self._holder.protocol.close_exc)
        return None if self._holder is self._ws else "The client connected again"

    def _told(self, cause: str) -> str:
        if self._holder is None:
            return f"{cause}, so the connection to {self.base_url} is closed. The server may have acted."
        return f"{cause}. The connection to {self.base_url} is closed, and its episode is lost. Reset to start another."


def _why_closed(error: ConnectionClosed) -> str:
    frames = [frame for frame in (error.rcvd, error.sent) if frame]
    if any("ping timeout" in frame.reason for frame in frames):
        return (
            "A keepalive ping timed out, as happens when a trainer blocks its event loop (use `.sync()`, "
            "or raise the ping timeout of the server or proxy)"
        )
    if any(frame.code == CloseCode.MESSAGE_TOO_BIG for frame in frames):
        return "A message was too large"
    if any(frame.code in (CloseCode.GOING_AWAY, CloseCode.SERVICE_RESTART) for frame in frames):
        return "The server stopped"
    # No word came, or it was lost when the socket was reset.
    return "The server stopped, its worker died, a message was too large, or a proxy or the network cut in"
