"""Has a task built before its reset takes a thread, so that no warm reset or step queues behind a build."""

import asyncio
from contextlib import suppress

from cloudenv.errors import CloudEnvError
from cloudenv.models import Json, Options
from cloudenv.server import play
from cloudenv.server.sessions import Hosted, Sessions
from cloudenv.tasks.ahead import builders
from cloudenv.tasks.catalog import known_source
from cloudenv.tasks.orders import order_for


async def before_reset(sessions: Sessions, request: play.Reset, replacing: Hosted | None = None) -> None:
    await _build(sessions, request.chosen_task, request, replacing)


async def before_step(sessions: Sessions, hosted: Hosted | None, action: Json) -> None:
    """With no episode running, the action may start one."""
    if asked := play.episode_asked_for(hosted, action):
        await _build(sessions, *asked, None)


async def _build(sessions: Sessions, task_id: str, options: Options, replacing: Hosted | None) -> None:
    if replacing is None and sum(sessions.peers.running) >= sessions.settings.max_episodes:
        return  # It is about to be refused.
    with suppress(CloudEnvError):  # The reset meets it again, and reports it.
        order = order_for(known_source(task_id), options)
        if promise := builders.hurry(order):
            await asyncio.wrap_future(promise)
        if not order.is_built:
            await sessions.executors.build(order.build)
