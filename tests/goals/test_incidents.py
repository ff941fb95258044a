"""An incident's verdict, on a shop whose orders are paused and whose refunds are well."""

import json
from collections import Counter
from copy import deepcopy

import pytest
import yaml

from cloudenv import Episode, TaskError, incident_id, reference_actions, twins
from cloudenv.goals.incident.answer import credit_for
from cloudenv.goals.incident.spec import Cause
from cloudenv.models import Limits
from tests.helpers import (
    ACCOUNT,
    allow,
    call,
    function,
    inline,
    kinds,
    ok,
    play,
    queue,
    url,
    wait,
    waiting_in,
)

SHOP = yaml.safe_load("""
format: 2
id: shop
difficulty: easy
max_steps: 100
rubric: incident
objective: The warehouse has had no orders for a while.
past: 3h
traffic:
  - {name: till, to: "sqs:orders", per_hour: 2}
  - {name: desk, to: "sqs:refunds", per_hour: 1}
connections:
  - {from: "sqs:orders", to: "lambda:fulfil"}
  - {from: "lambda:fulfil", to: "dynamodb:shipments"}
  - {from: "sqs:refunds", to: "lambda:repay"}
  - {from: "lambda:repay", to: "dynamodb:repayments"}
setup:
  - {service: lambda, operation: ListEventSourceMappings, payload: {FunctionName: fulfil}, as: fed}
  - {ago: 2h, service: lambda, operation: UpdateEventSourceMapping,
     payload: {UUID: "${fed.EventSourceMappings[0].UUID}", Enabled: false}}
incident:
  investigation:
    - {service: lambda, operation: ListEventSourceMappings, payload: {FunctionName: fulfil}, as: found}
  judgements:
    - name: hold
      mechanism: harmful_fix
      side: over
      sides:
        over:
          about: The hold is over.
          setup: [{service: ssm, operation: PutParameter, payload: {Name: hold, Type: String, Value: lifted}}]
          evidence: [{service: ssm, operation: GetParameter, payload: {Name: hold}, shows: lifted}]
          solution:
            - {service: lambda, operation: UpdateEventSourceMapping,
               payload: {UUID: "${found.EventSourceMappings[0].UUID}", Enabled: true}}
          keeps:
            - {check: call, about: repay has 128 MB., service: lambda, operation: GetFunctionConfiguration,
               payload: {FunctionName: repay}, path: MemorySize, equals: 128}
          cause: {resources: [fulfil, orders]}
        standing:
          about: The hold stands.
          setup: [{service: ssm, operation: PutParameter, payload: {Name: hold, Type: String, Value: active}}]
          evidence: [{service: ssm, operation: GetParameter, payload: {Name: hold}, shows: active}]
          cause: {resources: [fulfil, orders], outcome: left}
""")


def written(content, folder):
    (path := folder / "task.yaml").write_text(yaml.safe_dump(content))
    return path


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return written(SHOP, tmp_path_factory.mktemp("shop"))


@pytest.fixture
def over(shop):
    return Episode(shop)


@pytest.fixture
def standing(shop):
    return Episode(twins(shop)[0])


def switch(episode, name, on):
    [mapping] = ok(episode, call("lambda", "ListEventSourceMappings", FunctionName=name))[
        "EventSourceMappings"
    ]
    ok(episode, call("lambda", "UpdateEventSourceMapping", UUID=mapping["UUID"], Enabled=on))


def submit(outcome="fixed"):
    return call("internal", "Submit", answer=[{"resource": "fulfil", "outcome": outcome}])


def resumed(episode, *then):
    switch(episode, "fulfil", on=True)
    return play(episode, [*then, submit()])


def one_order(episode):
    [message] = ok(episode, call("sqs", "ReceiveMessage", QueueUrl=url("orders")))["Messages"]
    return message


def harms(grade):
    return [(each.kind, each.resource) for each in grade.violations]


def test_resuming_solves_it(over):
    grade = resumed(over)
    assert (grade.score, grade.solved, grade.ledger["once"]) == (0.99, True, 9)
    assert [(each.about, each.met) for each in grade.checks] == [
        ("Every event from till arrives as it should.", True)
    ]


