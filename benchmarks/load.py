"""The server under a training run, on loopback: python benchmarks/load.py

Many clients play at once, by every route and some of them badly, and each grade is compared with the
one that the same actions get alone.
It exits 1 if a grade differs, a client fails or /health does not answer.
"""

import argparse
import asyncio
import json
import os
import random
import re
import secrets
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import Thread
from typing import Any, NamedTuple

import botocore.session
import httpx
from botocore import xform_name
from botocore.config import Config
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

import cloudenv
from cloudenv.aws import catalog, payloads
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.models import Json
from cloudenv.server.settings import MAX_MESSAGE_BYTES

SUBMIT = {"service": "internal", "operation": "Submit"}
READ = {"service": "sqs", "operation": "ListQueues"}
MISTAKE = {"service": "sqs", "operation": "ListQueues", "paylod": {}}
MALFORMED = ["{", "[]", '{"type": "dance"}', '{"type": "step", "data": 1}']
OVERSIZED = b" " * (MAX_MESSAGE_BYTES + 1)
TROUBLE = {"none": 70, "malformed": 17, "dropped": 10, "oversized": 3}  # Per cent of episodes.
PATIENCE_SECONDS = 300
TOKEN = secrets.token_hex(16)
WEB_INCIDENT = "gen-incident-j1-f1-web"
# Tasks and their seeds.
GENERATED = [
    (WEB_INCIDENT, 0),
    ("gen-bill-easy", 0),
    ("gen-incident-easy", 0),
    (WEB_INCIDENT, 1),
    ("gen-bill-medium", 1),
    ("gen-incident-medium", 1),
]
# An AWS request is made once, with these, and each episode's own are put in their place.
STAND_IN_URL, STAND_IN_KEY = "http://endpoint.invalid", "AKIASTANDIN"
TIMED_TASK, TIMED_STEPS, TIMED_CLIENTS = "medium-task-1", 10, 8


class AwsRequest(NamedTuple):
    method: str
    path: str
    headers: dict[str, bytes]
    body: bytes


class Plan(NamedTuple):
    reset: Json
    steps: list[Json | AwsRequest]
    outcome: Json


class Prepared(Exception):
    """Carries a request out of botocore, before it is sent."""


