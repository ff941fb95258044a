"""Between ASGI and the wire's own messages."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qs

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from cloudenv.aws import wire
from cloudenv.aws.wire import Envelope, HttpRequest, HttpResponse
from cloudenv.aws.wire.http import MAX_BODY_BYTES, OVER_THE_LIMIT

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_ORIGIN = re.compile(r"^http://[^/]*")  # which a request to a proxy begins with
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


async def exchange(
    scope: Scope,
    receive: Receive,
    send: Send,
    answer: Callable[[HttpRequest, Envelope], Awaitable[Response]],
    prefix: str = "",
) -> None:
    """Reads one request to the endpoint at `prefix`, and sends what `answer` makes of it."""
    with suppress(ClientDisconnect):
        request = _head(scope, prefix)
        envelope = wire.envelope_of(request)
        body = await body_within(Request(scope, receive), MAX_BODY_BYTES)
        if body is None:
            refusal = wire.error_response(envelope, "RequestEntityTooLarge", OVER_THE_LIMIT)
            response = to_asgi(refusal, request.method)
            if "expect" in request.headers:  # The body will never come, so nothing can follow it.
                response.headers["connection"] = "close"
        else:
            response = await answer(replace(request, body=body), envelope)
        await response(scope, receive, send)


def _head(scope: Scope, prefix: str) -> HttpRequest:
    headers: dict[str, list[str]] = {}
    for name, value in scope["headers"]:
        headers.setdefault(name.decode("latin-1"), []).append(value.decode(errors="replace"))
    return HttpRequest(
        scope["method"],
        _ORIGIN.sub("", scope["raw_path"].decode(errors="replace")).removeprefix(prefix) or "/",
        parse_qs(scope["query_string"].decode(errors="replace"), keep_blank_values=True),
        {name: ",".join(values) for name, values in headers.items()},
    )


async def body_within(request: Request, limit: int) -> bytes | None:
    """None if it is over the limit: unread if it declares its length, and otherwise on passing it."""
    if int(request.headers.get("content-length", 0)) > limit:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            return None
    return bytes(body)


def to_asgi(answer: HttpResponse, method: str) -> Response:
    """An agent chooses some headers, such as an object's metadata, so none is trusted to be well formed."""
    body = b"" if method == "HEAD" or answer.status in (204, 304) else answer.body
    headers = dict(answer.headers)
    if method != "HEAD" or "content-length" not in headers:
        headers["content-length"] = str(len(body))
    response = Response(body, answer.status)
    response.raw_headers = [
        (name.encode(), _CONTROL.sub(" ", value).strip().encode())
        for name, value in headers.items()
        if _HEADER_NAME.fullmatch(name)
    ]
    return response
