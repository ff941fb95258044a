"""The graph has every edge of any account, and keeping it up to date gives what discovering it afresh would."""

import json
import os
from random import Random

import networkx as nx
import pytest

from cloudenv import Episode, reference_actions
from cloudenv.agents.random_calls import RandomAgent
from cloudenv.engine import new_account
from cloudenv.graph.account_graph import AccountGraph
from cloudenv.graph.application import Application
from cloudenv.graph.connections import KINDS
from cloudenv.tasks.setup.calls import empty_account
from cloudenv.tasks.setup.pipeline import build_pipeline
from cloudenv.tasks.setup.resources import code_of
from tests.graph.single_connection import single_connection
from tests.helpers import allow, call, inline, ok, play, policy, queue, queue_policy, url, wait

TOPIC = "arn:aws:sns:us-east-1:123456789012:news"
ADMITS = allow("sqs:SendMessage", queue("jobs"), Principal={"Service": "sns.amazonaws.com"})


def edges(episode):
    return {
        (source, target): data for source, target, data in episode.graph(discovered=True).edges(data=True)
    }


def test_a_subscription_wired_by_hand_is_an_edge_from_its_first_call_to_its_last():
    episode = Episode("sandbox")
    play(episode, [call("sns", "CreateTopic", Name="news"), call("sqs", "CreateQueue", QueueName="jobs")])
    made = ok(episode, call("sns", "Subscribe", TopicArn=TOPIC, Protocol="sqs", Endpoint=queue("jobs")))
    edge = edges(episode)["sns:news", "sqs:jobs"]
    assert (edge["required"], edge["delivers"]) == (False, False) and "not authorized" in edge["reason"]

    ok(episode, queue_policy("jobs", ADMITS))
    edge = edges(episode)["sns:news", "sqs:jobs"]
    assert (edge["delivers"], edge["depends_on_event"]) == (True, False)
    assert episode.graph(discovered=True).nodes["sqs:jobs"]["dependents"] == ["sns:news"]
    assert not episode.graph().edges and not episode.observation.current_pipeline_state.edges

    filtered = {"AttributeName": "FilterPolicy", "AttributeValue": {"type": ["a"]}}
    ok(episode, call("sns", "SetSubscriptionAttributes", **made, **filtered))
    assert edges(episode)["sns:news", "sqs:jobs"]["depends_on_event"]
    ok(episode, call("sns", "Unsubscribe", **made))
    assert edges(episode) == {}


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "-".join(filter(None, kind)))
def test_every_kind_of_connection_is_found_where_no_task_requires_it(kind):
    account = empty_account()
    link, *_ = build_pipeline(account, single_connection(*kind))
    account.facts = account.facts.plus(account.facts[Application]._replace(required=()))
    found = {(each.edge.source, each.edge.target, each.key): each for each in AccountGraph(account).edges}
    state = found[link.source, link.target, link.kind.key]
    assert (state.required, state.edge.delivers, state.edge.reason) == (False, True, None)


def test_required_edges_are_marked_and_outlive_their_ends():
    episode = Episode("medium-task-1")
    ok(episode, call("sqs", "DeleteQueue", QueueUrl=url("orders")))
    marked = {ends for ends, data in edges(episode).items() if data["required"]}
    assert marked == set(episode.graph().edges()) and len(marked) == 3
    assert edges(episode)["lambda:processor", "sqs:orders"]["routes"] == 0


def test_paths_and_the_cost_delta_follow_each_step():
    episode = Episode("medium-task-1", end_on_solve=False)

    def seen():
        state = episode.observation.current_pipeline_state
        return {(path.source, path.target): path.delivers for path in state.paths}, state.cost_delta

    assert seen() == ({("s3:uploads", "sqs:orders"): False, ("s3:uploads", "sns:alerts"): True}, 0)
    play(
        episode,
        [*reference_actions("medium-task-1"), call("kinesis", "CreateStream", StreamName="s", ShardCount=2)],
    )
    assert seen() == ({("s3:uploads", "sqs:orders"): True, ("s3:uploads", "sns:alerts"): True}, 21.6)
    ok(
        episode,
        call("s3", "PutBucketNotificationConfiguration", Bucket="uploads", NotificationConfiguration={}),
    )
    assert not any(seen()[0].values())