@cache
def plan_for(task_id: str, seed: int, way: int, by_aws: bool) -> Plan:
    """There are three ways to play each task, so that a mixed-up episode would show in its grade."""
    solution = cloudenv.reference_actions(task_id, seed)
    actions = [*(solution, [MISTAKE, READ, *solution], solution[: len(solution) // 2])[way], SUBMIT]
    steps = [aws_request(action) or action for action in actions] if by_aws else actions
    with cloudenv.Episode(task_id, seed=seed) as episode:
        for action, step in zip(actions, steps, strict=True):
            # A reason has no place on the wire.
            episode.step(action if step is action else action | {"reasoning": None, "intent": None})
        state = {"step_count": episode.observation.step_count, "grade": episode.grade().model_dump()}
    return Plan({"task_id": task_id, "seed": seed}, steps, state)


def aws_request(action: Json) -> AwsRequest | None:
    """The action as botocore would send it. None for one that only /step takes."""
    fields = {"service", "operation", "payload", "region", "reasoning", "intent"}
    if action.get("service") == "internal" or not action.keys() <= fields:
        return None
    operation = catalog.find_operation(action["service"], action["operation"])
    client = aws_client(operation.service, action.get("region") or DEFAULT_REGION)
    try:
        getattr(client, xform_name(operation.name))(
            **payloads.arguments(operation, action.get("payload", {}))
        )
    except Prepared as prepared:
        [request] = prepared.args
    body = request.body.read() if hasattr(request.body, "read") else request.body
    headers = {
        name: value.encode() if isinstance(value, str) else value for name, value in request.headers.items()
    }
    return AwsRequest(request.method, request.url.removeprefix(STAND_IN_URL), headers, body or b"")


@cache
def aws_client(service: str, region: str) -> Any:
    def keep(request: Any, **_: object) -> None:
        raise Prepared(request)

    config = Config(inject_host_prefix=False, retries={"total_max_attempts": 1})
    client = aws_session().create_client(
        service,
        region,
        endpoint_url=STAND_IN_URL,
        aws_access_key_id=STAND_IN_KEY,
        aws_secret_access_key="unchecked",
        config=config,
    )
    client.meta.events.register("before-send", keep)
    return client


@cache
def aws_session() -> Any:
    """It reads nothing of the user's set-up."""
    session = botocore.session.Session(session_vars={"profile": (None, None, None, None)})
    session.set_config_variable("config_file", os.devnull)
    session.set_config_variable("credentials_file", os.devnull)
    return session


@contextmanager
def server(workers: int, **variables: str) -> Iterator[str]:
    command = [sys.executable, "-m", "cloudenv", "serve", "--port", "0", "--workers", str(workers)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        assert process.stderr
        echo = Thread(target=sys.stderr.writelines, args=(process.stderr,))
        banner = process.stderr.readline()
        echo.start()  # A full pipe would block the server.
        try:
            yield re.findall(r"http://\S+", banner)[0]
        finally:
            process.terminate()
            echo.join()


def bearing(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def socket_to(url: str, token: str = TOKEN) -> connect:
    address = url.replace("http", "ws") + "/ws"
    return connect(
        address,
        additional_headers=bearing(token),
        proxy=None,
        max_size=None,
        open_timeout=PATIENCE_SECONDS,
        ping_interval=None,
    )


def http_to(url: str) -> httpx.AsyncClient:
    headers = {"Content-Type": "application/json", **bearing(TOKEN)}
    # Plain HTTP has no use for the certificates, which take longer to load than an episode does to play.
    return httpx.AsyncClient(
        base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, verify=False
    )


async def ask(socket: ClientConnection, frame: Json | str) -> Json:
    await socket.send(frame if isinstance(frame, str) else json.dumps(frame))
    return json.loads(await socket.recv())


async def play_over_ws(url: str, plan: Plan, trouble: str) -> Json | None:
    """The last state, or None if the trouble was of a kind that ends the episode."""
    async with socket_to(url) as socket:
        await ask(socket, {"type": "reset", "data": plan.reset})
        if trouble == "dropped":
            await socket.send(json.dumps({"type": "step", "data": plan.steps[0]}))
            socket.transport.abort()
            return None
        if trouble == "oversized":
            try:
                await ask(socket, OVERSIZED.decode())
            except ConnectionClosed:
                return None
            raise AssertionError("An oversized frame was accepted")
        await step_over(socket, plan.steps, trouble)
        return (await ask(socket, {"type": "state"}))["data"]


async def step_over(socket: ClientConnection, actions: list[Json | AwsRequest], trouble: str) -> None:
    for number, action in enumerate(actions):
        if trouble == "malformed":
            assert (await ask(socket, MALFORMED[number % len(MALFORMED)]))["type"] == "error"
        reply = await ask(socket, {"type": "step", "data": action})
        assert reply["type"] == "observation", reply


async def play_as_an_agent(url: str, plan: Plan, trouble: str) -> Json:
    """Over /ws with an agent's token, on whichever worker. The episode outlives the agent's connection."""
    async with http_to(url) as http:
        started = await post(http, "/reset", plan.reset | {"agent_token": True})
        token, half = started["metadata"]["agent_token"], len(plan.steps) // 2
        async with socket_to(url, token) as socket:
            await step_over(socket, plan.steps[:half], trouble)
            if trouble == "dropped":
                socket.transport.abort()
            if trouble == "oversized":
                with suppress(ConnectionClosed):
                    await ask(socket, OVERSIZED.decode())
        async with socket_to(url, token) as socket:
            await step_over(socket, plan.steps[half:], trouble)
        return await state_of(http, started)


async def play_over_http(url: str, plan: Plan, trouble: str) -> Json:
    """Each step goes to /step, or to the AWS endpoint if the plan has it as a request."""
    async with http_to(url) as http:
        started = await post(http, "/reset", plan.reset)
        named = {"episode_id": started["episode_id"]}
        by_aws = any(isinstance(step, AwsRequest) for step in plan.steps)
        variables = (await http.get("/credentials", params=named)).json() if by_aws else {}
        path = f"{httpx.URL(variables['AWS_ENDPOINT_URL']).path}/" if by_aws else "/step"
        if trouble == "dropped":
            _, writer = await asyncio.open_connection(http.base_url.host, http.base_url.port)
            head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 99"
            writer.write(f'{head}\r\n\r\n{{"action"'.encode())
            writer.close()
        if trouble == "oversized":
            refusal = await http.post(path, content=OVERSIZED)
            assert refusal.status_code == 413 or "RequestEntityTooLarge" in refusal.text
        for number, step in enumerate(plan.steps):
            if trouble == "malformed":
                assert (
                    await http.post("/step", content=MALFORMED[number % len(MALFORMED)])
                ).status_code == 422
            if isinstance(step, AwsRequest):
                await call_aws(http, variables, step)
            else:
                await post(http, "/step", {"action": step | named})
        return await state_of(http, started)


async def call_aws(http: httpx.AsyncClient, variables: dict[str, str], request: AwsRequest) -> None:
    signed = request.headers["Authorization"].replace(
        STAND_IN_KEY.encode(), variables["AWS_ACCESS_KEY_ID"].encode()
    )
    address, headers = (
        variables["AWS_ENDPOINT_URL"] + request.path,
        request.headers | {"Authorization": signed},
    )
    # Built apart from the client, whose own headers are not an SDK's.
    reply = await http.send(httpx.Request(request.method, address, headers=headers, content=request.body))
    assert reply.status_code < 500, reply.text


async def post(http: httpx.AsyncClient, path: str, body: Json) -> Json:
    return (await http.post(path, json=body)).raise_for_status().json()


async def state_of(http: httpx.AsyncClient, started: Json) -> Json:
    return (await http.get("/state", params={"episode_id": started["episode_id"]})).raise_for_status().json()


ROUTES = {"/ws": play_over_ws, "HTTP": play_over_http, "AWS": play_over_http, "agent": play_as_an_agent}


def schedule(number: int, episodes: int) -> tuple[str, list[tuple[Plan, str]]]:
    """A client's route, and each episode's plan and trouble. The generated tasks come first."""
    chance, (turn, index) = random.Random(number), divmod(number, len(ROUTES))
    route, tasks = list(ROUTES)[index], [*GENERATED, *((id, 0) for id in cloudenv.task_ids())]
    chosen = [tasks[(turn * episodes + each) % len(tasks)] for each in range(episodes)]
    troubles = chance.choices(list(TROUBLE), list(TROUBLE.values()), k=episodes)
    plans = [plan_for(*task, chance.randrange(3), route == "AWS") for task in chosen]
    return route, list(zip(plans, troubles, strict=True))


def family_of(task_id: str) -> str:
    if task_id == WEB_INCIDENT:
        return "incidents with web stacks"
    return f"{task_id.split('-')[1]}s" if task_id.startswith("gen-") else "written tasks"


async def crowd(url: str, schedules: list[tuple[str, list[tuple[Plan, str]]]]) -> bool:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    troubles = Counter(trouble for _, episodes in schedules for _, trouble in episodes)
    waits: list[float] = []

    async def client(route: str, episodes: list[tuple[Plan, str]]) -> None:
        for plan, trouble in episodes:
            try:
                state = await ROUTES[route](url, plan, trouble)
                if state is None:
                    outcome = "cut short"
                elif all(state[name] == alone for name, alone in plan.outcome.items()):
                    outcome = "same grade"
                else:
                    outcome = f"WRONG GRADE OR STEP COUNT: {plan.reset}"
            except Exception as error:
                outcome = f"FAILED: {plan.reset} {error!r}"
            for group in ("all", f"by {route}", f"of {family_of(plan.reset['task_id'])}"):
                outcomes[group][outcome] += 1

    everyone = asyncio.gather(*(client(*each) for each in schedules))

    def watch_health() -> None:
        """On a thread of its own, so that it does not queue behind the clients on this event loop."""
        with httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False) as http:
            while not everyone.done():
                waits.append(http.get(f"{url}/health").raise_for_status().elapsed.total_seconds())
                time.sleep(0.1)

    await asyncio.wait_for(asyncio.gather(everyone, asyncio.to_thread(watch_health)), 8 * PATIENCE_SECONDS)
    print(f"{len(schedules)} clients, {troubles.total()} episodes, with trouble: {dict(troubles)}")
    for group, counts in sorted(outcomes.items()):
        print(f"Outcomes, {group}: {dict(counts)}")
    print(
        f"/health answered {len(waits)} times: median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s"
    )
    return set(outcomes["all"]) <= {"same grade", "cut short"}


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
    schedules = [schedule(number, options.episodes) for number in range(options.clients)]
    with server(2, CLOUDENV_TOKEN=TOKEN) as url:
        if not asyncio.run(crowd(url, schedules)):
            sys.exit(1)


if __name__ == "__main__":
    main()
