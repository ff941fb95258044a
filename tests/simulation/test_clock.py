"""Delays, retries and loops, as the account's time passes."""

import copy
import json
import pickle
from datetime import UTC, datetime

import pytest

from cloudenv import Episode, Limits
from cloudenv.aws.clock import EXACT_RETRIES
from cloudenv.simulation import invocations
from tests.helpers import SKIP, allow, call, inline, log_of, metric, ok, play, queue, url, wait, waiting_in

MONTH = 30 * 86_400
VISIBILITY = 90  # six times a function's usual timeout
POISON = '{"poison": true}'
CONSUMER = ("sqs:jobs", "lambda:worker"), ("lambda:worker", "sqs:done")
DEAD_LETTERS = "sqs:jobs", "sqs:failed", ("via", "dead-letter")
UNRELATED = call("s3", "CreateBucket", Bucket="unrelated"), call("sns", "CreateTopic", Name="unrelated")
DENY_ALL = {"Effect": "Deny", "Action": "*", "Resource": "*"}


def send(body="m", name="jobs", **more):
    return call("sqs", "SendMessage", QueueUrl=url(name), MessageBody=body, **more)


def runs(episode, name="worker"):
    """The seconds into the episode at which the function started, read without taking a step."""
    read = call("logs", "FilterLogEvents", logGroupName=f"/aws/lambda/{name}", filterPattern="START")
    twin, start = episode.fork(), datetime(2026, 6, 15, 12, tzinfo=UTC).timestamp()
    events = (twin.step(read).operation_result.result or {}).get("events", [])
    return [second for each in events if (second := each["timestamp"] / 1000 - start) > 0]


def held(episode, name):
    attributes = ok(episode, call("sqs", "GetQueueAttributes", QueueUrl=url(name), AttributeNames=["All"]))
    return sum(int(value) for key, value in attributes["Attributes"].items() if key.startswith("Approximate"))


def test_a_delayed_message_arrives_when_its_delay_ends(working):
    episode = working(*CONSUMER)
    play(episode, [send(DelaySeconds=5), wait(4)])
    assert runs(episode) == [6]  # the second that reading it takes
    assert ok(episode, wait(100)) == {"seconds": 100, "time": "2026-06-15T12:01:45+00:00"}
    assert (runs(episode), held(episode, "jobs"), waiting_in(episode, "done")) == ([6], 0, 1)


def test_ordinary_steps_move_the_clock_too(working):
    episode = working(*CONSUMER)
    ok(episode, send(DelaySeconds=3))
    episode.step({"no": "such action"})
    assert [waiting_in(episode, "done") for _ in range(3)] == [0, 1, 1]


def test_a_long_poll_ends_when_something_arrives(working):
    episode = working(*CONSUMER)
    ok(episode, send(DelaySeconds=7))
    assert ok(episode, call("sqs", "ReceiveMessage", QueueUrl=url("done"), WaitTimeSeconds=20))["Messages"]
    assert ok(episode, wait(1))["time"] == "2026-06-15T12:00:09+00:00"


@pytest.mark.parametrize("seconds", [-1, MONTH + 1, "soon", None, True, [1]])
def test_a_bad_wait_costs_a_step_and_its_second(seconds):
    episode = Episode("sandbox")
    assert "from 0 to 2592000" in episode.step(wait(seconds)).operation_result.error.message
    assert ok(episode, wait(0)) == {"seconds": 1, "time": "2026-06-15T12:00:02+00:00"}


def test_an_asynchronous_invocation_is_retried_after_one_minute_and_then_two(working):
    episode = working(("lambda:worker", "sqs:failed", ("via", "dead-letter")))
    ok(episode, call("lambda", "Invoke", FunctionName="worker", InvocationType="Event", Payload=POISON))
    ok(episode, wait(178))
    assert [waiting_in(episode, "failed") for _ in range(2)] == [0, 1]
    assert runs(episode) == [1, 61, 181]


