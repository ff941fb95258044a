"""Puts the app together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from openenv.core.env_server import HTTPEnvServer

from cloudenv.errors import CloudEnvError
from cloudenv.models import CloudObservation, CloudState
from cloudenv.server import prefetching, routes
from cloudenv.server.agent_app import create_agent_app
from cloudenv.server.endpoint import shared
from cloudenv.server.environment import NAME, CloudEnvironment, UncheckedAction
from cloudenv.server.guards import FrameGuard, PatientSockets, SizeGuard, TokenGuard
from cloudenv.server.refusing import refuse, refuse_invalid
from cloudenv.server.sessions import Sessions
from cloudenv.server.settings import Settings
from cloudenv.server.socket_state import StateOffTheLoop
from cloudenv.server.viewer.routes import router as viewer
from cloudenv.server.workers.peers import Peers


def create_app(settings: Settings, peers: Peers | None = None) -> FastAPI:
    app = FastAPI(
        title=NAME,
        version="1.0.0",  # Of OpenEnv's HTTP standard, which its validator reads here.
        lifespan=_lifespan,
        responses=routes.refusals(400, 401, 404, 413, 422),
    )
    sessions = app.state.sessions = Sessions(settings, peers or Peers())

    openenv = HTTPEnvServer(
        partial(CloudEnvironment, sessions),
        UncheckedAction,
        CloudObservation,
        max_concurrent_envs=settings.max_episodes,
        env_name=NAME,
        state_cls=CloudState,
    )
    # This mode leaves out /reset, /step and /state, which `routes` supplies, as it does /mcp.
    openenv.register_routes(app, mode="production")
    app.router.routes[:] = [route for route in app.router.routes if getattr(route, "path", "") != "/mcp"]
    app.include_router(routes.router)
    app.include_router(prefetching.router)
    app.include_router(shared.router)
    if settings.viewer:
        app.include_router(viewer)

    app.exception_handler(CloudEnvError)(refuse)
    app.exception_handler(RequestValidationError)(refuse_invalid)

    # A request meets these from the last to the first.
    app.add_middleware(StateOffTheLoop)
    app.add_middleware(FrameGuard)
    app.add_middleware(prefetching.PrefetchFrames, sessions=sessions)
    app.add_middleware(SizeGuard)
    if settings.token:
        app.add_middleware(TokenGuard, token=settings.token, agent_app=create_agent_app(sessions))
    app.add_middleware(shared.SharedEndpoint, sessions=sessions)
    app.add_middleware(PatientSockets)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    sessions: Sessions = app.state.sessions
    sweeper = asyncio.create_task(_sweep(sessions))
    try:
        async with sessions.peers.answering(app, sessions, prefetching.hear):
            yield
    finally:
        sweeper.cancel()
        sessions.executors.close()
        sessions.free_idle(0)


async def _sweep(sessions: Sessions) -> None:
    timeout = sessions.settings.idle_timeout
    while True:
        await asyncio.sleep(min(timeout / 4, 10))
        await asyncio.to_thread(sessions.free_idle, timeout)
