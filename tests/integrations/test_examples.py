import os
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

import cloudenv
from cloudenv.agents import SUBMIT

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(monkeypatch, capsys, tmp_path):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_own_agent(cli, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    assert cli("run", "easy-task-1", "--agent", "own_agent:DenyRemover", "--json").json["mean_score"] == 0.99


def test_gymnasium(example):
    pytest.importorskip("gymnasium")
    assert example("gymnasium_loop.py").endswith("score 0.99\n")


def test_inspect(example, inspect_ai):
    assert example("inspect_eval.py").endswith("score 0.01\n")


@pytest.mark.skipif("GRPO_MODEL" not in os.environ, reason="needs the trl extra and a model in GRPO_MODEL")
def test_grpo(example):
    out = example("grpo.py", os.environ["GRPO_MODEL"], "--task", "easy-task-1")
    assert "rewards/CloudToolEnv/mean" in out


def test_the_verifiers_resets_give_rewards_that_add_up_to_the_score():
    """verifiers itself is not installed here. It resets, steps and sums with this same client."""
    from openenv import GenericEnvClient

    from cloudenv.server.local import local_server

    resets = tomllib.loads((EXAMPLES / "verifiers.toml").read_text())["env"]["taskset"]["resets"]
    totals = []
    with local_server() as url, GenericEnvClient(base_url=url).sync() as client:
        for reset in resets:
            client.reset(**reset)
            *steps, last = map(client.step, [*cloudenv.reference_actions(reset["task_id"]), SUBMIT])
            assert not any(each.reward or each.observation["current_pipeline_state"] for each in steps)
            assert not any(each.observation["solved"] for each in steps)
            totals.append(last.reward)
    assert totals == pytest.approx([0.99, 0.99])
