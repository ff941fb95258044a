"""A disk that fills, a client that goes, and a connection that is lost."""

import asyncio
import errno
import json
import os
import threading
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
import uvicorn
from websockets.asyncio.server import serve

from cloudenv.client import CloudEnv
from cloudenv.models import Options
from cloudenv.server import trace_file
from cloudenv.server.assembly import create_app
from cloudenv.server.listening import base_url, listen
from cloudenv.server.sessions import Sessions
from cloudenv.server.settings import Settings
from cloudenv.server.workers.peers import Peers, run_request

SKIP = {"service": "internal", "operation": "Skip"}
SUBMIT = {"service": "internal", "operation": "Submit"}
START = {"service": "internal", "operation": "InitializeEnvironment", "task_id": "sandbox"}


@pytest.fixture
def disk(monkeypatch):
    """It has `room` bytes left, and takes as much of a write as fits."""
    disk = SimpleNamespace(room=10**9)

    def write(descriptor, data):
        if not disk.room:
            raise OSError(errno.ENOSPC, "No space left on device")
        disk.room -= (written := os.write(descriptor, data[: disk.room]))
        return written

    monkeypatch.setattr(trace_file, "os", SimpleNamespace(write=write))
    return disk


def test_a_full_disk_refuses_resets_and_loses_no_step(serving, disk, tmp_path):
    with serving(traces=tmp_path, max_episodes=2) as server, server.socket() as ask:
        id = ask({"type": "reset", "data": {"task_id": "sandbox"}})["data"]["observation"]["episode_id"]
        [file] = tmp_path.iterdir()
        header, disk.room = file.read_text(), 20
        assert ask({"type": "step", "data": SKIP})["data"]["observation"]["step_count"] == 1

        for refusal in (
            server.post("/reset", {"task_id": "sandbox"}),
            server.post("/step", {"action": START}),
        ):
            assert (refusal.status_code, "No space left" in refusal.json()["detail"]) == (507, True)
        assert "No space left" in ask({"type": "reset", "data": {"task_id": "sandbox"}})["data"]["message"]
        assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {
            f"{file.name}.partial": header
        }

        disk.room = 10**9
        assert ask({"type": "step", "data": SKIP})["data"]["observation"]["step_count"] == 2
        assert (list(tmp_path.iterdir()), file.read_text()) == ([file], server.get("/trace", id).text)
        file.unlink()
        server.step(id, SKIP)
        assert file.read_text() == server.get("/trace", id).text
        server.reset(task_id="sandbox")


def test_an_ended_episodes_trace_catches_up_by_itself(disk, tmp_path):
    sessions = Sessions(Settings(traces=tmp_path), Peers())
    hosted = sessions.start("sandbox", Options())
    [file] = tmp_path.iterdir()
    disk.room = 0
    with sessions.using(hosted) as episode:
        episode.step(SUBMIT)
    assert not file.exists()
    disk.room = 10**9
    sessions.free_idle(1000)
    assert json.loads(file.read_text().splitlines()[-1])["observation"]["done"]


