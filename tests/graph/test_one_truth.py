"""The graph says that a connection delivers exactly when a test event gets through it."""

import contextlib
from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cloudenv.aws import access
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ROOT_ARN, queue_url
from cloudenv.engine import new_account
from cloudenv.graph.application import Application
from cloudenv.graph.checks import check
from cloudenv.graph.connections import KINDS
from cloudenv.graph.context import context_of
from cloudenv.graph.kind import ends
from cloudenv.simulation.producers import send_in
from cloudenv.tasks import faults
from cloudenv.tasks.cache import built_task
from cloudenv.tasks.catalog import known_task
from cloudenv.tasks.faults.fault import FaultSite
from cloudenv.tasks.setup.calls import empty_account, perform
from cloudenv.tasks.setup.pipeline import build_pipeline
from tests.graph.single_connection import single_connection


def log(account, group):
    with contextlib.suppress(AwsError):
        return [
            each["message"]
            for each in account.call("logs", "FilterLogEvents", {"logGroupName": group})["events"]
        ]
    return []


def arrivals(account, link):
    """A count that rises when something gets through, read with the calls that an agent has."""
    name = link.target_name
    if link.source.startswith("ec2:"):
        return sum("Connected" in line for line in log(account, f"/app/{link.source_name}"))
    if (
        link.source.startswith("lambda:")
        and link.kind.via != "dead-letter"
        and not link.target.startswith("lambda:")
    ):
        succeeded = f"{link.kind.action} on {account.inventory.get(link.target).arn} succeeded"
        return sum(succeeded in line for line in log(account, f"/aws/lambda/{link.source_name}"))
    if link.target.startswith("lambda:"):
        return sum("Received" in line for line in log(account, f"/aws/lambda/{name}"))
    if link.target.startswith("s3:"):
        return account.call("s3", "ListObjectsV2", {"Bucket": name})["KeyCount"]
    name = name if link.target.startswith("sqs:") else "tap"
    counts = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    request = {"QueueUrl": queue_url(name), "AttributeNames": counts}
    return sum(map(int, account.call("sqs", "GetQueueAttributes", request)["Attributes"].values()))


def tap(account, target):
    """A topic or a bus keeps nothing, so a queue is hung on it to catch what arrives."""
    anyone = {
        "Statement": [{"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}]
    }
    account.call("sqs", "CreateQueue", {"QueueName": "tap", "Attributes": {"Policy": anyone}})
    arn = account.inventory.get("sqs:tap").arn
    if target.kind == "sns":
        account.call("sns", "Subscribe", {"TopicArn": target.arn, "Protocol": "sqs", "Endpoint": arn})
    else:
        account.call("events", "PutRule", {"Name": "tap", "EventPattern": {"source": ["aws.s3"]}})
        account.call("events", "PutTargets", {"Rule": "tap", "Targets": [{"Id": "1", "Arn": arn}]})


def gets_through(account, link):
    """None if the source itself refused the event, which says nothing about this connection."""
    account = account.fork()
    source, target = ends(link, account.inventory)
    if target.kind in ("sns", "events"):
        tap(account, target)
    before = arrivals(account, link)
    action = link.kind.test_event(link, source, target)
    caller = access.caller(account.inventory, action.get("principal_arn", ROOT_ARN))
    if source.kind == "dynamodb":
        action["payload"]["Item"]["id"] = {"S": "never-seen"}
    try:
        if source.kind == "apigateway":  # its test event goes through no stage
            send_in(account, link)
        else:
            account.call(action["service"], action["operation"], action["payload"], caller=caller)
        if source.kind == "firehose":  # until its buffer is written
            account.advance(300)
        if link.kind.via == "dead-letter":  # until the last retry
            account.advance(180 if source.kind == "lambda" else 3 * source.config["visibility_timeout"])
        for _ in range(4 if link.kind.action == "sqs:Redrive" else 0):
            account.call(
                "sqs",
                "ReceiveMessage",
                {"QueueUrl": source.config["url"], "VisibilityTimeout": 0, "MaxNumberOfMessages": 10},
            )
    except AwsError:
        return False if source.kind in ("iam", "ec2") else None
    return source.kind == "iam" or arrivals(account, link) > before


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "-".join(filter(None, kind)))
def test_every_fault_stops_every_kind_of_connection_and_its_mend_restores_it(kind):
    task, healthy = single_connection(*kind), empty_account()
    links = build_pipeline(healthy, task)
    link = links[0]
    assert check(context_of(healthy), link).edge.delivers and gets_through(healthy, link)
    possible = faults.possible(FaultSite(task, links, link))
    assert possible
    for name, fault in possible.items():
        account = healthy.fork()
        perform(account, fault.edit.damage(account.inventory))
        edge = check(context_of(account), link).edge
        only_repeats = name == "short_visibility"
        assert edge.reason and edge.delivers == bool(gets_through(account, link)) == only_repeats, name
        perform(account, fault.edit.mend(account.inventory))
        assert check(context_of(account), link).edge.valid, name


def meddle(account, task, rng):
    """Breaks or mends something at random, whether or not that makes sense by now."""
    links = account.facts[Application].required
    fault = rng.choice(list(faults.possible(FaultSite(task, links, rng.choice(links))).values()))
    with contextlib.suppress(AwsError, ValueError, IndexError):
        perform(account, rng.choice(fault.edit)(account.inventory))


@settings(max_examples=15, phases=[Phase.generate])
@given(st.integers(0, 10_000))
def test_the_graph_and_test_events_agree_after_random_faults_and_actions(seed):
    task, rng = known_task("gen-repair-medium", seed), Random(seed)
    start = built_task(task)
    account = new_account(start.state)
    for action in start.reference(0):
        if rng.random() < 0.5:
            with contextlib.suppress(AwsError):
                account.call(**action)
    for _ in range(4):
        meddle(account, task, rng)
    assert {each for each in account.inventory if each.listed} == {
        each for each in account.read_everything() if each.listed
    }
    for link in account.facts[Application].required:
        if link.origin:
            continue  # only S3 can put this event on the bus, which the test of each kind covers
        edge = check(context_of(account), link).edge
        assert gets_through(account, link) in (edge.delivers, None), edge
