"""The server under a training run, on loopback: python benchmarks/load.py

Many clients play at once, some of them badly, and each grade is compared with the one that the
same actions get alone.
It exits 1 if a grade differs, a client fails or /health does not answer.
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from typing import NamedTuple

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

import cloudenv
from cloudenv.models import Json
from cloudenv.server.settings import MAX_MESSAGE_BYTES

SUBMIT = {"service": "internal", "operation": "Submit"}
READ = {"service": "sqs", "operation": "ListQueues"}
MISTAKE = {"service": "sqs", "operation": "ListQueues", "paylod": {}}
MALFORMED = ["{", "[]", '{"type": "dance"}', '{"type": "step", "data": 1}']
OVERSIZED = b" " * (MAX_MESSAGE_BYTES + 1)
TROUBLE = {"none": 70, "malformed": 17, "dropped": 10, "oversized": 3}  # Per cent of episodes.
PATIENCE_SECONDS = 120
TIMED_TASK, TIMED_STEPS, TIMED_CLIENTS = "medium-task-1", 10, 8


class Plan(NamedTuple):
    task_id: str
    actions: list[Json]
    grade: Json


def plans() -> Iterator[Plan]:
    """Three ways to play each written task, so that a mixed-up episode would show in its grade."""
    for task_id in cloudenv.task_ids():
        solution = cloudenv.reference_actions(task_id)
        for actions in (solution, [MISTAKE, READ, *solution], solution[: len(solution) // 2]):
            with cloudenv.Episode(task_id) as episode:
                for action in [*actions, SUBMIT]:
                    episode.step(action)
                yield Plan(task_id, [*actions, SUBMIT], episode.grade().model_dump())


@contextmanager
def server(workers: int) -> Iterator[str]:
    command = [sys.executable, "-m", "cloudenv", "serve", "--port", "0", "--workers", str(workers)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        echo = Thread(target=sys.stderr.writelines, args=(process.stderr,))
        banner = process.stderr.readline()
        echo.start()  # A full pipe would block the server.
        try:
            yield re.findall(r"http://\S+", banner)[0]
        finally:
            process.terminate()
            echo.join()


def socket_to(url: str) -> connect:
    address = url.replace("http", "ws") + "/ws"
    return connect(address, proxy=None, max_size=None, open_timeout=PATIENCE_SECONDS, ping_interval=None)


def http_to(url: str) -> httpx.AsyncClient:
    headers = {"Content-Type": "application/json"}
    # Plain HTTP has no use for the certificates, which take longer to load than an episode does to play.
    return httpx.AsyncClient(
        base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, verify=False
    )


async def ask(socket: ClientConnection, frame: Json | str) -> Json:
    await socket.send(frame if isinstance(frame, str) else json.dumps(frame))
    return json.loads(await socket.recv())


async def play_over_ws(url: str, plan: Plan, trouble: str) -> Json | None:
    """The grade, or None if the trouble was of a kind that ends the episode."""
    async with socket_to(url) as socket:
        await ask(socket, {"type": "reset", "data": {"task_id": plan.task_id}})
        if trouble == "dropped":
            await socket.send(json.dumps({"type": "step", "data": plan.actions[0]}))
            socket.transport.abort()
            return None
        if trouble == "oversized":
            try:
                await ask(socket, OVERSIZED.decode())
            except ConnectionClosed:
                return None
            raise AssertionError("An oversized frame was accepted")
        for number, action in enumerate(plan.actions):
            if trouble == "malformed":
                assert (await ask(socket, MALFORMED[number % len(MALFORMED)]))["type"] == "error"
            await ask(socket, {"type": "step", "data": action})
        return (await ask(socket, {"type": "state"}))["data"]["grade"]


async def play_over_http(url: str, plan: Plan, trouble: str) -> Json:
    async with http_to(url) as http:
        named = {
            "episode_id": (await http.post("/reset", json={"task_id": plan.task_id})).json()["episode_id"]
        }
        if trouble == "dropped":
            _, writer = await asyncio.open_connection(http.base_url.host, http.base_url.port)
            writer.write(b'POST /step HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"action"')
            writer.close()
        if trouble == "oversized":
            assert (await http.post("/step", content=OVERSIZED)).status_code == 413
        for number, action in enumerate(plan.actions):
            if trouble == "malformed":
                assert (
                    await http.post("/step", content=MALFORMED[number % len(MALFORMED)])
                ).status_code == 422
            (await http.post("/step", json={"action": action | named})).raise_for_status()
        return (await http.get("/grade", params=named)).json()


async def crowd(url: str, choices: list[Plan], clients: int, episodes: int) -> bool:
    outcomes: Counter[str] = Counter()
    troubles: Counter[str] = Counter()
    waits: list[float] = []

    async def client(number: int) -> None:
        chance = random.Random(number)
        for _ in range(episodes):
            plan, [trouble] = chance.choice(choices), chance.choices(list(TROUBLE), list(TROUBLE.values()))
            troubles[trouble] += 1
            try:
                grade = await (play_over_http if number % 2 else play_over_ws)(url, plan, trouble)
                outcome = (
                    "cut short" if grade is None else "same grade" if grade == plan.grade else "WRONG GRADE"
                )
            except Exception as error:
                outcome = f"FAILED: {error!r}"
            outcomes[outcome] += 1

    everyone = asyncio.gather(*map(client, range(clients)))

    def watch_health() -> None:
        """On a thread of its own, so that it does not queue behind the clients on this event loop."""
        with httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False) as http:
            while not everyone.done():
                waits.append(http.get(f"{url}/health").raise_for_status().elapsed.total_seconds())
                time.sleep(0.1)

    await asyncio.wait_for(asyncio.gather(everyone, asyncio.to_thread(watch_health)), 8 * PATIENCE_SECONDS)
    print(f"{clients} clients, {clients * episodes} episodes, with trouble: {dict(troubles)}")
    print(f"Outcomes: {dict(outcomes)}")
    print(
        f"/health answered {len(waits)} times: median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s"
    )
    return set(outcomes) <= {"same grade", "cut short"}


async def episodes_per_second(url: str, seconds: float) -> float:
    """The clients parse nothing, so that they leave the cores to the server."""
    solution = cloudenv.reference_actions(TIMED_TASK)
    actions = [*[READ] * TIMED_STEPS, *solution][-TIMED_STEPS:]
    frames = [json.dumps({"type": "reset", "data": {"task_id": TIMED_TASK}})]
    frames += [json.dumps({"type": "step", "data": action}) for action in actions]

    async def play_until(socket: ClientConnection, deadline: float) -> int:
        played = 0
        while not played or time.perf_counter() < deadline:
            for frame in frames:
                await socket.send(frame)
                assert (await socket.recv(decode=False)).startswith(b'{"type":"observation"')
            played += 1
        return played

    sockets = [await socket_to(url) for _ in range(TIMED_CLIENTS)]
    await asyncio.gather(*(play_until(socket, 0) for socket in sockets))  # Each worker builds the task once.
    start = time.perf_counter()
    played = await asyncio.gather(*(play_until(socket, start + seconds) for socket in sockets))
    elapsed = time.perf_counter() - start
    await asyncio.gather(*(socket.close() for socket in sockets))
    return sum(played) / elapsed


def compare_workers(seconds: float) -> tuple[float, float]:
    """Episodes per second with one worker and with two: the median of three rounds."""
    with server(1) as one, server(2) as two:
        rounds = [[asyncio.run(episodes_per_second(url, seconds)) for url in (one, two)] for _ in range(3)]
    single, double = map(statistics.median, zip(*rounds, strict=True))
    return single, double


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=256)
    parser.add_argument("--episodes", type=int, default=4, help="for each client")
    options = parser.parse_args()
    with server(2) as url:
        if not asyncio.run(crowd(url, list(plans()), options.clients, options.episodes)):
            sys.exit(1)


if __name__ == "__main__":
    main()