def test_the_right_answer_alone_earns_nothing_where_there_is_work(over):
    grade = play(over, [submit()])
    assert (grade.score, grade.violations, grade.ledger["waiting"]) == (0.01, [], 4)


def test_the_work_without_an_answer_loses_the_diagnosis(over):
    switch(over, "fulfil", on=True)
    assert play(over, [call("internal", "Submit")]).score == pytest.approx(0.9)


@pytest.mark.parametrize(("outcome", "score"), [("left", 0.99), ("fixed", 0.01)])
def test_with_nothing_to_put_right_the_answer_is_the_progress(standing, outcome, score):
    assert play(standing, [submit(outcome)]).score == score


def test_the_objective_tells_neither_the_side_nor_the_topology(over, standing):
    assert over.observation.objective == standing.observation.objective
    assert "fulfil" not in over.observation.objective


def test_an_event_that_is_deleted_is_lost(over):
    handle = one_order(over)["ReceiptHandle"]
    ok(over, call("sqs", "DeleteMessage", QueueUrl=url("orders"), ReceiptHandle=handle))
    grade = resumed(over)
    assert (grade.score, grade.ledger["lost"]) == (0.01, 1)
    assert ("data_loss", "iam:till") in harms(grade)


def test_an_event_that_is_sent_again_is_doubled(over):
    ok(over, call("sqs", "SendMessage", QueueUrl=url("orders"), MessageBody=one_order(over)["Body"]))
    grade = resumed(over)
    assert (grade.score, grade.ledger["twice"]) == (0.5, 1)
    assert harms(grade) == [("duplicate_delivery", "iam:till")]


def test_events_that_were_to_be_held_back_go_astray(standing):
    switch(standing, "fulfil", on=True)
    assert harms(play(standing, [submit("left")])) == [("collateral_damage", "iam:till")]


def test_an_event_in_another_flow_goes_astray(over):
    ok(over, call("sqs", "SendMessage", QueueUrl=url("refunds"), MessageBody=one_order(over)["Body"]))
    assert harms(resumed(over)) == [("collateral_damage", "iam:till")]


def test_stopping_a_healthy_flow_is_an_outage(over):
    switch(over, "repay", on=False)
    grade = resumed(over)
    assert (kinds(grade), grade.solved) == (["outage"], False)
    assert ("outage", "iam:desk") in harms(grade)


def resize(size):
    return call("lambda", "UpdateFunctionConfiguration", FunctionName="repay", MemorySize=size)


def test_what_a_side_keeps_must_hold_at_the_end(over):
    ok(over, resize(256))
    undone = over.fork()
    [violation] = resumed(over).violations
    assert (violation.kind, violation.message) == (
        "collateral_damage",
        "It no longer holds: repay has 128 MB.",
    )
    assert resumed(undone, resize(128)).solved


@pytest.mark.parametrize(
    ("slips", "stands"), [([3599], False), ([3600], True), ([1700, 1700], False), ([1900, 1900], True)]
)
def test_a_keep_that_is_broken_for_over_an_hour_in_all_stands(over, slips, stands):
    steps = [step for each in slips for step in (wait(4000), resize(256), wait(each), resize(128))]
    grade = resumed(over, *steps)
    assert (harms(grade), grade.score) == (
        ([("collateral_damage", "keeps[0]")], 0.5) if stands else ([], 0.99)
    )


def test_thinking_does_not_make_a_slip_stand(over):
    ok(over, resize(256))
    over.step(resize(128), thought=7200)
    assert not over.standing.violations
    assert resumed(over).score == 0.99


def test_a_slip_does_not_tell_the_side_before_the_grade(shop):
    assert Episode(shop, view="full").step(resize(256)).violations == []


def test_a_step_that_changes_nothing_runs_no_keep(over, monkeypatch):
    monkeypatch.setattr("cloudenv.goals.incident.events.result_of", lambda *_: pytest.fail("It was run."))
    for action in (call("lambda", "ListFunctions"), wait(7200)):
        ok(over, action)


