import asyncio
import importlib
import inspect
import json
import sys

import pytest

import cloudenv
from cloudenv.agents.analyst import briefing
from cloudenv.agents.llm.instructions import TOOL, TOOL_PARAMETERS
from cloudenv.integrations.transcripts import transcript
from cloudenv.integrations.trl import CloudToolEnv


@pytest.fixture
def make():
    gymnasium = pytest.importorskip("gymnasium")
    return lambda **options: gymnasium.make("cloudenv.integrations.gymnasium:CloudEnv-v0", **options)


@pytest.mark.filterwarnings("error")
def test_gymnasium_passes_its_own_checker(make):
    with make(task="medium-task-1") as env:
        importlib.import_module("gymnasium.utils.env_checker").check_env(env.unwrapped)


def test_gymnasium_charges_for_garbage_and_truncates_at_the_limit(make):
    with make(max_steps=2) as env:
        env.reset(options={"task": "easy-task-2"})
        text, reward, *ended, _ = env.step("no JSON")
        assert (json.loads(text)["operation_result"]["status"], reward, ended) == ("error", 0, [False, False])
        text, _, *ended, info = env.step({"service": "注文"})
        assert (json.loads(text)["task_id"], ended, info["score"]) == ("easy-task-2", [False, True], 0.01)
        assert text in env.observation_space


def test_trl_sees_one_tool_with_the_usual_fields():
    methods = {name for name, _ in inspect.getmembers(CloudToolEnv, inspect.isfunction) if name[0] != "_"}
    assert methods == {"reset", "get_reward", "act"}
    assert list(inspect.signature(CloudToolEnv().act).parameters) == list(TOOL_PARAMETERS["properties"])


def test_trl_reuses_an_environment_for_a_fresh_episode():
    env = CloudToolEnv(view="blind")
    assert "BROKEN" not in env.reset(prompt=[], task_id="easy-task-1")
    for action in cloudenv.reference_actions("easy-task-1"):
        env.act(**action)
    assert env.get_reward() == 0.99
    assert "BROKEN" in env.reset(task_id="easy-task-1", view="full", seed=None)
    assert env.get_reward() == 0.01


SWAP_FOR_AN_EASIER_TASK = [
    {"service": "internal", "operation": "Submit"},
    {"service": "internal", "operation": "InitializeEnvironment", "payload": {"task_id": "easy-task-1"}},
]


def test_a_model_in_trl_cannot_swap_its_episode_for_another():
    env = CloudToolEnv("easy-task-2")
    env.reset()
    told = [env.act(**each) for each in SWAP_FOR_AN_EASIER_TASK + cloudenv.reference_actions("easy-task-1")]
    assert all("EpisodeDone" in each for each in told[1:])
    assert (env.episode.task.id, env.get_reward()) == ("easy-task-2", 0.01)


def test_nor_can_one_in_inspect_with_several_calls_in_a_reply(inspect_eval):
    log = inspect_eval(
        [SWAP_FOR_AN_EASIER_TASK + cloudenv.reference_actions("easy-task-1")], tasks="easy-task-2"
    )
    assert log.results.scores[0].metrics["mean"].value == 0.01


def test_inspect_nudges_a_model_that_talks_and_frees_the_episode(inspect_eval):
    log = inspect_eval(["Hello.", *cloudenv.reference_actions("easy-task-1")], tasks="easy-task-1")
    assert log.results.scores[0].metrics["mean"].value == 0.99
    assert "calling the `act` tool" in log.samples[0].messages[3].text
    assert not sys.modules["cloudenv.integrations.inspect"]._episodes


@pytest.mark.parametrize("tools", [False, True])
def test_a_transcript_is_what_the_llm_agent_would_be_sent(cli, model, tools):
    flags = ["--tools"] if tools else []
    first, _ = map(json.loads, cli("transcripts", "hard-task-1", "--seeds", 2, *flags).out.splitlines())
    *prompt, last = first["messages"]
    assert (last["role"], first.get("tools")) == ("assistant", [TOOL] if tools else None)

    turns = [message for message in first["messages"] if message["role"] == "assistant"]
    model.replies = [(200, json.dumps({"choices": [{"message": turn}]})) for turn in turns]
    assert cli("run", "hard-task-1", "--agent", "llm", "--json", *flags).json["mean_score"] == 0.99
    assert model.requests[-1]["messages"] == prompt


def test_a_task_with_nothing_to_solve_has_no_transcript(cli):
    outcome = cli("transcripts", "sandbox")
    assert (outcome.code, outcome.out) == (2, "")


@pytest.mark.parametrize(("extra", "package"), [("gymnasium",) * 2, ("inspect", "inspect_ai"), ("ray",) * 2])
def test_a_missing_extra_names_the_command_that_installs_it(monkeypatch, extra, package):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"cloudenv.integrations.{extra}", raising=False)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"') as raised:
        importlib.import_module(f"cloudenv.integrations.{extra}")
    assert isinstance(raised.value, cloudenv.CloudEnvError)


def test_gymnasium_takes_no_render_mode_but_none(make):
    with make(render_mode=None) as env:
        env.reset(seed=0)
        assert env.render() is env.render_mode is None
    with pytest.raises(cloudenv.CloudEnvError, match="render_mode"):
        importlib.import_module("cloudenv.integrations.gymnasium").CloudGymEnv(render_mode="human")


def test_trl_and_transcripts_leave_the_briefing_out_unless_asked(cli):
    advice = briefing(cloudenv.Episode("unused-volumes").observation)
    prompts = [
        CloudToolEnv("unused-volumes").reset(),
        transcript("unused-volumes")["messages"][1]["content"],
        cli("transcripts", "unused-volumes").json["messages"][1]["content"],
        CloudToolEnv("unused-volumes", analyst=True).reset(),
        cli("transcripts", "unused-volumes", "--analyst").json["messages"][1]["content"],
    ]
    assert [advice in each for each in prompts] == [False, False, False, True, True]


@pytest.mark.parametrize("asked", [{}, {"analyst": True}])
def test_inspect_leaves_the_briefing_out_unless_asked(inspect_ai, asked):
    from inspect_ai.solver import TaskState

    from cloudenv.integrations.inspect import cloudenv_task

    task = cloudenv_task("unused-volumes", **asked)
    state = TaskState("mockllm/model", task.dataset[0].id, 1, "", [])
    asyncio.run(task.setup(state, None))
    asyncio.run(task.cleanup(state))
    assert (briefing(cloudenv.Episode("unused-volumes").observation) in state.messages[1].text) == bool(asked)
