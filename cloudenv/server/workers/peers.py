"""What one worker knows of the others: how full they are, and how to reach their episodes."""

import asyncio
import logging
import marshal
from collections.abc import AsyncIterator, Awaitable, Callable, Container, MutableSequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Scope

_SCOPE_KEYS = ("type", "http_version", "method", "scheme", "path", "raw_path", "query_string", "headers")
_FORWARDED = "cloudenv.forwarded"


class AppAnswer(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes

    def as_response(self) -> Response:
        response = Response(self.body, self.status)
        response.raw_headers = self.headers
        return response


@dataclass(frozen=True)
class Peers:
    """The default is a worker that is alone."""

    index: int = 0
    # Each worker's count of running episodes, in shared memory. A worker writes only its own.
    running: MutableSequence[int] = field(default_factory=lambda: [0])
    # Holds one Unix socket per worker, and is closed to other users.
    folder: Path = Path()

    def mint(self, random_name: Callable[[], str]) -> str:
        """A name, such as an episode id or an access key, from which any worker can tell that it is ours."""
        while self._owner(name := random_name()) != self.index:
            pass
        return name

    async def forward(self, request: Request, name: str) -> Response | None:
        """The answer of the other worker that holds `name`, or None if none does."""
        if _FORWARDED in request.scope:
            return None
        owner = self._owner(name)
        # A name that a client chose says nothing of its worker, so the rest are asked after the owner.
        for worker in sorted(set(range(len(self.running))) - {self.index}, key=lambda other: other != owner):
            scope = {key: request.scope[key] for key in (*_SCOPE_KEYS, "client", "server")}
            if answer := await self._ask(worker, (name, scope, await request.body()), request):
                return answer.as_response()
        return None

    async def tell_all(self, news: str) -> None:
        others = set(range(len(self.running))) - {self.index}
        await asyncio.gather(*(self._ask(worker, (None, None, news)) for worker in others))

    @asynccontextmanager
    async def answering(
        self, app: ASGIApp, held: Container[str], hear: Callable[[str], None]
    ) -> AsyncIterator[None]:
        """Serves the requests that other workers forward for the names in `held`, and hears what they tell all."""

        async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with closing(writer), suppress(OSError, EOFError):
                size = int.from_bytes(await reader.readexactly(8))
                name, scope, body = marshal.loads(await reader.readexactly(size))
                if name is None:
                    hear(body)
                elif name in held:
                    answered = await run_request(app, {**scope, _FORWARDED: True}, body, reader.read)
                    writer.write(marshal.dumps(tuple(answered)))

        if len(self.running) == 1:
            yield
            return
        with closing(await asyncio.start_unix_server(answer, self._socket(self.index), backlog=4096)):
            yield

    async def _ask(self, worker: int, question: Any, request: Request | None = None) -> AppAnswer | None:
        async def say_if_the_client_goes() -> None:
            if request is not None and (await request.receive())["type"] == "http.disconnect":
                with suppress(OSError, RuntimeError):
                    writer.write_eof()

        try:
            reader, writer = await asyncio.open_unix_connection(self._socket(worker))
            with closing(writer):
                asked = marshal.dumps(question)
                writer.write(len(asked).to_bytes(8) + asked)
                watcher = asyncio.create_task(say_if_the_client_goes())
                try:
                    return AppAnswer(*marshal.loads(await reader.read()))
                finally:
                    watcher.cancel()
        except (OSError, EOFError):
            # It does not hold the name, or it died, and its episodes with it.
            return None

    def _owner(self, name: str) -> int:
        return crc32(name.encode(errors="replace")) % len(self.running)

    def _socket(self, worker: int) -> str:
        return str(self.folder / str(worker))


async def run_request(
    app: ASGIApp, scope: Scope, body: bytes, until_gone: Callable[[], Awaitable[object]] = asyncio.Future
) -> AppAnswer:
    """Gives a request straight to an app. `until_gone` returns if the client goes away."""
    unread: list[Message] = [{"type": "http.request", "body": body}]
    sent: list[Message] = []

    async def receive() -> Message:
        if unread:
            return unread.pop()
        await until_gone()
        return {"type": "http.disconnect"}

    async def send(message: Message) -> None:
        sent.append(message)

    try:
        await app(scope, receive, send)
    except Exception:
        logging.getLogger("uvicorn.error").exception("Exception in ASGI application")
        return AppAnswer(500, [], b"Internal Server Error")
    start, *chunks = sent
    content = b"".join(chunk.get("body", b"") for chunk in chunks)
    return AppAnswer(start["status"], list(start.get("headers", [])), content)
