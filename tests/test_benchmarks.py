"""Nothing is timed here. The workloads reach into the builder, and must keep up with it."""

import asyncio

from benchmarks import load, versus_moto
from benchmarks.workload import TASK, on_cloudenv, ten_steps
from cloudenv import Episode
from cloudenv.server.local import local_server
from cloudenv.server.settings import Settings
from cloudenv.tasks.catalog import known_task


def test_the_calls_that_build_a_pipeline_with_a_database_are_recorded():
    seed = next(
        seed
        for seed in range(20)
        if any(id.startswith("rds:") for id in known_task("gen-repair-hard", seed).nodes)
    )
    operations = [operation for _, operation, _, _ in versus_moto._calls_that_build(seed)]
    assert {"CreateDBSubnetGroup", "CreateDBInstance"} <= set(operations)


def test_the_load_run_plays_by_every_route(monkeypatch, capsys):
    monkeypatch.setattr(load, "GENERATED", [])
    schedules = [load.schedule(number, 1) for number in range(len(load.ROUTES))]
    assert any(isinstance(step, load.AwsRequest) for step in load.plan_for("easy-task-1", 0, 0, True).steps)
    with local_server(Settings(token=load.TOKEN)) as url:
        assert asyncio.run(load.crowd(url, schedules)), capsys.readouterr().out


def test_every_timed_step_succeeds():
    assert on_cloudenv(Episode(TASK), ten_steps()).observation.step_count == 10
