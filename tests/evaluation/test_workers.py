"""Processes and a real Ray give what one process gives, even when a worker is killed in mid-episode."""

import os
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
AGENTS = "tests.evaluation.doomed_agent"
EPISODES = ("run", "easy-task-1", "--seeds", 4, "--max-steps", 5, "--json")


@pytest.fixture
def survives_a_kill(cli, tmp_path, monkeypatch):
    grave = tmp_path / "grave"
    monkeypatch.setenv("CLOUDENV_TEST_GRAVE", str(grave))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def check(*flags):
        alone = cli(*EPISODES, "--agent", "random", "--out", tmp_path / "alone")
        spread = cli(*EPISODES, "--agent", f"{AGENTS}:Doomed", "--out", tmp_path / "spread", *flags)
        assert int(grave.read_text()) != os.getpid()
        assert spread.untimed == alone.untimed
        assert len((tmp_path / "spread" / "results.ndjson").read_text().splitlines()) == 1 + 4
        traces = [
            {file.name: file.read_bytes() for file in (tmp_path / folder).glob("*.jsonl")}
            for folder in ("alone", "spread")
        ]
        assert len(traces[0]) == 4
        assert traces[0] == traces[1]

    return check


def test_local_processes(survives_a_kill):
    survives_a_kill("--workers", 2)


@pytest.fixture
def ray_address(survives_a_kill, tmp_path, monkeypatch):
    """A real cluster that stays on loopback."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Ray's switch for loopback only, on any system. It is read on import.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    # Without this file, Ray asks the cloud's metadata service where it runs, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0")
    monkeypatch.setenv("HOME", str(tmp_path))
    ray = pytest.importorskip("ray")
    small = {"num_cpus": 1, "object_store_memory": 80 * 2**20}
    with ray.init("local", include_dashboard=False, log_to_driver=False, **small) as cluster:
        address = cluster.address_info["address"]
        assert address.startswith("127.0.0.1:")
        yield address


def test_ray_and_its_example(survives_a_kill, ray_address, capsys, cli, tmp_path):
    survives_a_kill("--ray", ray_address)
    cli("run", "sandbox", "--command", "echo far", "--ray", ray_address, "--out", tmp_path / "command")
    assert (tmp_path / "command" / "sandbox-seed0.log").read_text() == "far\n"
    runpy.run_path(str(ROOT / "examples" / "ray_run.py"))
    assert capsys.readouterr().out == "score 0.99\n"


def test_ray_is_joined_and_never_started(cli, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("a cluster was started"))
    outcome = cli("run", "easy-task-1", "--agent", "noop", "--ray", "local")
    assert outcome.code == 2 and "ray start --head" in outcome.err


def test_an_agents_crash_ends_only_its_episode(cli):
    outcome = cli(*EPISODES, "--agent", f"{AGENTS}:Crashing")
    assert [(each["score"], each["failure"]) for each in outcome.json["episodes"]] == [(0.01, "agent")] * 4
    assert "KeyError: 'oops'" in outcome.err
    assert 'in act\n    raise KeyError("oops")' in outcome.json["episodes"][0]["traceback"]
