"""Flows that an agent builds for itself in the sandbox."""

import io
import json
import zipfile

import pytest

from cloudenv import Episode
from tests.helpers import allow, call, log_of, ok, play, policy, queue, role, url

TOPIC = "arn:aws:sns:us-east-1:123456789012:news"
DETAIL = {"n": 2, "who": 'A "B"', "items": [{"sku": "x"}]}
PUT_EVENT = call(
    "events", "PutEvents", Entries=[{"Source": "shop", "DetailType": "sale", "Detail": json.dumps(DETAIL)}]
)


@pytest.fixture
def episode():
    """With a queue that lets the services in, one that does not, and a rule."""
    services = {"Service": ["events.amazonaws.com", "sns.amazonaws.com"]}
    admits = policy(allow("sqs:SendMessage", queue("open"), Principal=services))
    episode = Episode("sandbox")
    ok(episode, call("sqs", "CreateQueue", QueueName="open", Attributes={"Policy": admits}))
    ok(episode, call("sqs", "CreateQueue", QueueName="shut"))
    ok(episode, call("events", "PutRule", Name="sales", EventPattern={"source": ["shop"]}))
    return episode


def target(name, **settings):
    return call("events", "PutTargets", Rule="sales", Targets=[{"Id": "1", "Arn": queue(name), **settings}])


def bodies(episode, name):
    received = ok(episode, call("sqs", "ReceiveMessage", QueueUrl=url(name), MaxNumberOfMessages=10))
    return [message["Body"] for message in received.get("Messages", [])]


def template(text):
    paths = {"n": "$.detail.n", "who": "$.detail.who", "item": "$.detail.items[0]"}
    return {"InputTransformer": {"InputPathsMap": paths, "InputTemplate": text}}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"Input": '"ping"'}, "ping"),
        ({"InputPath": "$.detail"}, DETAIL),
        (
            template('{"n": <n>, "who": <who>, "item": <item>}'),
            {"n": 2, "who": 'A "B"', "item": {"sku": "x"}},
        ),
        (template('"<who> bought <n> <aws.events.rule-name>"'), 'A "B" bought 2 sales'),
    ],
)
def test_a_target_gets_the_input_that_it_asks_for(episode, settings, expected):
    play(episode, [target("open", **settings), PUT_EVENT])
    assert [json.loads(body) for body in bodies(episode, "open")] == [expected]


@pytest.mark.parametrize(("dead_letters", "expected"), [("open", [DETAIL]), ("shut", [])])
def test_a_refused_event_goes_to_the_targets_dead_letter_queue(episode, dead_letters, expected):
    play(episode, [target("shut", DeadLetterConfig={"Arn": queue(dead_letters)}), PUT_EVENT])
    assert [json.loads(body)["detail"] for body in bodies(episode, dead_letters)] == expected


def test_a_refused_message_goes_to_the_subscriptions_dead_letter_queue(episode):
    redrive = {"RedrivePolicy": json.dumps({"deadLetterTargetArn": queue("open")})}
    ok(episode, call("sns", "CreateTopic", Name="news"))
    ok(
        episode,
        call("sns", "Subscribe", TopicArn=TOPIC, Protocol="sqs", Endpoint=queue("shut"), Attributes=redrive),
    )
    ok(episode, call("sns", "Publish", TopicArn=TOPIC, Message="hello"))
    assert [json.loads(body)["Message"] for body in bodies(episode, "open")] == ["hello"]


def test_a_function_with_a_bare_role_says_why_it_does_nothing(episode):
    code = io.BytesIO()
    zipfile.ZipFile(code, "w").close()
    trust = policy(allow("sts:AssumeRole", Principal={"Service": "lambda.amazonaws.com"}))
    settings = {"Role": role("bare"), "Runtime": "python3.12", "Handler": "app.handler"}
    ok(episode, call("iam", "CreateRole", RoleName="bare", AssumeRolePolicyDocument=trust))
    ok(
        episode,
        call("lambda", "CreateFunction", FunctionName="own", Code={"ZipFile": code.getvalue()}, **settings),
    )
    ok(episode, call("lambda", "Invoke", FunctionName="own"))
    assert "never runs uploaded code" in log_of(episode, "/aws/lambda/own")
