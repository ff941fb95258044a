"""The same calls give the same grade by every route."""

import json

import pytest

import cloudenv
from cloudenv.agents import SUBMIT
from cloudenv.integrations.trl import CloudToolEnv, dataset_rows

TASK, SEED = "hard-task-1", 3


def by_episode(actions):
    with cloudenv.Episode(TASK, seed=SEED) as episode:
        for action in actions:
            episode.step(action)
        return episode.grade()


@pytest.fixture(scope="module")
def actions():
    """A mistake, half a fix and some harm: a score that no route can reach by accident."""
    mistake = {"service": "sqs", "operation": "ListQueuez"}
    harm = {"service": "sqs", "operation": "DeleteQueue", "payload": {"QueueUrl": "billing"}}
    return [mistake, *cloudenv.reference_actions(TASK, seed=SEED)[:2], harm, SUBMIT]


@pytest.fixture(scope="module")
def grade(actions):
    grade = by_episode(actions)
    assert 0.01 < grade.score < 0.5
    assert grade.violations
    return grade


@pytest.mark.parametrize("flags", [[], ["--tools"], ["--serve"]], ids=["json", "tools", "server"])
def test_the_llm_agent(cli, model, actions, grade, flags, tmp_path):
    model.replies = [actions] if "--tools" in flags else list(actions)
    outcome = cli("run", TASK, "--seed", SEED, "--agent", "llm", "--json", "--out", tmp_path, *flags)
    (episode,) = outcome.json["episodes"]
    assert (episode["score"], episode["violations"]) == (grade.score, len(grade.violations))
    _, *steps = (tmp_path / f"{TASK}-seed{SEED}.jsonl").read_text().splitlines()
    assert [json.loads(step)["action"] for step in steps] == actions


def test_gymnasium(actions, grade):
    gymnasium = pytest.importorskip("gymnasium")
    with gymnasium.make("cloudenv.integrations.gymnasium:CloudEnv-v0", task=TASK) as env:
        env.reset(seed=SEED)
        steps = [env.step(json.dumps(action)) for action in actions]
    assert steps[-1][2:] == (True, False, grade.model_dump())
    assert sum(step[1] for step in steps) == pytest.approx(grade.score - 0.01)


def test_trl(actions, grade):
    env = CloudToolEnv()
    env.reset(**dataset_rows([TASK], [SEED])[0])
    for action in actions:
        env.act(**action)
    assert (env.get_reward(), env.episode.grade()) == (grade.score, grade)


def test_inspect(inspect_eval, actions, grade):
    (sample,) = inspect_eval(actions, tasks=TASK, seed=SEED).samples
    (score,) = sample.scores.values()
    assert (score.value, score.metadata) == (grade.score, grade.model_dump())
