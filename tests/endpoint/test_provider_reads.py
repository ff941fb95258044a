"""A Terraform provider's reads use up no steps, and claiming to be it buys nothing else."""

import pytest
from botocore.exceptions import ClientError

from cloudenv import Episode, provider_reads, reference_actions
from cloudenv.server.graders.grading import grade_trace
from cloudenv.traces.replay import replay

PROVIDER = {"user_agent_extra": "terraform-provider-aws/6.46.0"}
READ = {"service": "sqs", "operation": "ListQueues"}


def test_they_leave_the_steps_and_the_trace_gives_the_same_grade(served, tmp_path, recwarn):
    with served("easy-task-1") as endpoint:
        episode, provider = endpoint.episode, endpoint.client("sqs", **PROVIDER)
        provider.list_queues()
        for _ in range(55):
            episode.step(READ, provider_read=True)
        for action in reference_actions("easy-task-1"):
            episode.step(action, thought=2)
            provider.list_queues()
    assert endpoint.steps == len(reference_actions("easy-task-1"))
    assert not any(step.observation.reward for step in episode.history if step.provider_read)
    episode.save(tmp_path / "trace.jsonl")
    graded = grade_trace(tmp_path / "trace.jsonl")
    assert (graded["score"], graded["steps"], graded["notes"]) == (0.99, endpoint.steps, [])
    assert replay(tmp_path / "trace.jsonl").grade() == episode.grade()
    assert not [each for each in recwarn if each.category is UserWarning]


def test_past_their_limit_they_are_refused_and_the_episode_goes_on(served, monkeypatch):
    monkeypatch.setattr(provider_reads, "LIMIT", 1)
    with served("easy-task-1") as endpoint:
        provider = endpoint.client("sqs", **PROVIDER)
        provider.list_queues()
        with pytest.raises(ClientError, match=r"TooManyProviderReads.*the 1 reads"):
            provider.list_queues()
        assert (endpoint.steps, len(endpoint.episode.history)) == (0, 1)
        provider.create_queue(QueueName="new")
        endpoint.client("sqs").list_queues()
        assert endpoint.episode.step(READ, provider_read=True).step_count == 3  # as a forged trace would ask


@pytest.mark.parametrize(
    "call",
    [
        "sqs CreateQueue",
        "sqs ReceiveMessage",
        "s3 GetObject",
        "logs FilterLogEvents",
        "cloudwatch GetMetricData",
        "cloudtrail LookupEvents",
        "ce GetCostAndUsage",
        "wafv2 GetSampledRequests",
        "ecs DescribeTasks",
        "sqs ListMessageMoveTasks",
        "internal Wait",
        "sqs GetNothing",
    ],
)
def test_changes_evidence_and_waits_are_steps_whoever_asks(call):
    action = dict(zip(("service", "operation"), call.split(), strict=True))
    assert Episode("sandbox").step(action, provider_read=True).step_count == 1


def test_no_action_can_claim_to_be_one():
    assert Episode("easy-task-1").step(READ | {"provider_read": True}).step_count == 1
