import json

import pytest

import cloudenv
from cloudenv.agents import SUBMIT, LLMSettings
from cloudenv.agents.analyst import briefing
from cloudenv.agents.llm import agent
from cloudenv.errors import CloudEnvError

LIST = {"service": "sqs", "operation": "ListQueues"}


@pytest.fixture
def play(cli, model):
    def run(*replies, flags=(), task="hard-task-1"):
        model.replies = list(replies)
        return cli("run", task, "--agent", "llm", "--json", *flags)

    return run


@pytest.fixture
def fix():
    return cloudenv.reference_actions("hard-task-1")


def test_a_task_is_solved_through_rate_limits_and_garbage(play, model, fix):
    noise = [(429, "slow down"), (503, ""), (200, "<html>"), (200, '{"choices": []}'), "Let me think.", None]
    (episode,) = play(LIST, *noise, *(f"```json\n{json.dumps(action)}\n```" for action in fix)).json[
        "episodes"
    ]
    assert (episode["score"], episode["failure"]) == (0.99, None)
    answered = episode["steps"] + 2
    assert (episode["input_tokens"], episode["output_tokens"]) == (100 * answered, 10 * answered)
    last = model.requests[-1]
    assert "tools" not in last
    assert [message["role"] for message in last["messages"]] == [
        "system",
        "user",
        *["assistant", "user"] * (answered - 1),
    ]
    assert "BROKEN" in last["messages"][1]["content"]
    assert "QueueUrls" in last["messages"][3]["content"]


def test_each_of_several_tool_calls_is_a_step_and_gets_its_own_result(play, model, fix):
    outcome = play([LIST, {"service": "sqz"}], ['{"service": "s'], fix, flags=["--tools"])
    assert outcome.json["mean_score"] == 0.99
    request = model.requests[1]
    assert request["tools"][0]["function"]["name"] == "act"
    first, second = request["messages"][-2:]
    assert (first["tool_call_id"], second["tool_call_id"]) == ("c1-0", "c1-1")
    assert first["content"].startswith("success")
    assert second["content"].startswith("error")


def test_a_model_that_never_acts_is_graded_as_the_agents_failure(play, model):
    outcome = play("As a language model, I \x1b[2J cannot.")
    assert (outcome.code, outcome.json["mean_score"], len(model.requests)) == (0, 0.01, 5)
    assert outcome.json["summary"]["agent_failures"] == 1


@pytest.mark.parametrize(
    ("reply", "requests"), [((429, "busy"), 3), ((200, "oops"), 3), ((404, "no model"), 1)]
)
def test_a_providers_failure_has_no_score(play, model, reply, requests):
    outcome = play(reply, flags=["--retries", 2])
    assert (outcome.code, outcome.json["mean_score"], len(model.requests)) == (1, None, requests)
    assert outcome.json["summary"]["provider_failures"] == 1
    assert reply[1] in outcome.err


def test_a_refused_key_is_not_repeated(play, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", "a-secret-that-is-wrong")
    outcome = play(SUBMIT, flags=["--out", tmp_path])
    assert "HTTP 401" in outcome.err
    assert "a-secret" not in outcome.out + outcome.err + "".join(
        file.read_text() for file in tmp_path.iterdir()
    )


def test_a_full_context_starts_again_from_the_state_and_a_recap(play, model, fix):
    outcome = play(LIST, (400, "This model's maximum context length is 4096 tokens"), *fix)
    assert outcome.json["mean_score"] == 0.99
    _, user = model.requests[2]["messages"]
    assert '1. {"service":"sqs","operation":"ListQueues"} -> success' in user["content"]


def test_a_long_conversation_stays_bounded(play, model, monkeypatch):
    monkeypatch.setattr(agent, "MAX_CONVERSATION_CHARACTERS", 30_000)
    play(LIST | {"reasoning": "x" * 5000}, flags=["--max-steps", 20])
    assert len(model.requests) == 20
    assert max(len(json.dumps(request["messages"])) for request in model.requests) < 31_000


def test_the_blind_view_tells_the_model_only_the_objective(play, model):
    play(SUBMIT, flags=["--view", "blind", "--temperature", 0, "--max-tokens", 7, "--model", "other"])
    (request,) = model.requests
    assert "The account:" not in request["messages"][1]["content"]
    assert (request["temperature"], request["max_tokens"], request["model"]) == (0, 7, "other")


def test_without_a_key_it_says_what_to_set(no_model):
    with pytest.raises(CloudEnvError, match="Set HF_TOKEN"):
        LLMSettings.from_environment()


def test_one_providers_key_is_not_chosen_for_another(no_model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai")
    with pytest.raises(CloudEnvError, match="No API key"):
        LLMSettings.from_environment()
    monkeypatch.setenv("HF_TOKEN", "hf")
    assert LLMSettings.from_environment().api_key == "hf"
    assert LLMSettings.from_environment(base_url="https://api.openai.com/v1").api_key == "openai"


@pytest.mark.parametrize("url", ["localhost:8080", "http://", "http://[", "http://localhost:port"])
def test_an_endpoint_must_be_a_url(no_model, url):
    with pytest.raises(CloudEnvError, match="must be a URL"):
        LLMSettings.from_environment(base_url=url)


def test_the_analysts_briefing_is_in_the_prompt_unless_switched_off(play, model):
    advice = briefing(cloudenv.Episode("rightsize").observation)
    play(SUBMIT, task="rightsize")
    play(SUBMIT, task="rightsize", flags=["--no-analyst"])
    assert [advice in request["messages"][1]["content"] for request in model.requests] == [True, False]
