"""The answer to a request that is turned down."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from cloudenv.errors import CloudEnvError
from cloudenv.server.errors import STATUSES, AtCapacity, UnknownEpisode, one_line
from cloudenv.server.sessions import Sessions


async def refuse(request: Request, error: CloudEnvError) -> Response:
    sessions: Sessions = request.app.state.sessions
    if isinstance(error, UnknownEpisode) and (answer := await sessions.peers.forward(request, error.name)):
        return answer
    headers = {"Retry-After": "1"} if isinstance(error, AtCapacity) else None
    return JSONResponse({"detail": str(error)}, STATUSES.get(type(error), 400), headers)


async def refuse_invalid(request: Request, error: RequestValidationError) -> Response:
    unparsed = isinstance(error.body, bytes)
    cause = "Send the body with `Content-Type: application/json`." if unparsed else one_line(error.errors())
    return JSONResponse({"detail": cause}, 422)
