import json

import pytest

from cloudenv.agents.llm.replies import find_action

ACTION = {"service": "s3", "operation": "PutObject", "payload": {"Body": "it's } true {", "Ok": True}}
TEXT = json.dumps(ACTION)
OTHER = '{"service": "s3", "operation": "DeleteBucket"}'


@pytest.mark.parametrize(
    "reply",
    [
        TEXT,
        f"```json\n{json.dumps(ACTION, indent=2)}\n```",
        f"I'll fix the {{bucket}} now, and it's easy: {TEXT} That's all.",
        f'The policy is {{"Effect": "Deny"}}, so: {TEXT}',
        f"<think>Perhaps {OTHER}? No.</think>\n{TEXT}",
        f"{TEXT}\nand then {OTHER}",
        f"[{TEXT}]",
        repr(ACTION),
        TEXT[:-1] + ",}",
        json.dumps({"thought": "why not", "action": ACTION}),
        f'<tool_call>{{"name": "act", "arguments": {TEXT}}}</tool_call>',
        json.dumps({"name": "act", "arguments": TEXT}),
        json.dumps(ACTION | {"payload": json.dumps(ACTION["payload"]), "region": None}),
    ],
)
def test_an_action_is_found_however_it_is_wrapped(reply):
    assert find_action(reply) == ACTION


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        "null",
        '{"answer": 42}',
        TEXT[:-1],
        f'{{"reasoning": "cut short", "undo": {OTHER}, "payl',
        f"<think>Perhaps {OTHER}",
        "{'service': __import__('os').getcwd()}",
        '{"a":' * 30_000,
        '{"a":' * 20_000 + "1" + "}" * 20_000,
        '{"' + '\\"' * 90_000,
        "{ " * 90_000,
    ],
    ids=lambda reply: reply[:20],
)
def test_no_action_is_made_up(reply):
    assert find_action(reply) is None


def test_a_misspelt_field_is_left_for_the_episode_to_name():
    assert find_action('{"service": "s3", "operaton": "ListBuckets"}') == {
        "service": "s3",
        "operaton": "ListBuckets",
    }