def test_an_event_past_its_age_is_not_tried_again(working):
    episode = working(("lambda:worker", "sqs:failed", ("via", "dead-letter")))
    age = call("lambda", "PutFunctionEventInvokeConfig", FunctionName="worker", MaximumEventAgeInSeconds=100)
    play(
        episode,
        [
            age,
            call("lambda", "Invoke", FunctionName="worker", InvocationType="Event", Payload=POISON),
            wait(999),
        ],
    )
    assert (runs(episode), waiting_in(episode, "failed")) == ([2, 62], 1)


def test_a_retry_succeeds_once_the_fault_is_mended():
    episode = Episode("medium-task-1", end_on_solve=False)
    upload = call("s3", "PutObject", Bucket="uploads", Key="incoming/test.json", Body="{}")
    play(episode, [upload, inline("processor-role", allow("sqs:SendMessage", queue("orders")))])
    assert waiting_in(episode, "orders") == 0
    ok(episode, wait(60))
    assert waiting_in(episode, "orders") == 1


def test_a_failing_message_comes_back_after_each_visibility_timeout(working):
    episode = working(*CONSUMER, DEAD_LETTERS)
    play(episode, [send(POISON), wait(3 * VISIBILITY - 2)])
    assert [waiting_in(episode, "failed") for _ in range(2)] == [0, 1]
    assert runs(episode) == [1, 91, 181]


def test_a_failing_message_does_not_hold_up_the_others_of_a_standard_queue(working):
    episode = working(*CONSUMER)
    play(episode, [send(POISON), send()])
    assert (waiting_in(episode, "done"), held(episode, "jobs")) == (1, 1)


@pytest.mark.parametrize("source", ["kinesis", "dynamodb"])
def test_a_failing_batch_holds_up_its_shard_until_it_expires(working, source):
    episode = working((f"{source}:changes", "lambda:worker"), ("lambda:worker", "sqs:done"))

    def put(poison):
        if source == "kinesis":
            return call(
                "kinesis",
                "PutRecord",
                StreamName="changes",
                PartitionKey="k",
                Data=json.dumps({"poison": poison}),
            )
        return call(
            "dynamodb", "PutItem", TableName="changes", Item={"id": {"S": json.dumps({"poison": poison})}}
        )

    play(episode, [put(True), wait(200)])
    assert runs(episode) == [1, 2, 4, 8, 16, 32, 64, 124, 184]
    play(episode, [wait(3600), put(False)])
    assert waiting_in(episode, "done") == 0
    ok(episode, wait(MONTH))
    assert "succeeded" in log_of(episode, "/aws/lambda/worker") and runs(episode)[-1] < 86_400 + 120


def test_a_stream_gives_up_after_its_retries(working):
    episode = working(("kinesis:changes", "lambda:worker"))
    uuid = episode.graph().nodes["lambda:worker"]["config"]["mappings"][0]["uuid"]
    record = call("kinesis", "PutRecord", StreamName="changes", PartitionKey="k", Data=POISON)
    play(
        episode,
        [call("lambda", "UpdateEventSourceMapping", UUID=uuid, MaximumRetryAttempts=2), record, wait(999)],
    )
    assert runs(episode) == [2, 3, 5]


def test_a_stream_that_is_made_again_is_read_from_its_start(working):
    episode, stream = working(("kinesis:changes", "lambda:worker")), {"StreamName": "changes"}
    record = call("kinesis", "PutRecord", **stream, PartitionKey="k", Data="{}")
    again = call("kinesis", "DeleteStream", **stream), call("kinesis", "CreateStream", **stream, ShardCount=1)
    play(episode, [record, *again, record])
    assert runs(episode) == [1, 4]


def test_merging_shards_delivers_no_record_again(working):
    episode, stream = working(("kinesis:changes", "lambda:worker")), {"StreamName": "changes"}
    two = call("kinesis", "DeleteStream", **stream), call("kinesis", "CreateStream", **stream, ShardCount=2)
    record = call("kinesis", "PutRecord", **stream, PartitionKey="k", Data="{}")
    merge = call("kinesis", "UpdateShardCount", **stream, TargetShardCount=1, ScalingType="UNIFORM_SCALING")
    play(episode, [*two, record, merge, record, wait(99)])
    assert runs(episode) == [3, 5]


