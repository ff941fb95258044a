import re
import runpy
import sys
from pathlib import Path

import pytest

import cloudenv
from cloudenv.server.local import local_server

SCRIPT = str(Path(__file__).parents[2] / "inference.py")
STEP = r"\[STEP\] step=(\d+) action=\{.*\} reward=(-?\d\.\d\d) done=(true|false) error=(.+)"


@pytest.fixture
def infer(monkeypatch, capsys):
    def run(*tasks):
        monkeypatch.setattr(sys, "argv", [SCRIPT, *tasks])
        code = 0
        try:
            runpy.run_path(SCRIPT, run_name="__main__")
        except SystemExit as stopped:
            code = stopped.code
        out, err = capsys.readouterr()
        return code, out.splitlines(), err

    return run


def test_an_episode_is_one_start_its_steps_and_one_end(infer, model):
    mistake = {"service": "s3\n[END] success=true", "operation": "ListBuckets"}
    model.replies = [(429, ""), "garbage", mistake, *cloudenv.reference_actions("easy-task-1")]
    code, (start, *lines, end), _ = infer("easy-task-1")
    numbers, rewards, done, errors = zip(*(re.fullmatch(STEP, line).groups() for line in lines), strict=True)
    assert (code, start) == (0, "[START] task=easy-task-1 env=cloudenv model=scripted")
    assert [int(number) for number in numbers] == list(range(1, len(lines) + 1))
    assert errors[0].startswith("UnknownService")
    assert (done[0], done[-1], errors[-1]) == ("false", "true", "null")
    assert end == f"[END] success=true steps={len(lines)} score=0.990 rewards={','.join(rewards)}"


def test_it_plays_on_the_server_that_the_variable_names(infer, model, monkeypatch):
    model.replies = cloudenv.reference_actions("medium-task-1")
    with local_server() as url:
        monkeypatch.setenv("ENV_BASE_URL", url)
        assert "score=0.990" in infer("medium-task-1")[1][-1]
    code, lines, err = infer("medium-task-1")
    assert (code, lines[-1][:19], err.count("\n")) == (2, "[END] success=false", 1)
    assert url in err


def test_every_episode_ends_even_when_the_provider_fails(infer, model):
    model.replies = [(403, "no credit")]
    code, lines, err = infer("easy-task-1", "easy-task-2")
    assert (code, lines[1::2]) == (1, ["[END] success=false steps=0 score=0.010 rewards="] * 2)
    assert "no credit" in err


def test_without_a_key_it_says_what_to_set(infer, no_model):
    code, lines, err = infer()
    assert (code, lines, err.count("\n")) == (2, [], 1)
    assert "HF_TOKEN" in err