def test_the_score_is_read_from_networkx(monkeypatch):
    episode, actions = Episode("medium-task-1"), reference_actions("medium-task-1")
    ok(episode, call("sqs", "CreateQueue", QueueName="so-that-the-graph-is-its-own"))
    for name in ("add_edge", "remove_edges_from"):
        monkeypatch.setattr(nx.MultiDiGraph, name, lambda *_, **__: None)
    assert play(episode, actions).score == 0.01


def rewiring(rng, nodes, at_start):
    """An action that adds, changes or removes wiring, or one of its ends, between resources taken at random."""

    def pick(*kinds):
        found = [node for node in nodes if node.id.partition(":")[0] in kinds]
        return rng.choice(found)

    def anyone(node):
        statement = {"Effect": rng.choice(["Allow", "Allow", "Deny"]), "Principal": "*", "Action": "sqs:*"}
        until = {"Condition": {"DateLessThan": {"aws:CurrentTime": "2026-06-15T12:10:00Z"}}}
        return policy(statement | {"Resource": node.arn} | rng.choice([{}, until]))

    def notify():
        entry = {"QueueArn": pick("sqs").arn, "Events": ["s3:ObjectCreated:*"]}
        configuration = rng.choice([{"QueueConfigurations": [entry]}, {"EventBridgeConfiguration": {}}, {}])
        where = {"Bucket": pick("s3").name, "SkipDestinationValidation": True}
        return call(
            "s3", "PutBucketNotificationConfiguration", **where, NotificationConfiguration=configuration
        )

    def subscribe():
        end, redrive = pick("sqs", "lambda"), json.dumps({"deadLetterTargetArn": pick("sqs").arn})
        attributes = rng.choice([{}, {"RedrivePolicy": redrive}, {"FilterPolicy": '{"a": ["b"]}'}])
        return call(
            "sns",
            "Subscribe",
            TopicArn=pick("sns").arn,
            Protocol=end.service,
            Endpoint=end.arn,
            Attributes=attributes,
        )

    def admit():
        group, peer = pick("security-group").name, pick("security-group").name
        rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": peer}]}
        return call(
            "ec2",
            f"{rng.choice(['Authorize', 'Revoke'])}SecurityGroupIngress",
            GroupId=group,
            IpPermissions=[rule],
        )

    def on_queue(operation, **attributes):
        node = pick("sqs")
        given = {name: value(node) for name, value in attributes.items()}
        return call("sqs", operation, QueueUrl=node.config["url"], **({"Attributes": given} if given else {}))

    name, function = rng.choice("abc"), lambda: {"FunctionName": pick("lambda").name}
    code = {"Runtime": "python3.12", "Handler": "app.handler", "Code": {"ZipFile": code_of(name)}}
    moves = [
        *[subscribe, notify, admit] * 2,
        lambda: call(
            "sqs",
            "CreateQueue",
            QueueName=rng.choice([name, *(node.name for node in at_start if node.service == "sqs")]),
        ),
        lambda: call("sns", "CreateTopic", Name=name),
        lambda: call("lambda", "CreateFunction", FunctionName=name, Role=pick("iam").arn, **code),
        lambda: on_queue("DeleteQueue"),
        lambda: on_queue("SetQueueAttributes", Policy=anyone),
        lambda: on_queue(
            "SetQueueAttributes",
            RedrivePolicy=lambda _: {"deadLetterTargetArn": pick("sqs").arn, "maxReceiveCount": 2},
        ),
        lambda: call("sns", "DeleteTopic", TopicArn=pick("sns").arn),
        lambda: call(
            "sns", "Unsubscribe", SubscriptionArn=rng.choice(pick("sns").config["subscriptions"])["arn"]
        ),
        lambda: call("lambda", "DeleteFunction", **function()),
        lambda: call("lambda", "UpdateFunctionConfiguration", **function(), Role=pick("iam").arn),
        lambda: call("lambda", "UpdateFunctionCode", **function(), ZipFile=code_of(pick("lambda").name)),
        lambda: call("lambda", "CreateEventSourceMapping", **function(), EventSourceArn=pick("sqs").arn),
        lambda: call(
            "events",
            "PutRule",
            Name=name,
            EventPattern={"source": ["a"]},
            State=rng.choice(["ENABLED", "DISABLED"]),
        ),
        lambda: call(
            "events", "PutTargets", Rule=name, Targets=[{"Id": "1", "Arn": pick("sqs", "sns", "lambda").arn}]
        ),
        lambda: inline(
            pick("iam").name,
            allow(rng.choice(["*", "sqs:*", "s3:GetObject"]), rng.choice(["*", f"{pick('s3').arn}/*"])),
        ),
        lambda: call(
            "iam", "DeleteRolePolicy", RoleName=pick("iam").name, PolicyName=rng.choice(["fix", "pipeline"])
        ),
        lambda: call("kms", rng.choice(["DisableKey", "EnableKey"]), KeyId=pick("kms").arn),
        lambda: call("ec2", rng.choice(["StopInstances", "StartInstances"]), InstanceIds=[pick("ec2").name]),
        lambda: {"action_type": rng.choice(["terminate", "convert_to_spot"]), "target_id": pick("ec2").id},
        lambda: wait(rng.choice([5, 400])),
    ]
    while True:
        try:
            return rng.choice(moves)()
        except IndexError:  # the account has nothing of that kind
            continue


