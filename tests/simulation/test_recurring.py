"""`setup` calls that go on after the start."""

import pickle
from random import Random

import pytest

from cloudenv import Episode, TaskError
from cloudenv.aws.names import START_TIME
from cloudenv.tasks.generator.incidents.assemble import Recipe, from_recipe
from cloudenv.tasks.incidents import twins
from cloudenv.walkthrough import as_lines
from tests.helpers import allow, call, ok, play, role, wait

LOG = {"logGroupName": "job", "logStreamName": "main"}
LINE = call(
    "logs", "PutLogEvents", **LOG, logEvents=[{"timestamp": "${now.Milliseconds}", "message": "busy"}]
)
JOB = [
    call("logs", "CreateLogGroup", logGroupName="job"),
    call("logs", "CreateLogStream", **LOG),
    LINE | {"ago": "4m", "every": "10m"},
]


@pytest.fixture
def start(task_file):
    return lambda *setup, **fields: Episode(task_file(format=2, setup=list(setup), **fields))


def minutes_logged(episode):
    events = ok(episode, call("logs", "FilterLogEvents", logGroupName="job"))["events"]
    return [(each["timestamp"] / 1000 - START_TIME) / 60 for each in events]


def test_it_keeps_in_step_with_its_first_time_in_copies_and_after_an_undo(start):
    episode = start(*JOB)
    assert episode.step(call("logs", "CreateLogGroup", logGroupName="job")).operation_result.error
    for each in (episode.fork(), pickle.loads(pickle.dumps(episode)), episode):
        ok(each, wait(1800))
        assert minutes_logged(each) == [-4, 6, 16, 26]


def test_it_goes_on_after_a_failure(start):
    episode = start(*JOB)
    play(episode, [call("logs", "DeleteLogGroup", logGroupName="job"), wait(1200), *JOB[:2], wait(600)])
    assert minutes_logged(episode) == [26]


def test_looking_ahead_makes_no_call(start):
    account = start(*JOB).copy_of_account()
    account.advance(30 * 86_400, every_retry=False)
    assert account.events_run == 1
    assert len(account.call("logs", "FilterLogEvents", {"logGroupName": "job"})["events"]) == 1


def test_a_reader_is_in_cloudtrail_as_itself_and_out_of_the_scores_sight(start):
    made = call("sns", "CreateTopic", Name="news") | {"as": "made"}
    read = call("sns", "GetTopicAttributes", TopicArn="${made.TopicArn}")
    reader = {"id": "iam:reader", "statements": [allow("sns:Get*", "*")]}
    episode = start(made, read | {"every": "1h", "principal_arn": role("reader")}, resources=[reader])
    account = episode.copy_of_account()
    account.calls_made = []
    account.advance(7200)
    assert account.calls_made == []
    named = [{"AttributeKey": "EventName", "AttributeValue": "GetTopicAttributes"}]
    events = account.call("cloudtrail", "LookupEvents", {"LookupAttributes": named})["Events"]
    assert [role("reader") in each["CloudTrailEvent"] for each in events] == [True] * 3


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"setup": [LINE | {"every": 299}]}, "every: .*at least 5m"),
        (
            {"setup": [call("s3", "CreateBucket", Bucket="abc") | {"every": "1h"}]},
            r"setup\[0\]: every: only a read",
        ),
        ({"setup": [call("sqs", "ReceiveMessage") | {"every": "1h"}]}, "not ReceiveMessage"),
        (
            {"checks": [{"check": "answer", "equals": 1}], "solution": [LINE | {"every": "1h"}]},
            "solution: PutLogEvents has an `every`",
        ),
    ],
)
def test_what_cannot_recur_is_refused(task_file, fields, error):
    with pytest.raises(TaskError, match=error):
        Episode(task_file(format=2, **fields))


@pytest.mark.parametrize("kind", ["paused_consumer", "kill_switch", "frozen_table"])
def test_generated_evidence_is_fresh_and_still_tells_the_side_after_a_wait(task_file, kind):
    path = task_file(**from_recipe(Random(1), Recipe(1, 0, 0, [kind]), "test"))
    for task in (twin := twins(path)[0], twins(twin)[0]):
        episode, judgement = Episode(task), task.incident.judgements[0]
        read = judgement.true_side.evidence[-1]

        def look(episode=episode, read=read):
            return as_lines(ok(episode, read.actions({}, episode.now)[0]))

        before = look()
        ok(episode, wait(2 * 3600))
        assert read.shows in (after := look())
        assert (after == before) is (judgement.side == "over")
