"""What providers ask of a conversation, and how they word a refusal."""

import json

import pytest

import cloudenv
from cloudenv.agents import SUBMIT, LLMSettings, ProviderError
from cloudenv.agents.llm import agent
from cloudenv.agents.llm.refusals import is_a_full_context
from tests.scripted_model import as_function

LIST = {"service": "sqs", "operation": "ListQueues"}
SIGNATURE = {"google": {"thought_signature": "CvcQAdHtim/pKv+c0ClP=="}}
SIGNED = {
    "reasoning_content": "Look first.",
    "tool_calls": [
        {"id": "a", "type": "function", "function": as_function(LIST), "extra_content": SIGNATURE},
        {"id": "b", "type": "function", "function": as_function(LIST)},
    ],
}
FULL = 400, "The input token count (134123) exceeds the maximum number of tokens allowed (131072)."


def saying(**message):
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": None, **message}}]})


@pytest.fixture
def play(model, request):
    def run(*replies, **settings):
        """Gives the model's turns in each request. Each test has a model of its own, to learn about."""
        model.replies = list(replies)
        player = agent.LLMAgent(LLMSettings.from_environment(model=request.node.name, **settings))
        episode = cloudenv.Episode("sandbox")
        while not episode.done:
            episode.step(player.act(episode.observation))
        return [[each for each in sent["messages"] if each["role"] == "assistant"] for sent in model.requests]

    return run


def signatures(turn):
    return turn.get("reasoning_content"), [call.get("extra_content") for call in turn["tool_calls"]]


def test_thinking_and_signatures_go_back_as_they_came(play):
    text = saying(content=json.dumps(LIST), reasoning_content="", reasoning=None, annotations=[])
    *_, (signed, unusable, plain) = play(
        saying(**SIGNED), saying(reasoning_content="Hm."), text, SUBMIT, tools=True
    )
    assert signatures(signed) == ("Look first.", [SIGNATURE, None])
    assert unusable["reasoning_content"] == "Hm."
    assert plain == {"role": "assistant", "content": json.dumps(LIST), "reasoning_content": ""}


def test_a_restart_keeps_the_latest_turn_unless_that_is_too_long_as_well(play, model):
    _, _, before, (kept,), bare = play(saying(**SIGNED), saying(**SIGNED), FULL, FULL, SUBMIT, tools=True)
    assert (len(before), signatures(kept), bare) == (2, ("Look first.", [SIGNATURE, None]), [])
    assert [each.get("tool_call_id") for each in model.requests[3]["messages"][3:]] == ["a", "b"]


def test_thinking_counts_towards_the_conversations_limit(play, monkeypatch):
    monkeypatch.setattr(agent, "MAX_CONVERSATION_CHARACTERS", 19_000)
    long = saying(**SIGNED | {"reasoning_content": "x" * 4000})
    turns = play(*[long] * 5, SUBMIT, tools=True)
    assert [len(each) for each in turns] == [0, 1, 2, 3, 1, 2]


def test_thinking_that_is_refused_is_not_sent_again(play):
    refusal = 400, "'messages.2' : property 'reasoning_content' is unsupported"
    *_, turns = play(saying(**SIGNED), refusal, saying(**SIGNED), SUBMIT, tools=True)
    assert list(map(signatures, turns)) == [(None, [SIGNATURE, None])] * 2


def test_max_completion_tokens_stands_in_from_the_first_refusal_on(play, model):
    refusal = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    play((400, refusal), LIST, SUBMIT, max_tokens=7, retries=0)
    play(SUBMIT, max_tokens=7, retries=0)
    limits = [(each.get("max_tokens"), each.get("max_completion_tokens")) for each in model.requests]
    assert limits == [(7, None), *[(None, 7)] * 3]


def test_a_limit_that_is_out_of_range_is_reported(play, model):
    with pytest.raises(ProviderError, match="at most 8192"):
        play((400, "max_tokens must be at most 8192"), max_tokens=9000)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (
            422,
            "Input validation error: `inputs` tokens + `max_new_tokens` must be \\u003c= 4096. Given: 4091",
        ),
        (422, "Input validation error: `inputs` must have less than 4096 tokens. Given: 5000"),
        (200, '{"error": "Input validation error: `inputs` must have less than 4096 tokens. Given: 5000"}'),
        (400, "The decoder prompt (length 5000) is longer than the maximum model length of 4096."),
        (400, "max_tokens must be at least 1, got -160."),
        (
            400,
            "'max_tokens' or 'max_completion_tokens' is too large: 500. This model's maximum context length is",
        ),
        FULL,
        (400, "Unable to submit request because the input token count is 40000 but model only supports"),
    ],
)
def test_a_full_context_starts_the_conversation_again(play, status, body):
    assert list(map(len, play(LIST, (status, body), SUBMIT, max_tokens=500))) == [0, 1, 0]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (429, "Request too large: too many tokens per minute"),
        (504, "The upstream took too long"),
        (422, "Input validation error: `inputs` cannot be empty"),
        (400, "Function call is missing a thought_signature in functionCall parts."),
    ],
)
def test_other_refusals_are_not_a_full_context(status, body):
    assert not is_a_full_context(status, body)
