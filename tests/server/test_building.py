"""Builds hold up nothing else, and a client can ask for them ahead."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from cloudenv.client import CloudEnv
from cloudenv.models import Options
from cloudenv.tasks import cache
from cloudenv.tasks.ahead import builders
from cloudenv.tasks.orders import order_for
from tests.helpers import SKIP, SUBMIT

TASK = "gen-repair-easy"


def test_warm_resets_and_steps_go_on_while_cold_ones_wait(server, monkeypatch):
    ended = [server.reset(task_id="sandbox", seed=8000 + each) for each in range(2)]
    for each in ended:
        server.step(each, SUBMIT)
    arrived, released, promise = threading.Semaphore(0), threading.Event(), Future()
    build, hurry = cache.build, builders.hurry

    def slow_builder(order):
        if order.is_built:
            return hurry(order)
        arrived.release()
        return promise if order.is_seeded else None

    monkeypatch.setattr(builders, "hurry", slow_builder)
    monkeypatch.setattr(cache, "build", lambda *arguments: released.wait(60) and build(*arguments))
    again = {"service": "internal", "operation": "InitializeEnvironment", "task_id": TASK}
    with ThreadPoolExecutor(6) as clients, server.socket() as ask:
        cold = [
            *(clients.submit(server.step, each, again) for each in ended),
            clients.submit(server.post, "/reset", {"task_id": TASK, "seed": 8000}),
            clients.submit(
                server.post, "/reset", {"task_id": "sandbox", "start_time": "2045-01-01T00:00:00Z"}
            ),
        ]
        over_ws = clients.submit(ask, {"type": "reset", "data": {"task_id": TASK, "seed": 8001}})
        try:
            assert all(arrived.acquire(timeout=30) for _ in range(5))
            assert server.step(server.reset(task_id="sandbox"), SKIP).json()["observation"]["step_count"] == 1
            assert not any(each.done() for each in (*cold, over_ws))
        finally:
            released.set()
            promise.set_result(None)  # as when a builder dies
        assert [each.result().json()["observation"]["task_id"] for each in cold] == [TASK] * 3 + ["sandbox"]
        assert over_ws.result()["data"]["observation"]["task_id"] == TASK


def test_seeds_are_prefetched_over_http_and_by_the_client(server):
    assert server.post("/prefetch", {"task_id": TASK, "seeds": [8010], "split": "test"}).json() == {
        "seeds": 1
    }
    with CloudEnv(server.url).sync() as env:
        env.reset(task_id="sandbox")
        assert env.prefetch(TASK, range(8011, 8012), split="test") is None
        assert env.step(SKIP | {"reasoning": "prefetch"}).observation.step_count == 1
    builders.wait_until_idle()
    assert all(order_for(TASK, Options(seed=seed, split="test")).is_built for seed in (8010, 8011))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"task_id": "pipelines/easy-task-1.yaml", "seeds": [0]}, 404, "Unknown task"),
        ({"task_id": TASK, "seeds": [-1]}, 422, "seeds.0"),
        ({"task_id": TASK}, 422, "seeds: Field required"),
        ({"task_id": TASK, "seeds": [0], "start_time": "soon"}, 400, "start_time"),
    ],
)
def test_a_bad_prefetch_is_refused(server, body, status, cause):
    reply = server.post("/prefetch", body)
    assert reply.status_code == status and cause in reply.json()["detail"]
    with server.socket() as ask:
        assert cause in ask({"type": "prefetch", "data": body})["data"]["message"]
        assert ask({"type": "state"})["type"] == "state"