def test_an_episode_whose_client_has_gone_gives_up_its_place(monkeypatch):
    running, gone, started = [0, 0], asyncio.Event(), threading.Event()
    start = Sessions.start

    def start_once_the_client_has_gone(*arguments, **options):
        started.wait(30)
        return start(*arguments, **options)

    async def abandon(app, path, body):
        scope = {"type": "http", "http_version": "1.1", "method": "POST", "scheme": "http", "path": path}
        scope |= {"raw_path": path.encode(), "query_string": b"", "client": None, "server": None}
        scope["headers"] = [(b"content-type", b"application/json")]
        started.clear()
        asking = asyncio.create_task(run_request(app, scope, json.dumps(body).encode(), gone.wait))
        for _ in range(100):  # Word reaches the other worker within a few turns of the loop.
            await asyncio.sleep(0)
        started.set()
        answer = await asking
        return answer.status, sum(running)

    async def play(folder):
        here, there = apps = [create_app(Settings(), Peers(index, running, folder)) for index in (0, 1)]
        async with AsyncExitStack() as stack:
            for app in apps:
                await stack.enter_async_context(app.router.lifespan_context(app))
            sessions = there.state.sessions
            with sessions.using(sessions.start("sandbox", Options(), "ended")) as episode:
                episode.step(SUBMIT)
            gone.set()
            monkeypatch.setattr(Sessions, "start", start_once_the_client_has_gone)
            return [
                await abandon(here, "/reset", {"task_id": "sandbox"}),
                await abandon(here, "/viewer/start", {"task_id": "sandbox"}),
                await abandon(here, "/step", {"action": START}),
                await abandon(here, "/step", {"action": START, "episode_id": "ended"}),
                await abandon(here, "/reset", {"task_id": "sandbox", "episode_id": "ended"}),
            ]

    with TemporaryDirectory() as folder:  # short enough for a socket's name
        assert asyncio.run(play(Path(folder))) == [(200, 0)] * 5


@pytest.mark.parametrize("cause", ["got no reply", "was cancelled"])
def test_a_client_that_gave_up_on_a_reply_says_that_its_episode_is_lost(server, monkeypatch, cause):
    from cloudenv.episode import Episode

    async def play():
        release, step = threading.Event(), Episode.step
        async with CloudEnv(server.url) as env:
            await env.reset(task_id="sandbox")
            monkeypatch.setattr(Episode, "step", lambda *given: release.wait(30) and step(*given))
            env._message_timeout = 0.01 if cause == "got no reply" else 30
            with pytest.raises(TimeoutError, match="episode is lost" if cause == "got no reply" else None):
                await asyncio.wait_for(env.step(SKIP), 30 if cause == "got no reply" else 0.01)
            release.set()
            env._message_timeout = 30
            with pytest.raises(RuntimeError, match="Unknown task"):
                await env.reset(task_id="nothing")
            for call in (lambda: env.step(SKIP), lambda: env.step(START), env.state, env.grade):
                with pytest.raises(ConnectionError, match=f"`step` {cause}.*episode is lost"):
                    await call()
            await env.reset(task_id="sandbox")
            assert (await env.step(SKIP)).observation.step_count == 1

    asyncio.run(play())


def test_a_client_on_a_second_event_loop_says_that_its_episode_is_lost(server):
    env = CloudEnv(server.url)

    async def call(method, *arguments, **options):
        return await method(*arguments, **options)

    with asyncio.Runner() as first:
        first.run(call(env.reset, task_id="sandbox"))
        with pytest.raises(ConnectionError, match="another event loop"):
            asyncio.run(call(env.step, SKIP))
        first.run(call(env.close))


@contextmanager
def plain_uvicorn(**options):
    server = uvicorn.Server(uvicorn.Config(create_app(Settings()), log_config=None, **options))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield base_url(listener)
        finally:
            server.should_exit = True
            thread.join()


def test_a_trainer_that_blocks_keeps_its_episode_under_plain_uvicorn():
    async def play(url):
        async with CloudEnv(url) as env:
            await env.reset(task_id="sandbox")
            threading.Event().wait(0.2)
            return (await env.step(SKIP)).observation.step_count

    with plain_uvicorn(ws_ping_interval=0.01, ws_ping_timeout=0.01) as url:
        assert asyncio.run(play(url)) == 1


def test_a_ping_timeout_elsewhere_is_named():
    async def impatient(connection):
        await connection.recv()
        await connection.close(1011, "keepalive ping timeout")

    async def play():
        async with serve(impatient, "127.0.0.1", 0) as proxy, CloudEnv(base_url(proxy.sockets[0])) as env:
            await env.reset()

    with pytest.raises(ConnectionError, match="blocks its event loop"):
        asyncio.run(play())