@pytest.mark.parametrize(("broken_for", "arrived"), [(3600, 1), (86_400, 0)])
def test_firehose_keeps_trying_for_a_day(working, broken_for, arrived):
    episode = working(("firehose:clicks", "s3:lake"))
    record = call("firehose", "PutRecord", DeliveryStreamName="clicks", Record={"Data": "x"})
    mend = call("iam", "DeleteRolePolicy", RoleName="clicks-role", PolicyName="fix")
    play(episode, [inline("clicks-role", DENY_ALL), record, wait(broken_for), mend, wait(60)])
    assert ok(episode, call("s3", "ListObjectsV2", Bucket="lake"))["KeyCount"] == arrived


MACHINE = "arn:aws:states:us-east-1:123456789012:stateMachine:flow"
WORK = {"Type": "Task", "Resource": "arn:aws:lambda:us-east-1:123456789012:function:worker", "End": True}


def execute(episode, states, event):
    definition = {"StartAt": next(iter(states)), "States": states}
    ok(episode, call("stepfunctions", "UpdateStateMachine", stateMachineArn=MACHINE, definition=definition))
    started = ok(episode, call("stepfunctions", "StartExecution", stateMachineArn=MACHINE, input=event))
    return {"executionArn": started["executionArn"]}


@pytest.mark.parametrize(
    "pause",
    [
        {"Seconds": 30},
        {"SecondsPath": "$.pause"},
        {"Timestamp": "2026-06-15T12:00:32Z"},
        {"TimestampPath": "$.at"},
    ],
)
def test_a_wait_state_takes_its_time(working, pause):
    episode = working(("stepfunctions:flow", "lambda:worker"))
    states = {"Pause": {"Type": "Wait", "Next": "Work", **pause}, "Work": WORK}
    execution = execute(episode, states, {"pause": 30, "at": "2026-06-15T12:00:32Z"})
    assert ok(episode, call("stepfunctions", "DescribeExecution", **execution))["status"] == "RUNNING"
    ok(episode, wait(60))
    assert ok(episode, call("stepfunctions", "DescribeExecution", **execution))["status"] == "SUCCEEDED"
    assert runs(episode) == [32]


def test_a_task_state_backs_off_as_its_retrier_says_until_it_is_stopped(working):
    episode = working(("stepfunctions:flow", "lambda:worker"))
    retry = {"ErrorEquals": ["States.ALL"], "IntervalSeconds": 2, "BackoffRate": 3, "MaxDelaySeconds": 20}
    execution = execute(episode, {"Work": WORK | {"Retry": [retry | {"MaxAttempts": 99}]}}, POISON)
    play(episode, [wait(70), call("stepfunctions", "StopExecution", **execution), wait(999)])
    assert runs(episode) == [2, 4, 10, 28, 48, 68]


@pytest.mark.parametrize(
    ("pairs", "setting_off"),
    [
        (CONSUMER, send(POISON)),
        ([("sqs:jobs", "lambda:worker"), ("lambda:worker", "sqs:jobs")], send()),
        (
            [("kinesis:log", "lambda:worker"), ("lambda:worker", "kinesis:log")],
            call("lambda", "Invoke", FunctionName="worker"),
        ),
        (
            [
                *[("sqs:jobs", "lambda:worker"), ("lambda:worker", "sns:all")],
                *[
                    pair
                    for name in "abc"
                    for pair in (("sns:all", f"lambda:{name}"), (f"lambda:{name}", "sns:all"))
                ],
                *[(f"lambda:{name}", "sqs:jobs") for name in "abc"],
            ],
            send(),
        ),
    ],
    ids=["failure", "queue loop", "stream loop", "loop that fans out"],
)
def test_an_unrelated_write_runs_nothing_again(working, pairs, setting_off):
    episode = working(*pairs)
    play(episode, [setting_off, SKIP, SKIP])
    before = runs(episode)
    play(episode, UNRELATED)
    assert before and runs(episode) == before


def test_a_loop_stays_ended_however_long_the_wait(working):
    episode = working(("sqs:jobs", "lambda:worker"), ("lambda:worker", "sqs:jobs"))
    play(episode, [send(), wait(MONTH)])
    assert runs(episode) == [1] * 32


