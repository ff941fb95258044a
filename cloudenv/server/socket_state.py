"""Answers `state` on /ws. OpenEnv would read it on the event loop, where an incident's grade stops every client."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cloudenv.models import CloudState
from cloudenv.server.errors import error_frame

# A connection is one task. Its environment sets this once it may have an episode.
state_reader: ContextVar[Callable[[], Awaitable[CloudState]] | None] = ContextVar(
    "state_reader", default=None
)


@dataclass
class StateOffTheLoop:
    """Middleware for the frames that FrameGuard has passed."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def next_other_frame() -> Message:
            while (message := await receive()).get("kind") == "state" and (read := state_reader.get()):
                try:
                    text = f'{{"type":"state","data":{(await read()).model_dump_json()}}}'
                except Exception as error:  # as OpenEnv does, so that the episode is kept
                    text = error_frame(str(error))
                await send({"type": "websocket.send", "text": text})
            return message

        await self.app(scope, next_other_frame if scope["type"] == "websocket" else receive, send)
