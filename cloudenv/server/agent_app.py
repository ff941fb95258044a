"""All that an agent's token reaches. It is an app of its own, so a route added to the server is not in it."""

from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from cloudenv import actions
from cloudenv.aws.errors import AwsError
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import CloudObservation, Json
from cloudenv.server import agent_socket, agent_tokens, play
from cloudenv.server.endpoint.shared import variables_of
from cloudenv.server.errors import NotForAgents, UnknownEpisode
from cloudenv.server.guards import FrameGuard, SizeGuard, offered_token
from cloudenv.server.refusing import refuse, refuse_invalid
from cloudenv.server.routes import OpenSessions, StepRequest, reply_with
from cloudenv.server.sessions import Hosted, Sessions

router = APIRouter()


def create_agent_app(sessions: Sessions) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.sessions = sessions
    app.include_router(router)
    app.add_api_websocket_route("/ws", agent_socket.converse)
    app.exception_handler(404)(_refuse_the_route)
    app.exception_handler(405)(_refuse_the_route)
    app.exception_handler(UnknownEpisode)(_refuse_the_token)
    app.exception_handler(CloudEnvError)(refuse)
    app.exception_handler(RequestValidationError)(refuse_invalid)
    app.add_middleware(FrameGuard, frames=agent_socket.FRAMES)
    app.add_middleware(SizeGuard)
    return app


async def _own(sessions: OpenSessions, request: Request, episode_id: str | None = None) -> Hosted:
    hosted = sessions.find(_name(request))
    _check(hosted, episode_id)
    return hosted


OwnEpisode = Annotated[Hosted, Depends(_own)]


@router.get("/observation")
async def observation(sessions: OpenSessions, hosted: OwnEpisode) -> Response:
    return _shown(await sessions.call(hosted, lambda episode: episode.observation))


@router.post("/step")
async def step(sessions: OpenSessions, hosted: OwnEpisode, body: StepRequest) -> Response:
    _check(hosted, body.episode_id)
    _check(hosted, body.action.pop("episode_id", None))
    action = play.without_metadata(body.action)
    return _shown(await sessions.call(hosted, lambda episode: _step(episode, action)))


@router.get("/credentials")
async def credentials(sessions: OpenSessions, hosted: OwnEpisode, request: Request) -> Response:
    return JSONResponse(await variables_of(sessions, hosted, request), headers={"Cache-Control": "no-store"})


def _step(episode: Episode, action: Json) -> CloudObservation:
    if not episode.done:
        return episode.step(action)
    # The episode itself would take InitializeEnvironment now.
    ended = AwsError("EpisodeDone", "The episode has ended, and an agent's token starts no other.")
    last = episode.observation
    return last.model_copy(
        update={
            "operation_result": actions.failure(None, None, ended),
            "reward": 0.0,
            "reward_terms": last.reward_terms and {},
        }
    )


def _shown(observation: CloudObservation) -> Response:
    """A task's id can name its faults, and an id that a harness chose can hold the seed."""
    reply = reply_with(observation.for_the_agent().model_copy(update={"task_id": "", "episode_id": ""}))
    reply.headers["Cache-Control"] = "no-store"  # Every agent asks at the same URL.
    return reply


def _name(request: Request) -> str:
    return agent_tokens.session_name(offered_token(request.headers))


def _check(hosted: Hosted, episode_id: object) -> None:
    """An id that the harness chose may hold the seed, so a right guess at it is refused as a wrong one is."""
    if episode_id not in (None, "", hosted.minted_id):
        raise NotForAgents("An agent's token plays only its own episode. Leave `episode_id` out.")


async def _refuse_the_route(request: Request, error: Exception) -> Response:
    allowed = "An agent's token opens only GET /observation, POST /step, GET /credentials and /ws."
    return await refuse(request, NotForAgents(allowed))


async def _refuse_the_token(request: Request, error: UnknownEpisode) -> Response:
    """The error's own message is not passed on, since it may name the episode."""
    sessions: Sessions = request.app.state.sessions
    if answer := await sessions.peers.forward(request, _name(request)):
        return answer
    detail = "The agent's token is unknown, or its episode was freed or lost with its worker."
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