def test_a_refused_poller_logs_once_and_starts_when_it_may(working):
    episode = working(*CONSUMER)
    play(episode, [inline("worker-role", DENY_ALL), send(), *UNRELATED, wait(3600)])
    assert log_of(episode, "/aws/sqs/jobs").count("[ERROR]") == 1
    ok(episode, call("iam", "DeleteRolePolicy", RoleName="worker-role", PolicyName="fix"))
    assert waiting_in(episode, "done") == 1


def test_a_refusal_that_runs_out_needs_no_change_to_lift_it(working):
    episode = working(*CONSUMER)
    until = {"Condition": {"DateLessThan": {"aws:CurrentTime": "2026-06-15T13:00:00Z"}}}
    play(episode, [inline("worker-role", DENY_ALL | until), send(), wait(3500)])
    assert (waiting_in(episode, "done"), episode.observation.current_pipeline_state.edges[0].valid) == (
        0,
        False,
    )
    ok(episode, wait(200))
    assert (waiting_in(episode, "done"), episode.observation.current_pipeline_state.edges[0].valid) == (
        1,
        True,
    )


def test_a_backlog_too_large_for_one_step_drains_over_the_next(working):
    backlog = [{"id": "sqs:jobs", "messages": [str(number) for number in range(450)]}]
    episode = working(*CONSUMER, resources=backlog)
    uuid = episode.graph().nodes["lambda:worker"]["config"]["mappings"][0]["uuid"]
    assert waiting_in(episode, "done") == 45  # it starts on the first step, in batches of ten
    one_by_one = call("lambda", "UpdateEventSourceMapping", UUID=uuid, BatchSize=1, Enabled=False)
    entries = [{"Id": str(number), "MessageBody": "m"} for number in range(10)]
    fill = [call("sqs", "SendMessageBatch", QueueUrl=url("jobs"), Entries=entries)] * 42
    play(episode, [one_by_one, *fill, call("lambda", "UpdateEventSourceMapping", UUID=uuid, Enabled=True)])
    assert [runs(episode).count(second) for second in (45, 46)] == [400, 20]
    assert episode.grade().violations == []


def test_a_month_of_failing_costs_little_and_ends_as_it_would(working, monkeypatch):
    episode = working(*CONSUMER, DEAD_LETTERS)
    redrive = json.dumps({"deadLetterTargetArn": queue("failed"), "maxReceiveCount": 1000})
    play(
        episode,
        [call("sqs", "SetQueueAttributes", QueueUrl=url("jobs"), Attributes={"RedrivePolicy": redrive})],
    )
    play(episode, [send(POISON), wait(1000 * VISIBILITY - 2)])
    assert [waiting_in(episode, "failed") for _ in range(2)] == [0, 1]
    assert EXACT_RETRIES <= metric(episode, "Invocations", "worker") < EXACT_RETRIES + 10
    play(episode, [call("sqs", "SetQueueAttributes", QueueUrl=url("jobs"), Attributes={"RedrivePolicy": ""})])
    ok(episode, send(POISON))
    assert ok(episode, wait(MONTH))["seconds"] == MONTH
    assert (held(episode, "jobs"), held(episode, "failed")) == (0, 0)


def test_a_wait_with_too_much_to_do_stops_short_and_says_so(working):
    episode = Episode(working(*CONSUMER).task, limits=Limits(work=1500))
    play(episode, [send(str(number), DelaySeconds=100 + 10 * number) for number in range(30)])
    first = ok(episode, wait(900))
    assert 100 < first["seconds"] < 900 and 0 < waiting_in(episode, "done") < 30
    play(episode, [wait(900)] * 5)
    assert waiting_in(episode, "done") == 30


def test_a_message_that_expires_by_itself_is_not_the_agents_loss(working):
    backlog = [{"id": "sqs:old", "messages": ["m"]}]
    assert play(working(resources=backlog), [wait(MONTH), send(name="old")]).violations == []
    shorten = call(
        "sqs", "SetQueueAttributes", QueueUrl=url("old"), Attributes={"MessageRetentionPeriod": "60"}
    )
    for seconds in (100, MONTH):
        lost = play(working(resources=backlog), [shorten, wait(seconds)]).violations
        assert [each.kind for each in lost] == ["data_loss"]