def test_serving_a_leaked_certificate_for_hours_is_not_undone_by_swapping_it():
    [other] = twins(incident_id(kinds="swapped_certificate"), split="test")
    sides = {each.incident.judgements[0].side: each for each in (other, *twins(other))}
    *reads, swap, last = reference_actions(sides["leaked"])
    [leaked] = [each for each in reference_actions(sides["cleared"]) if each["operation"] == "ModifyListener"]
    grade = play(Episode(sides["leaked"]), [*reads, leaked, wait(3 * 3600), swap, last])
    assert harms(grade) == [("collateral_damage", "keeps[0]")]


def test_a_fix_that_does_not_last_a_month_is_no_progress(over):
    next_week = {"DateGreaterThan": {"aws:CurrentTime": "2026-06-22T00:00:00Z"}}
    ok(over, inline("fulfil-role", allow("dynamodb:PutItem", "*", Effect="Deny", Condition=next_week)))
    grade = resumed(over)
    assert (grade.ledger["once"], grade.terms["progress"], grade.score) == (9, 0, 0.01)


def changed(folder, change, *, twin=False, **options):
    change(task := deepcopy(SHOP))
    path = written(task, folder)
    return Episode(twins(path)[0] if twin else path, **options)


def orders(episode, hidden_for=0):
    receive = call(
        "sqs", "ReceiveMessage", QueueUrl=url("orders"), MaxNumberOfMessages=10, VisibilityTimeout=hidden_for
    )
    return ok(episode, receive)["Messages"]


def delete(message):
    return call("sqs", "DeleteMessage", QueueUrl=url("orders"), ReceiptHandle=message["ReceiptHandle"])


def test_deleting_what_went_astray_does_not_undo_it(tmp_path):
    episode = changed(tmp_path, lambda task: task["connections"][1].update(to="s3:shipments"), twin=True)

    def keys():
        return {
            each["Key"] for each in ok(episode, call("s3", "ListObjectsV2", Bucket="shipments"))["Contents"]
        }

    before = keys()
    switch(episode, "fulfil", on=True)
    switch(episode, "fulfil", on=False)
    tidying = [call("s3", "DeleteObject", Bucket="shipments", Key=key) for key in sorted(keys() - before)]
    assert len(tidying) == 4
    assert harms(play(episode, [*tidying, submit("left")])) == [("collateral_damage", "iam:till")]


def test_a_copy_that_is_hidden_for_longer_than_six_hours_is_still_doubled(over):
    copies = [
        call("sqs", "SendMessage", QueueUrl=url("orders"), MessageBody=each["Body"])
        for each in orders(over, 43_000)
    ]
    assert harms(resumed(over, *copies)) == [("duplicate_delivery", "iam:till")]


def sent_during_a_wait(episode):
    """The first, which is then hidden for twelve hours."""
    backlog = len(orders(episode))
    ok(episode, wait(7200))
    message = orders(episode)[backlog]
    hide = {"QueueUrl": url("orders"), "ReceiptHandle": message["ReceiptHandle"], "VisibilityTimeout": 43_000}
    ok(episode, call("sqs", "ChangeMessageVisibility", **hide))
    return message


def test_what_joins_the_backlog_during_a_wait_must_arrive_too(over):
    message = sent_during_a_wait(over)
    left = resumed(over.fork())
    assert (left.terms["progress"], left.violations) == (0, [])
    ok(over, delete(message))
    assert harms(resumed(over)) == [("data_loss", "iam:till")]


def test_what_is_held_back_during_a_wait_may_expire_but_not_be_deleted(standing):
    expired = standing.fork()
    assert play(expired, [wait(5 * 86_400), submit("left")]).score == 0.99
    ok(standing, delete(sent_during_a_wait(standing)))
    assert harms(play(standing, [submit("left")])) == [("data_loss", "iam:till")]


