"""The page's routes. They are not a public interface, so the API's schema leaves them out."""

import json
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse

from cloudenv import actions
from cloudenv.agents.reference import remaining_actions
from cloudenv.aws.errors import AwsError
from cloudenv.episode import Episode
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json
from cloudenv.server import building, play
from cloudenv.server.errors import Conflict
from cloudenv.server.routes import OpenSessions, free_if_abandoned
from cloudenv.server.sessions import Hosted
from cloudenv.server.viewer import forms
from cloudenv.server.viewer.live import LiveView
from cloudenv.tasks.catalog import GENERATED_IDS, is_incident, written_tasks
from cloudenv.traces.report.page import Page, live_page

Field = Body(embed=True)
router = APIRouter(include_in_schema=False)
_views: WeakKeyDictionary[Hosted, LiveView] = WeakKeyDictionary()


@router.get("/")
def home() -> Response:
    page = _page()
    return HTMLResponse(page.html, headers={"Content-Security-Policy": page.content_security_policy})


@router.post("/viewer/start")
async def start(sessions: OpenSessions, asked: Request, body: play.Reset) -> Response:
    request = body.model_copy(update={"view": body.view or "full", "episode_id": None})
    await building.before_reset(sessions, request)
    hosted = await sessions.executors.reset(play.reset, sessions, request)
    _views[hosted] = await sessions.call(hosted, LiveView)
    first = await sessions.call(hosted, lambda _: _views[hosted].after(0))
    await free_if_abandoned(sessions, asked, hosted)
    return _json(first)


@router.post("/viewer/step")
async def step(
    sessions: OpenSessions,
    episode_id: Annotated[str, Field],
    action: Annotated[Json, Field],
    have: Annotated[int | None, Body(embed=True, ge=1)] = None,
    mark: Annotated[str, Body(embed=True, max_length=40)] = "",
) -> Response:
    """`have` is the page's count of frames. One that is behind only catches up, so no call is made twice."""

    def take(episode: Episode) -> Json:
        view = _view_of(hosted)
        if have is not None and have != view.length:
            return view.after(have)
        if episode.done:
            raise Conflict("The episode has ended. Start another.")
        if have is not None:
            forms.check(actions.as_record(action, episode.options.limits))
        episode.step(action)
        view.marks[view.length - 1] = mark
        news = view.after(view.length - 1)
        return news if have else dict(news["frames"][-1])

    hosted = sessions.find(episode_id)
    return _json(await sessions.call(hosted, take))


@router.post("/viewer/frames")
async def frames(
    sessions: OpenSessions,
    episode_id: Annotated[str, Field],
    have: Annotated[int, Body(embed=True, ge=0)] = 0,
    in_use: Annotated[bool, Field] = True,
) -> Response:
    """What the page lacks. A page that nobody is using asks too, and that must not keep its episode alive."""
    hosted = sessions.find(episode_id)
    if not in_use and have == len(hosted.episode.history) + 1:
        return _json({"first": have, "frames": [], "marks": []})
    return _json(await sessions.call(hosted, lambda _: _view_of(hosted).after(have)))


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


def _view_of(hosted: Hosted) -> LiveView:
    """A blind episode that was started elsewhere may be an agent's, which must not be shown its explanation."""
    if hosted not in _views:
        if hosted.episode.options.view == "blind":
            raise Conflict("The viewer plays a blind episode only if it started it.")
        _views[hosted] = LiveView(hosted.episode)
    return _views[hosted]


@cache
def _page() -> Page:
    tasks = {"Written": [task.id for task in written_tasks()], "Generated": list(GENERATED_IDS)}
    blind = [id for ids in tasks.values() for id in ids if is_incident(id)]
    return live_page({"tasks": tasks | {"No goal": ["sandbox"]}, "blind": blind, "services": forms.SERVICES})


def _looked_up(find: Callable[..., Any], *names: str) -> Response:
    try:
        return _json(find(*names))
    except AwsError as error:
        raise CloudEnvError(error.message) from None


def _json(value: Any) -> Response:
    return Response(json.dumps(value), media_type="application/json")