@pytest.mark.parametrize(
    "copied", [Episode.fork, copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_what_is_pending_goes_into_a_copy_and_stays_in_the_original(working, copied):
    episode = working(*CONSUMER, DEAD_LETTERS)
    play(episode, [send(POISON), send(DelaySeconds=30)])
    twin = copied(episode)
    ok(twin, wait(999))
    assert (runs(twin), runs(episode)) == ([1, 32, 91, 181], [1])
    ok(episode, wait(999))
    read = call("logs", "FilterLogEvents", logGroupName="/aws/lambda/worker")
    assert ok(twin, read) == ok(episode, read)


def test_undoing_a_call_keeps_what_is_pending_and_runs_no_event_again(working, monkeypatch):
    episode = working(*CONSUMER, DEAD_LETTERS)
    refused = call("sqs", "SetQueueAttributes", QueueUrl=url("jobs"), Attributes={"DelaySeconds": "-1"})
    play(episode, [send(POISON), send(DelaySeconds=30)])
    assert episode.step(refused).operation_result.status == "error"
    ok(episode, wait(100))
    with monkeypatch.context() as patch:
        patch.setattr(invocations, "record", lambda *_: pytest.fail("a function ran again"))
        assert episode.step(refused).operation_result.error.code == "InvalidAttributeValue"
    ok(episode, wait(999))
    assert (runs(episode), waiting_in(episode, "failed"), waiting_in(episode, "done")) == (
        [1, 32, 91, 181],
        1,
        1,
    )


def test_waiting_changes_no_id_that_the_agent_is_given(working):
    first, second = working(*CONSUMER), working(*CONSUMER)
    play(first, [send(POISON), wait(999)])
    play(second, [send(POISON), SKIP])
    assert (
        ok(first, call("kms", "CreateKey"))["KeyMetadata"]["KeyId"]
        == ok(second, call("kms", "CreateKey"))["KeyMetadata"]["KeyId"]
    )


def test_a_cooldown_ends_by_the_clock():
    episode = Episode("fleet-strategy")
    row = next(each for each in episode.observation.fleet["instances"] if not each["dependents"])
    family = row["instance_type"].partition(".")[0]
    ok(episode, {"action_type": "resize", "target_id": row["instance_id"], "new_type": f"{family}.4xlarge"})
    stop = call("ec2", "StopInstances", InstanceIds=[row["instance_id"]]) | {"region": row["region"]}
    assert "settling" in episode.fork().step(stop).operation_result.error.message
    ok(episode, wait(2))
    ok(episode, stop)


def test_resizing_one_of_two_instances_starts_no_cooldown():
    episode = Episode("fleet-strategy")
    row = next(each for each in episode.observation.fleet["instances"] if not each["stateful"])
    where, family = {"region": row["region"]}, row["instance_type"].partition(".")[0]
    image = episode.graph().nodes[next(id for id in episode.graph() if row["instance_id"] in id)]["config"][
        "lineage"
    ][-1]
    second = call(
        "ec2", "RunInstances", ImageId=image, InstanceType=f"{family}.4xlarge", MinCount=1, MaxCount=1
    )
    play(
        episode,
        [second | where, {"action_type": "resize", "target_id": row["instance_id"], "new_type": "m5.large"}],
    )
    assert not any(each["cooldown_steps"] for each in episode.observation.fleet["instances"])


def test_a_split_does_not_get_records_past_a_failing_batch(working):
    episode, stream = working(("kinesis:changes", "lambda:worker")), {"StreamName": "changes"}
    poison, good = (
        call("kinesis", "PutRecord", **stream, PartitionKey="k", Data=data)
        for data in ('{"poison": true}', "{}")
    )
    split = call("kinesis", "UpdateShardCount", **stream, TargetShardCount=2, ScalingType="UNIFORM_SCALING")
    twin = episode.fork()
    play(episode, [poison, split, good, wait(99)])
    play(twin, [poison, split, wait(100)])
    assert runs(episode) == runs(twin)
