"""/ws for an agent. Each message becomes a request to its routes, which reach an episode on any worker."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from openenv.core.env_server import types
from pydantic import Field, TypeAdapter
from starlette.websockets import WebSocket, WebSocketDisconnect

from cloudenv.models import Json
from cloudenv.server.errors import error_frame
from cloudenv.server.workers.peers import AppAnswer, run_request


class _Observe(types.BaseMessage):  # type: ignore[misc]
    type: Literal["observe"]


FRAMES: TypeAdapter[Any] = TypeAdapter(
    Annotated[
        _Observe | types.WSStepMessage | types.WSCloseMessage | types.WSResetMessage | types.WSStateMessage,
        Field(discriminator="type"),
    ]
)


async def converse(socket: WebSocket) -> None:
    first = await _ask(socket, "GET", "/observation")
    if first.status != 200:
        await socket.send_denial_response(first.as_response())
        return
    await socket.accept()
    with suppress(WebSocketDisconnect):
        while (frame := await socket.receive_json())["type"] != "close":
            await socket.send_text(await _reply_to(socket, frame))
        await socket.close()


async def _reply_to(socket: WebSocket, frame: Json) -> str:
    if frame["type"] == "step":
        answer = await _ask(socket, "POST", "/step", json.dumps({"action": frame["data"]}).encode())
    elif frame["type"] == "observe":
        answer = await _ask(socket, "GET", "/observation")
    else:
        return error_frame(f"An agent's token can only `observe` and `step`, not `{frame['type']}`.")
    text = answer.body.decode()
    if answer.status == 200:
        return f'{{"type":"observation","data":{text}}}'
    return error_frame(text if answer.status == 500 else json.loads(text)["detail"])


async def _ask(socket: WebSocket, method: str, path: str, body: bytes = b"") -> AppAnswer:
    token = socket.headers["authorization"].encode("latin-1")
    scope = {
        "type": "http",
        "http_version": "1.1",
        "method": method,
        "scheme": "http",
        "path": path,
        "raw_path": path.encode(),
        "query_string": b"",
        "headers": [(b"authorization", token), (b"content-type", b"application/json")],
        "client": socket.scope.get("client"),
        "server": socket.scope.get("server"),
    }
    return await run_request(socket.app, scope, body)
