"""The page's routes. They are not a public interface, so the API's schema leaves them out."""

import json
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse

from cloudenv.agents.reference import remaining_actions
from cloudenv.aws.errors import AwsError
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json
from cloudenv.server import building, play
from cloudenv.server.errors import Conflict
from cloudenv.server.routes import OpenSessions, free_if_abandoned
from cloudenv.server.viewer import forms
from cloudenv.tasks.catalog import GENERATED_IDS, written_tasks
from cloudenv.traces.report.frames import frame, grading, opening
from cloudenv.traces.report.page import Page, live_page

Field = Body(embed=True)
router = APIRouter(include_in_schema=False)


@router.get("/")
def home() -> Response:
    page = _page()
    return HTMLResponse(page.html, headers={"Content-Security-Policy": page.content_security_policy})


@router.post("/viewer/start")
async def start(sessions: OpenSessions, asked: Request, body: play.Reset) -> Response:
    request = body.model_copy(update={"view": "full", "episode_id": None})
    await building.before_reset(sessions, request)
    hosted = await sessions.executors.reset(play.reset, sessions, request)
    limit = hosted.episode.observation.max_steps
    live = {"episode_id": hosted.episode.episode_id, "source": limit and f"At most {limit} steps"}
    first = await sessions.call(hosted, opening)
    await free_if_abandoned(sessions, asked, hosted)
    return _json(first | live)


@router.post("/viewer/step")
async def step(
    sessions: OpenSessions, episode_id: Annotated[str, Field], action: Annotated[Json, Field]
) -> Response:
    def take(episode: Episode) -> Json:
        if episode.options.view == "blind":
            raise Conflict("The viewer does not play blind episodes.")
        if episode.done:
            raise Conflict("The episode has ended. Start another.")
        before = episode.observation
        return frame(before, episode.step(action), episode.history[-1].action) | grading(episode)

    return _json(await sessions.call(sessions.find(episode_id), take))


@router.post("/viewer/reference")
async def reference(sessions: OpenSessions, episode_id: Annotated[str, Field]) -> Response:
    episode = sessions.find(episode_id).episode
    return _json(await sessions.executors.build(remaining_actions, episode))


@router.post("/viewer/leave")
async def leave(sessions: OpenSessions, episode_id: Annotated[str, Field]) -> None:
    await sessions.executors.call(sessions.free, sessions.find(episode_id))


@router.get("/viewer/operations")
def operations(service: str) -> Response:
    return _looked_up(forms.operations, service)


@router.get("/viewer/fields")
def fields(service: str, operation: str) -> Response:
    return _looked_up(forms.fields, service, operation)


@cache
def _page() -> Page:
    tasks = {"Written": [task.id for task in written_tasks()], "Generated": list(GENERATED_IDS)}
    return live_page({"tasks": tasks | {"No goal": ["sandbox"]}, "services": forms.SERVICES})


def _looked_up(find: Callable[..., Any], *names: str) -> Response:
    try:
        return _json(find(*names))
    except AwsError as error:
        raise CloudEnvError(error.message) from None


def _json(value: Any) -> Response:
    return Response(json.dumps(value), media_type="application/json")
