"""`cloudenv serve` as a process. Starting one takes seconds, so each test follows one through its life."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from cloudenv.cli import main
from cloudenv.client import CloudEnv
from cloudenv.server.listening import listen
from cloudenv.server.workers.peers import Peers

SKIP = {"service": "internal", "operation": "Skip"}


@contextmanager
def serve(*flags):
    command = [sys.executable, "-m", "cloudenv", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, re.findall(r"http://127\.0\.0\.1:\d+", process.stderr.readline())
        finally:
            process.terminate()


def workers_of(process):
    sessions = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines()
    return [pid for pid, parent in (map(int, row.split()) for row in sessions) if parent == process.pid]


def test_two_workers_act_as_one_server_and_outlive_a_death(caller_for, tmp_path):
    flags = ["--port", 0, "--workers", 2, "--max-episodes", 6, "--token", "t", "--traces", tmp_path]
    with serve(*flags) as (process, urls), ExitStack() as stack:
        server, other_port = (caller_for(url, "t") for url in urls)

        # Connections go to the workers in turn, so each pair has one on either.
        started = [
            server.post("/reset", {"task_id": "sandbox", "agent_token": True}).json() for _ in range(2)
        ]
        names = [reply["episode_id"] for reply in started]
        names += [server.reset(task_id="sandbox", episode_id=name) for name in ("a", "b")]
        clients = [stack.enter_context(CloudEnv(server.url, token="t").sync()) for _ in range(2)]
        names += [client.reset(task_id="sandbox").observation.episode_id for client in clients]
        for name in names:
            replies = [caller.step(name, SKIP).json() for caller in (server, other_port)]
            assert [reply["observation"]["step_count"] for reply in replies] == [1, 2]
        agents = [caller_for(server.url, reply["metadata"]["agent_token"]) for reply in started]
        for agent in agents:
            assert [agent.get("/trace", names[0]).status_code for _ in range(2)] == [403, 403]
            assert [agent.http.get("/credentials").status_code for _ in range(2)] == [200, 200]
            for _ in range(2):
                with agent.socket() as ask:
                    assert ask({"type": "observe"})["data"]["observation"]["step_count"] == 2
        for _ in range(2):
            assert server.post("/reset", {}).status_code == 503
        for _ in range(2):
            assert server.post("/reset", {"episode_id": "a"}).status_code == 409

        os.kill(workers_of(process)[0], signal.SIGKILL)
        assert "died" in process.stderr.readline()
        replies = [server.step(name, SKIP) for name in names]
        statuses = [reply.status_code for reply in replies]
        assert statuses in ([200, 404] * 3, [404, 200] * 3)
        lost = statuses.index(404)
        assert "worker died" in replies[lost].json()["detail"]
        assert [agents[index].http.get("/observation").status_code for index in (lost, 1 - lost)] == [
            401,
            200,
        ]
        with pytest.raises(ConnectionError, match="worker died"):
            clients[lost].step(SKIP)
        assert clients[1 - lost].step(SKIP).observation.step_count == 4
        assert [server.post("/reset", {"task_id": "sandbox"}).status_code for _ in range(4)] == [200] * 3 + [
            503
        ]
        assert len(workers_of(process)) == 2

        process.terminate()
        assert (process.wait(30), process.stderr.read()) == (0, "")
    traces = [[json.loads(line) for line in file.read_text().splitlines()] for file in tmp_path.iterdir()]
    assert sorted(len(trace) - 1 for trace in traces) == [0, 0, 0, 2, 2, 2, 3, 3, 4]


def test_one_worker_stops_cleanly_with_a_client_connected(caller_for):
    with serve() as (process, [url]), caller_for(url).socket() as ask:
        assert ask({"type": "state"})["data"]["step_count"] == 0
        process.terminate()
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_a_taken_port_is_one_clear_line(capsys):
    with listen("127.0.0.1", 0) as taken, pytest.raises(SystemExit, match="2"):
        main(["serve", "--port", str(taken.getsockname()[1])])
    assert "already in use" in capsys.readouterr().err


def test_workers_never_mint_the_same_name():
    def minted_by(index):
        candidates = map(str, range(1000))
        return {Peers(index, [0, 0, 0]).mint(candidates.__next__) for _ in range(50)}

    assert len(minted_by(0) | minted_by(1) | minted_by(2)) == 150
