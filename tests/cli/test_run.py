import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import cloudenv

ROOT = Path(__file__).parents[2]


def test_tasks_lists_every_written_task(cli):
    listed = cli("tasks", "--json").json
    assert {row["id"] for row in listed} >= set(cloudenv.task_ids())
    table = cli("tasks").out
    assert all(row["id"] in table for row in listed)


def test_help_and_tasks_load_neither_moto_nor_openenv():
    program = (
        "import sys; from cloudenv.cli import app\n"
        "for arguments in ['--version'], ['--help'], ['run', '--help'], ['tasks']:\n"
        "    app(arguments, standalone_mode=False)\n"
        "print(sorted({'moto', 'openenv', 'openai'} & set(sys.modules)))"
    )
    out = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert out.startswith(f"cloudenv {version('cloudenv')}\n") and "easy-task-1" in out
    assert out.endswith("[]\n")


@pytest.mark.parametrize(("agent", "score"), [("reference", 0.99), ("noop", 0.01)])
def test_run_reports_each_episode(cli, agent, score):
    report = cli(
        "run", "easy-task-1", "hard-task-1", "--agent", agent, "--seed", 4, "--seeds", 2, "--json"
    ).json
    assert [
        (each["task_id"], each["seed"], each["score"], each["solved"]) for each in report["episodes"]
    ] == [
        (task, seed, score, agent == "reference")
        for task in ("easy-task-1", "hard-task-1")
        for seed in (4, 5)
    ]
    assert report["mean_score"] == score


def test_the_scoreboard_has_episodes_groups_and_the_mean(cli):
    outcome = cli("run", "easy-task-1", "medium-task-1", "--trials", 2)
    rows = [line.split() for line in outcome.out.splitlines()]
    assert ["easy-task-1", "0", "0.99", "yes"] in [row[:4] for row in rows]
    assert ["repair", "4", "0.99", "0.99-0.99", "100%", "100%"] in [row[:6] for row in rows]
    assert (rows[-1], outcome.err) == (["Mean", "score:", "0.99"], "")


def test_the_random_agent_repeats_itself_and_makes_real_calls(cli, tmp_path):
    for folder in "ab":
        cli(
            "run",
            "medium-task-1",
            "--agent",
            "random",
            "--max-steps",
            20,
            "--trials",
            2,
            "--out",
            tmp_path / folder,
        )
    first, again, other = (
        (tmp_path / name).read_text()
        for name in (
            "a/medium-task-1-seed0.jsonl",
            "b/medium-task-1-seed0.jsonl",
            "a/medium-task-1-seed0-trial1.jsonl",
        )
    )
    assert first == again != other
    steps = [json.loads(line) for line in first.splitlines()[1:]]
    assert len(steps) == 20
    assert any(step["observation"]["operation_result"]["status"] == "success" for step in steps)


def test_a_task_without_a_step_limit_still_ends(cli, model):
    model.replies = [[{"service": "internal", "operation": "Skip"}] * 60]
    assert cli("run", "sandbox", "--agent", "llm", "--json").json["episodes"][0]["steps"] == 100


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["easy-tsk-1"], "easy-task-1"),
        (["missing.yaml"], "missing.yaml"),
        (["easy", "--agent", "refrence"], "Did you mean 'reference'?"),
        (["easy", "--agent", "nowhere:Agent"], "No module named 'nowhere'"),
        (["easy", "--agent", "llm"], "HF_TOKEN"),
        (["easy", "--workers", 2, "--concurrency", 2], "cannot be combined"),
        (["easy", "--command", "no-such-agent --go"], "Cannot run no-such-agent"),
        (["easy", "--command", " "], "empty"),
        (["easy", "--command", "echo '"], "not valid shell"),
        (["easy", "--command", "true", "--agent", "noop"], "cannot be combined"),
        (["easy", "--command", "true", "--serve"], "cannot be combined"),
        (["easy", "--command", "true", "--timeout", "nan"], "--timeout"),
        (["easy", "--command", "true", "--start-time", "soon"], "'soon'"),
        (["easy", "--isolate"], "only for --command"),
        (["easy", "--seeds", 10**9], "at most"),
        (["easy", "--out", ROOT / "pyproject.toml"], "pyproject.toml"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(cli, no_model, arguments, cause):
    outcome = cli("run", *arguments)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


def test_a_model_without_the_llm_agent_is_not_taken_to_have_played(cli):
    assert "the agent is reference" in cli("run", "easy-task-1", "--model", "mine").err
