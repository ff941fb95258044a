"""The server's endpoint, which all its episodes share: the access key says which is meant."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter, Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cloudenv.aws import wire
from cloudenv.aws.wire import Envelope, HttpRequest
from cloudenv.episode import Episode
from cloudenv.server.endpoint.asgi import exchange, to_asgi
from cloudenv.server.endpoint.gateway import Gateway
from cloudenv.server.endpoint.keys import unknown_key
from cloudenv.server.errors import UnknownEpisode
from cloudenv.server.sessions import Hosted, Sessions

# The ticket selects the episode for the few calls that SDKs never sign, such as Cognito's SignUp.
_PREFIX = re.compile(r"/aws(?:/(?P<ticket>[0-9a-f]{32}))?(?=/|$)")
# Keeps keys apart from the episodes' ids, which clients may choose and which open other routes.
_KIND = "\0aws "

router = APIRouter(tags=["Episodes"])


@router.get("/credentials")
async def credentials(request: Request, response: Response, episode_id: str) -> dict[str, str]:
    """The environment variables that point an AWS SDK or CLI at an episode."""
    sessions: Sessions = request.app.state.sessions
    response.headers["Cache-Control"] = "no-store"
    return await variables_of(sessions, sessions.find(episode_id), request)


async def variables_of(sessions: Sessions, hosted: Hosted, request: Request) -> dict[str, str]:
    register = partial(sessions.add_secret, hosted, _KIND)

    def variables(episode: Episode) -> dict[str, str]:
        if hosted.gateway is None:
            url = f"{request.base_url}aws/{register(lambda: secrets.token_hex(16))}"
            hosted.gateway = Gateway(episode, url, register)
        return hosted.gateway.variables

    return await sessions.call(hosted, variables)


@dataclass
class SharedEndpoint:
    """Middleware that takes the requests under /aws, whose access key stands in for the server's token."""

    app: ASGIApp
    sessions: Sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (prefix := _PREFIX.match(scope["path"])):
            await exchange(scope, receive, send, partial(self._answer, scope, prefix["ticket"]), prefix[0])
        else:
            await self.app(scope, receive, send)

    async def _answer(
        self, scope: Scope, ticket: str | None, request: HttpRequest, envelope: Envelope
    ) -> Response:
        name = _KIND + (envelope.access_key or ticket or "")
        with suppress(UnknownEpisode):
            hosted = self.sessions.find(name)
            if gateway := hosted.gateway:
                answer = await self.sessions.call(hosted, lambda _: gateway.answer(request, envelope))
                return to_asgi(answer, request.method)

        async def body() -> Message:
            return {"type": "http.request", "body": request.body}

        if forwarded := await self.sessions.peers.forward(Request(scope, body), name):
            return forwarded
        error = unknown_key()
        return to_asgi(wire.error_response(envelope, error.code, error.message), request.method)