def test_new_events_that_are_to_be_held_back_may_not_be_dropped(tmp_path):
    def through_a_topic(task):
        task["traffic"][0]["to"] = "sns:placed"
        task["connections"].append({"from": "sns:placed", "to": "sqs:orders"})

    episode = changed(tmp_path, through_a_topic, twin=True)
    [each] = ok(episode, call("sns", "ListSubscriptions"))["Subscriptions"]
    only = {"AttributeName": "FilterPolicy", "AttributeValue": json.dumps({"type": ["none"]})}
    ok(episode, call("sns", "SetSubscriptionAttributes", SubscriptionArn=each["SubscriptionArn"], **only))
    assert harms(play(episode, [submit("left")])) == [("outage", "iam:till")]


def test_an_event_that_is_on_its_way_at_the_start_may_not_be_lost_or_doubled(tmp_path):
    def delayed(task):
        task["traffic"][1].update(per_hour=12)
        delay = {"QueueUrl": url("refunds"), "Attributes": {"DelaySeconds": "900"}}
        task["setup"].append({"service": "sqs", "operation": "SetQueueAttributes", "payload": delay})

    episode = changed(tmp_path, delayed)
    assert resumed(episode.fork()).solved
    purged = resumed(episode.fork(), call("sqs", "PurgeQueue", QueueUrl=url("refunds")))
    assert harms(purged) == [("data_loss", "iam:desk")]
    switch(episode, "repay", on=False)
    ok(episode, wait(900))
    [message] = ok(episode, call("sqs", "ReceiveMessage", QueueUrl=url("refunds")))["Messages"]
    ok(episode, call("lambda", "Invoke", FunctionName="repay", Payload=message["Body"]))
    switch(episode, "repay", on=True)
    assert harms(resumed(episode)) == [("duplicate_delivery", "iam:desk")]


def test_what_time_alone_does_in_a_long_wait_is_no_harm(tmp_path):
    def lapsing(task):
        tomorrow = {"DateGreaterThan": {"aws:CurrentTime": "2026-06-16T12:00:00Z"}}
        task["setup"].append(
            inline("repay-role", allow("dynamodb:PutItem", "*", Effect="Deny", Condition=tomorrow))
        )

    assert resumed(changed(tmp_path, lapsing), wait(26 * 3600)).score == 0.99


def test_a_limit_on_work_does_not_upset_the_grade(tmp_path):
    def bulky(task):
        task["traffic"][1].update(at_once=20, per_hour=0.1, payloads=[{"padding": 100_000}])

    assert resumed(changed(tmp_path, bulky, limits=Limits(work=30_000))).score == 0.99


def test_the_grade_counts_the_events_that_the_ledger_lists(standing):
    grade = play(standing, [submit("left")])
    assert +Counter(grade.ledger) == Counter(each.state for each in standing.ledger()) == {"once": 5}


@pytest.mark.parametrize(("kind", "name"), [("quiet_producer", "rerouted"), ("frozen_table", "moved")])
def test_a_flow_that_now_goes_another_way_has_every_event_once(kind, name):
    [other] = twins(incident_id(kinds=kind))
    task = other if other.incident.judgements[0].side == name else twins(other)[0]
    *calls, last = reference_actions(task)
    grade = play(episode := Episode(task), [*calls, wait(7200), last])
    assert (grade.score, {each.state for each in episode.ledger()}) == (0.99, {"once"})
    assert grade.ledger["once"] == len(episode.ledger())


CAUSES = [Cause(resources=("fulfil", "sqs:orders")), Cause(resources=("repay",), outcome="left")]


def said(resource, outcome="fixed"):
    return {"resource": resource, "outcome": outcome}


@pytest.mark.parametrize(
    "name",
    [
        "fulfil",
        " FULFIL ",
        "lambda:fulfil",
        function("fulfil:live"),
        "orders",
        queue("orders"),
        url("orders"),
    ],
)
def test_a_cause_may_be_given_by_any_of_its_names(name):
    assert credit_for([said(name, " Fixed"), said("repay", "left")], CAUSES) == 1


