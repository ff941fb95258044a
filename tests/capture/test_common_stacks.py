import json

import pytest

from cloudenv import Episode
from cloudenv.audit import soundness
from cloudenv.capture import capture, vetting
from cloudenv.capture.connections import arrow
from cloudenv.tasks.catalog import load_task
from cloudenv.tasks.drawing import WorkingStack
from cloudenv.tasks.files import revalidated
from tests.capture.stacks import Builder


@pytest.fixture(autouse=True)
def _no_faults_are_tried(monkeypatch):
    monkeypatch.setattr(vetting, "draw_for", lambda *_: None)


def captured(build, *arguments):
    build(builder := Builder(), *arguments)
    result = capture("shop", builder.episode.history)
    assert result.wiring.broken == []
    return result.task


def with_a_fault(task, kind, number):
    source, target, via = task.connections[number].ends
    return revalidated(task, {"faults": [{"kind": kind, "from": source, "to": target, "via": via}]})


@pytest.mark.parametrize(("route", "by_hand"), [("POST /items", False), ("$default", True)])
def test_an_http_api_is_required_as_it_is_deployed(route, by_hand):
    task = captured(Builder.http_api, route, by_hand)
    assert list(map(arrow, task.connections)) == [
        "apigateway:http/shop -> lambda:serve",
        "lambda:serve -> dynamodb:items",
    ]
    # Which also holds that it is unsolved until the last mend: the deployment, where the stage needs one.
    assert list(soundness.reference_solves(with_a_fault(task, "wrong_target", 0), 0, "train")) == []


def test_a_service_with_no_image_yet_is_followed_from_its_load_balancer_to_its_database():
    task = captured(Builder.service)  # whose password is also its engine's name
    assert list(map(arrow, task.connections)) == [
        "elb:front -> target-group:web",
        "target-group:web -> ecs:shop/web",
        "ecs:shop/web -> rds:orders",
    ]
    kinds = {each.kind for each in WorkingStack(task).candidates()}
    # With no log, nothing would tell an agent the right health path.
    assert kinds == {"closed_port", "wrong_port", "maintenance_page", "wrong_health_port", "stopped_database"}
    assert list(soundness.reference_solves(with_a_fault(task, "wrong_port", 2), 0, "train")) == []


def test_a_function_behind_a_load_balancer_is_asked_by_its_name_for_its_own_path():
    task = captured(Builder.named_function)
    assert [(each.target, each.path, each.operation) for each in task.connections] == [
        ("elb:front", "/", None),
        ("target-group:web", "/api/x", None),
        ("lambda:serve", "/", None),
        ("dynamodb:items", "/", "Scan"),
    ]
    assert list(soundness.reference_solves(with_a_fault(task, "missing_wiring", 2), 0, "train")) == []


@pytest.mark.parametrize(
    ("needed", "granted", "score"),
    [
        ("Query", "Query GetItem Scan", 0.99),
        ("Query", "Query PutItem", 0.01),
        ("UpdateItem", "UpdateItem", 0.99),
    ],
)
def test_a_reader_of_a_table_may_be_given_reads_and_no_writes(needed, granted, score):
    episode = Episode(with_a_fault(captured(Builder.function, f"dynamodb:{needed}"), "missing_grant", 0))
    grant = {
        "Effect": "Allow",
        "Action": [f"dynamodb:{each}" for each in granted.split()],
        "Resource": "arn:aws:dynamodb:us-east-1:123456789012:table/items",
    }
    payload = {
        "RoleName": "serve",
        "PolicyName": "again",
        "PolicyDocument": json.dumps({"Version": "2012-10-17", "Statement": [grant]}),
    }
    episode.step({"service": "iam", "operation": "PutRolePolicy", "payload": payload})
    assert episode.grade().score == score


def test_no_seed_draws_two_faults_in_one_connections_wiring():
    def build(call):
        function = call.function("dynamodb:PutItem")
        queue = "arn:aws:sqs:us-east-1:123456789012:orders"
        call("sqs CreateQueue", QueueName="orders")
        reading = {"Statement": [{"Effect": "Allow", "Action": "sqs:*", "Resource": queue}]}
        call("iam PutRolePolicy", RoleName="serve", PolicyName="read", PolicyDocument=json.dumps(reading))
        call("lambda CreateEventSourceMapping", FunctionName=function, EventSourceArn=queue)

    # One alters the queue and the other the function, but a task can have only one of them.
    choice = {"from": "sqs:orders", "to": "lambda:serve", "kinds": ["short_visibility", "disabled_mapping"]}
    task = revalidated(captured(build), {"draw": {"repairs": [choice], "most_faults": 2}})
    assert {len(load_task(task, seed).faults) for seed in range(12)} == {1}
