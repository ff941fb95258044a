"""Lets a client say which seeds come next, over HTTP or /ws."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from openenv.core.env_server.types import WSErrorCode
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cloudenv.episode import prefetch
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json, Split
from cloudenv.server.errors import error_frame, one_line
from cloudenv.server.routes import OpenSessions
from cloudenv.server.sessions import Sessions
from cloudenv.tasks.catalog import known_source
from cloudenv.tasks.upcoming import MOST_SEEDS

router = APIRouter(tags=["Episodes"])


class Prefetch(BaseModel):
    """The resets to come, in their order."""

    model_config = ConfigDict(extra="forbid")

    task_id: str = Field(max_length=255, description="An id; never a path")
    seeds: list[Annotated[int, Field(ge=0)]] = Field(max_length=MOST_SEEDS, fail_fast=True)
    split: Split | None = None
    start_time: str | float | None = None

    def announce(self) -> None:
        source = known_source(self.task_id)
        prefetch(source, self.seeds, split=self.split or "train", start_time=self.start_time)


class Prefetching(BaseModel):
    seeds: int = Field(description="How many were noted")


@router.post("/prefetch")
async def announce(sessions: OpenSessions, body: Prefetch) -> Prefetching:
    """Have tasks built ahead of their resets. It answers at once."""
    body.announce()
    await sessions.peers.tell_all(body.model_dump_json())  # A reset may land on any worker.
    return Prefetching(seeds=len(body.seeds))


def hear(told: str) -> None:
    """Takes a prefetch that another worker has passed on."""
    Prefetch.model_validate_json(told).announce()


@dataclass
class PrefetchFrames:
    """Answers the `prefetch` message, which OpenEnv does not have."""

    app: ASGIApp
    sessions: Sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def next_other_frame() -> Message:
            while frame := _as_prefetch(message := await receive()):
                reply = await self._answer(frame)
                with suppress(OSError):  # The next receive ends the session.
                    await send({"type": "websocket.send", "text": reply})
            return message

        await self.app(scope, next_other_frame if scope["type"] == "websocket" else receive, send)

    async def _answer(self, frame: Json) -> str:
        try:
            noted = await announce(self.sessions, Prefetch.model_validate(frame.get("data")))
            return json.dumps({"type": "prefetch", "data": noted.model_dump()})
        except ValidationError as error:
            return error_frame(f"Bad prefetch. {one_line(error.errors())}", WSErrorCode.VALIDATION_ERROR)
        except CloudEnvError as error:
            return error_frame(str(error))


def _as_prefetch(message: Message) -> Json | None:
    text = message.get("text") or (message.get("bytes") or b"").decode(errors="replace")
    if '"prefetch"' in text:  # so that a step is not parsed once more
        with suppress(ValueError, RecursionError):
            if isinstance(frame := json.loads(text), dict) and frame.get("type") == "prefetch":
                return frame
    return None
