"""Capacity, expiry and traces."""

import asyncio
import json
import threading
import time

import pytest

from cloudenv import Episode
from cloudenv.models import Options
from cloudenv.server.sessions import Sessions
from cloudenv.server.settings import Settings
from cloudenv.server.workers.peers import Peers

SKIP = {"service": "internal", "operation": "Skip"}
SUBMIT = {"service": "internal", "operation": "Submit"}
RESET = {"type": "reset", "data": {"task_id": "sandbox"}}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_full_server_refuses_and_evicts_nothing(serving):
    with serving(max_episodes=2) as server:
        first = server.reset(task_id="sandbox")
        with server.socket() as ask, server.socket() as latecomer:
            ask(RESET)
            refusal = server.post("/reset", RESET["data"])
            assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")
            assert "at capacity" in latecomer(RESET)["data"]["message"]
            assert ask(RESET)["type"] == "observation"  # It keeps its own place.

            assert server.step(first, SUBMIT).json()["done"]
            server.reset(task_id="sandbox")
            assert server.get("/grade", first).status_code == 200
        eventually(lambda: server.post("/reset", RESET["data"]).status_code == 200)


def test_only_so_many_ended_episodes_are_kept(serving):
    with serving(max_episodes=2) as server:
        running = server.reset(task_id="sandbox")
        ended = [server.step(server.reset(task_id="sandbox"), SUBMIT).json()["episode_id"] for _ in range(3)]
        assert [server.get("/state", name).status_code for name in (running, *ended)] == [200, 404, 200, 200]


def test_abandoned_episodes_are_freed(serving):
    with serving(max_episodes=1, idle_timeout=0.1) as server, server.socket() as ask:
        ask(RESET)
        eventually(lambda: server.post("/reset", RESET["data"]).status_code == 200)
        assert "idle" in ask({"type": "step", "data": SKIP})["data"]["message"]
        eventually(lambda: ask(RESET)["type"] == "observation")


def test_use_postpones_expiry_and_every_name_goes_with_the_episode():
    sessions = Sessions(Settings(), Peers())
    used, idle = sessions.start("sandbox", Options(), "used"), sessions.start("sandbox", Options(), "idle")
    sessions.add_name(idle, "key")
    assert sessions.find("key") is idle
    used.last_used = idle.last_used = time.monotonic() - 100
    with sessions.using(used):
        pass
    sessions.free_idle(50)
    assert [name in sessions for name in ("used", "idle", "key")] == [True, False, False]


def test_requests_queued_for_a_slow_episode_do_not_hold_up_another():
    sessions = Sessions(Settings(), Peers())
    slow, other = sessions.start("sandbox", Options()), sessions.start("sandbox", Options())
    release = threading.Event()

    async def race():
        stuck = [asyncio.create_task(sessions.call(slow, lambda _: release.wait())) for _ in range(100)]
        await asyncio.sleep(0.01)
        try:
            return await asyncio.wait_for(sessions.call(other, lambda episode: episode.step(SKIP)), 30)
        finally:
            release.set()
            await asyncio.gather(*stuck)

    assert asyncio.run(race()).step_count == 1


def test_a_grade_over_ws_is_not_worked_out_on_the_event_loop(server, monkeypatch):
    threads, grade = [], Episode.grade
    monkeypatch.setattr(
        Episode, "grade", lambda self: threads.append(threading.current_thread().name) or grade(self)
    )
    with server.socket() as ask:
        ask(RESET)
        assert ask({"type": "state"})["data"]["task_id"] == "sandbox"
    assert [name.startswith("cloudenv-call") for name in threads] == [True]


def test_traces_are_written_as_the_episode_runs_under_names_of_the_servers_own(serving, tmp_path):
    with serving(traces=tmp_path / "traces") as server:
        episode_id = server.reset(task_id="sandbox", episode_id="../escaped")
        server.step(episode_id, SKIP)
        [file] = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert (file.parent.name, "escaped" in file.name) == ("traces", False)
        header, step = map(json.loads, file.read_text().splitlines())
        assert (header["task"], step["action"]["operation"]) == ("sandbox", "Skip")
        assert server.get("/trace", episode_id).text == file.read_text()


def test_an_episode_that_cannot_start_gives_its_place_back(tmp_path):
    (tmp_path / "file").touch()
    sessions = Sessions(Settings(traces=tmp_path / "file"), Peers())
    with pytest.raises(ValueError, match="Cannot write"):
        sessions.start("sandbox", Options())
    assert sessions.peers.running == [0]