def contents(graph):
    edges = {(each.edge.source, each.edge.target, each.key): each for each in graph.edges}
    ends = {id for source, target, _ in edges for id in (source, target)}
    return (
        {node.id: node for node in graph.nodes},
        edges,
        {id: graph.dependents(id) for id in ends},
    )


# `make sweep` plays many more.
@pytest.mark.parametrize("seed", range(int(os.environ.get("CLOUDENV_GRAPH_SEEDS", 8))))
def test_the_updated_graph_equals_one_discovered_afresh_after_each_random_action(seed):
    rng, agent = Random(seed), RandomAgent(str(seed))
    task = ("gen-repair-hard", "gen-mixed-medium", "gen-repair-medium", "sandbox")[seed % 4]
    episode = Episode(task, seed=seed, max_steps=999, end_on_solve=False)
    at_start, mends = episode.observation.current_pipeline_state.nodes, reference_actions(task, seed)[:-1]
    seen = []
    for _ in range(60):
        nodes, chance = episode.observation.current_pipeline_state.nodes, rng.random()
        if chance < 0.1:
            episode = episode.fork()
        if chance < 0.25:
            episode.step(
                rng.choice(mends)
                if chance < 0.1 and mends
                else agent.act(episode.observation.model_copy(update={"operation_result": None}))
            )
        else:
            episode.step(rewiring(rng, nodes, at_start))
        state = episode._account.snapshot()
        afresh = AccountGraph(new_account(state._replace(inventory=episode._account.read_everything())))
        afresh.distrust(episode._graph._context.ignoring)
        assert contents(episode._graph) == contents(afresh), episode.history[-1].action
        # A sum in another order can round half a cent the other way.
        assert episode._graph.monthly_cost == pytest.approx(afresh.monthly_cost, abs=0.011)
        assert episode._graph.paths == afresh.paths and not episode._account.events_refused
        seen.append(afresh.edges)
    assert any(each != seen[0] for each in seen), "no action changed an edge"
