"""ASGI middleware that stops bad traffic before it reaches an episode."""

import json
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from hmac import compare_digest
from typing import Any

from openenv.core.env_server.types import WSErrorCode, WSIncomingMessage
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cloudenv.server import agent_tokens
from cloudenv.server.endpoint.asgi import body_within
from cloudenv.server.errors import error_frame, one_line
from cloudenv.server.settings import MAX_MESSAGE_BYTES

_FRAME: TypeAdapter[Any] = TypeAdapter(WSIncomingMessage)


@dataclass
class TokenGuard:
    """Lets through only /health and the requests that carry the token. An agent's goes to `agent_app`."""

    app: ASGIApp
    token: str
    agent_app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_open = scope["type"] == "lifespan" or scope["path"] == "/health"
        if is_open or compare_digest(offered := offered_token(Headers(scope=scope)), self.token.encode()):
            await self.app(scope, receive, send)
            return
        if offered.startswith(agent_tokens.PREFIX.encode()):
            await self.agent_app(scope, receive, send)
            return
        refusal = JSONResponse({"detail": "Send the server's token as `Authorization: Bearer TOKEN`."}, 401)
        refusal.headers.append("WWW-Authenticate", "Bearer")
        # A browser cannot send a bearer token, but this makes it ask for the token as a password.
        refusal.headers.append("WWW-Authenticate", 'Basic realm="cloudenv"')
        await refusal(scope, receive, send)


def offered_token(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode("latin-1")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).partition(b":")[2]
    return b""


@dataclass
class PatientSockets:
    """Turns off uvicorn's ping timeout, which would take the episode of a trainer that blocks for a minute.

    ASGI has no way to ask for that, so this reaches for the connection, and must be the first middleware.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            connection: Any = getattr(receive, "__self__", None)
            if hasattr(connection, "ping_timeout"):
                connection.ping_timeout = None
        await self.app(scope, receive, send)


@dataclass
class SizeGuard:
    """Refuses a body that is over the limit."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        try:
            body = await body_within(Request(scope, receive), MAX_MESSAGE_BYTES)
        except ClientDisconnect:
            return
        if body is None:
            detail = f"The request body is over the limit of {MAX_MESSAGE_BYTES // 2**20} MiB."
            await JSONResponse({"detail": detail}, 413)(scope, receive, send)
            return
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)


@dataclass
class FrameGuard:
    """Answers malformed WebSocket frames, on several of which OpenEnv would drop the episode."""

    app: ASGIApp
    frames: TypeAdapter[Any] = _FRAME

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            await self.app(scope, receive, send)
            return

        async def send_if_connected(message: Message) -> None:
            # OpenEnv would try to report the failure down the same socket. The next receive ends the session.
            with suppress(OSError):
                await send(message)

        async def next_good_frame() -> Message:
            while (message := await receive())["type"] == "websocket.receive":
                try:
                    return _checked(message, self.frames)
                except ValidationError as error:
                    problems = error.errors()
                    unknown = problems[0]["type"].startswith("union_tag")
                    code = WSErrorCode.UNKNOWN_TYPE if unknown else WSErrorCode.VALIDATION_ERROR
                    cause = f"Invalid message. {one_line(problems)}"
                except (ValueError, RecursionError) as error:
                    code, cause = WSErrorCode.INVALID_JSON, f"Invalid JSON: {error}"
                await send_if_connected({"type": "websocket.send", "text": error_frame(cause, code)})
            return message

        await self.app(scope, next_good_frame, send_if_connected)


def _checked(message: Message, frames: TypeAdapter[Any]) -> Message:
    """The message as text, and with its `kind`, so that no other middleware need parse it."""
    text: str = message.get("text") or (message.get("bytes") or b"").decode()
    frame = json.loads(text)
    frames.validate_python(frame)
    if isinstance(frame.get("data", {}).get("type"), list | dict):
        # OpenEnv hashes an action's `type`. No such field exists, so its value does not matter.
        frame["data"]["type"] = None
        text = json.dumps(frame)
    return {"type": "websocket.receive", "text": text, "kind": frame["type"]}
