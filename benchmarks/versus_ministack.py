"""Whole episodes beside MiniStack, and on two workers. These use other processes, so the time is wall time."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

import httpx
from websockets.sync.client import connect

from benchmarks import load
from benchmarks.results import Row, faster
from benchmarks.timing import milliseconds
from benchmarks.workload import BUILD, TASK, on_boto3, on_cloudenv, ten_steps
from cloudenv import Episode


def rows(program: str) -> Iterator[Row]:
    turns = count()
    with (
        _ministack(program) as (endpoint, http),
        load.server(1) as url,
        connect(url.replace("http", "ws") + "/ws", proxy=None) as websocket,
    ):

        def on_ministack() -> None:
            http.post(f"{endpoint}/_ministack/reset").raise_for_status()
            steps = json.dumps(ten_steps(next(turns))).replace(
                "https://sqs.us-east-1.amazonaws.com", endpoint
            )
            on_boto3([*BUILD, *json.loads(steps)], endpoint)

        def over_websocket() -> None:
            for kind, data in (
                ("reset", {"task_id": TASK}),
                *(("step", each) for each in ten_steps(next(turns))),
            ):
                websocket.send(json.dumps({"type": kind, "data": data}))
                outcome = json.loads(websocket.recv())["data"]["observation"]["operation_result"]
                assert outcome is None or outcome["status"] == "success"

        def in_process() -> None:
            on_cloudenv(Episode(TASK), ten_steps(next(turns)))

        theirs, direct, served = milliseconds(
            on_ministack, in_process, over_websocket, times=60, clock=time.perf_counter
        )
    yield faster("An episode of 10 steps beside MiniStack, in process", 4, theirs, direct)
    yield faster("The same, over /ws", 2, theirs, served)
    single, double = load.compare_workers(seconds=3)
    yield Row(
        "Two workers beside one",
        double / single,
        1.7,
        "x faster",
        f"{double:.0f} against {single:.0f} episodes a second",
    )


@contextmanager
def _ministack(program: str) -> Iterator[tuple[str, httpx.Client]]:
    """By default it binds every interface, opens more listeners, and removes Docker containers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    endpoint = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder, httpx.Client(trust_env=False) as http:
        environment = {
            "PATH": os.environ["PATH"],
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "IOT_MTLS_ENABLED": "0",
            "SFTP_ENABLED": "0",
            "DOCKER_HOST": f"unix://{folder}/absent.sock",
            "LOG_LEVEL": "ERROR",
            **dict.fromkeys(("HOME", "TMPDIR", "STATE_DIR", "S3_DATA_DIR"), folder),
        }
        with subprocess.Popen([program], env=environment, stdout=subprocess.DEVNULL) as process:
            try:
                for _ in range(300):
                    with suppress(httpx.TransportError):
                        http.get(f"{endpoint}/_ministack/health")
                        break
                    time.sleep(0.1)
                yield endpoint, http
            finally:
                process.terminate()