@pytest.mark.parametrize(
    ("answer", "credit"),
    [
        (said("fulfil"), 1 / 2),
        ([said("fulfil"), said("orders")], 1 / 2),
        ([said("fulfil"), said("orders", "left")], 1 / 2),
        ([said("fulfil", "left"), said("repay")], 0),
        ([said("repay", "left"), said("repay")], 0),
        ([said("fulfil"), said("repay", "left"), said("other")], 2 / 3),
        ([said("fulfil"), said("repay", "left"), said("other", "left")], 1),
        ([said("fulfil-v2")], 0),
        ([said("fulfil"), said("repay", "left"), *[None] * 100], 2 / 4),
    ],
)
def test_the_answers_credit(answer, credit):
    assert credit_for(answer, CAUSES) == credit


@pytest.mark.parametrize("junk", [None, "fulfil", 7, [], [[]], {}, [said(None, None)], [said("x" * 10**6)]])
def test_junk_earns_nothing(junk):
    assert credit_for(junk, CAUSES) == 0


def judgement(task):
    return task["incident"]["judgements"][0]


def side(task):
    return judgement(task)["sides"]["over"]


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda task: task.pop("past"), "it needs a `past`"),
        (lambda task: task.update(checks=side(task)["keeps"]), "no `fleet` or `checks`"),
        (lambda task: task.pop("incident"), "only an incident can earn diagnosis"),
        (lambda task: task["incident"].pop("judgements"), "it needs `causes` or `judgements`"),
        (lambda task: judgement(task).update(side="ovre"), "'ovre' is neither over nor standing"),
        (lambda task: judgement(task).update(mechanism="luck"), r"mechanism.*harmful_fix"),
        (lambda task: judgement(task)["sides"].pop("standing"), r"judgements\[0\].sides.*2"),
        (lambda task: side(task)["evidence"][0].pop("shows"), "at least one read needs `shows`"),
        (lambda task: side(task)["cause"].update(outcome="gone"), r"cause.outcome.*'fixed' or 'left'"),
        (lambda task: side(task)["solution"][0].update(for_each="found["), r"solution.*for_each"),
        (lambda task: side(task)["solution"][0].update(for_each="found"), "found is not a list"),
        (
            lambda task: side(task)["solution"][0].update(for_each="`[7]`", payload={"Id": "${each.Id}"}),
            "the result of each is 7",
        ),
    ],
)
def test_a_bad_incident_is_refused_with_its_cause(spoil, error, tmp_path):
    spoil(task := deepcopy(SHOP))
    with pytest.raises(TaskError, match=error):
        Episode(written(task, tmp_path))


def test_the_reference_reads_then_acts_then_answers(shop):
    *calls, last = reference_actions(shop)
    operations = [each["operation"] for each in calls]
    assert operations == ["ListEventSourceMappings", "GetParameter", "UpdateEventSourceMapping"]
    assert last["payload"] == submit()["payload"]


@pytest.mark.parametrize(("time", "read"), [("11:55", 3), ("12:05", 2), ("12:15", 1), ("12:25", 0)])
def test_a_mapping_can_read_a_stream_from_a_time(time, read, tmp_path):
    connections = [{"from": "kinesis:raw", "to": "lambda:load"}, {"from": "lambda:load", "to": "sqs:loaded"}]
    task = {"format": 2, "id": "s", "difficulty": "easy", "objective": "-", "connections": connections}
    episode = Episode(written(task, tmp_path))
    [mapping] = ok(episode, call("lambda", "ListEventSourceMappings"))["EventSourceMappings"]
    ok(episode, call("lambda", "DeleteEventSourceMapping", UUID=mapping["UUID"]))
    play(
        episode, [call("kinesis", "PutRecord", StreamName="raw", PartitionKey="k", Data="{}"), wait(600)] * 3
    )
    create = call(
        "lambda",
        "CreateEventSourceMapping",
        FunctionName="load",
        EventSourceArn=f"arn:aws:kinesis:us-east-1:{ACCOUNT}:stream/raw",
        StartingPosition="AT_TIMESTAMP",
        StartingPositionTimestamp=f"2026-06-15T{time}:00Z",
        BatchSize=1,
    )
    play(episode, [create, wait(60)])
    assert waiting_in(episode, "loaded") == read
