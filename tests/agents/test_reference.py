"""The reference agent solves a task from wherever the episode stands."""

from contextlib import suppress
from pathlib import Path

import pytest

from cloudenv import Episode, reference_actions
from cloudenv.agents import Assignment, agent_factory
from cloudenv.agents.reference import ReferenceAgent, remaining_actions
from cloudenv.call_specs import CallSpec
from cloudenv.goals.takeover import Takeover
from cloudenv.models import Options
from tests.helpers import call, ok, play, wait

PAID = Path(__file__).parents[2] / "examples/incidents/paid-but-not-credited.yaml"
UNRELATED = call("sqs", "CreateQueue", QueueName="unrelated")


def finish(episode, *, between=(), afar=False, agent=None):
    """From `afar`, as on a server, the agent cannot find the episode's history."""
    agent = agent or agent_factory("reference")(Assignment(episode.task, episode.options))
    between, actions = iter(between), []
    while not episode.done:
        seen = episode.observation.model_copy(update={"episode_id": "afar"} if afar else {})
        actions.append(agent.act(seen))
        episode.step(actions[-1])
        if other := next(between, None):
            episode.step(other)
    return actions


def played_up_to(task, operation, **options):
    episode = Episode(task, **options)
    for action in reference_actions(task, options.get("seed", 0)):
        episode.step(action)
        if action["operation"] == operation:
            return episode
    raise AssertionError(f"{task} has no {operation}")


@pytest.mark.parametrize("afar", [False, True])
def test_left_alone_it_plays_the_reference_actions(afar):
    assert finish(Episode("spot-migration"), afar=afar) == reference_actions("spot-migration")


def test_an_unrelated_write_changes_the_ids_but_not_the_score():
    task, seed = "gen-fleet-medium", 5  # whose solution names an instance that it has yet to launch
    scripted, episode = Episode(task, seed=seed), Episode(task, seed=seed, view="blind")
    for action in [UNRELATED, *reference_actions(task, seed)]:
        scripted.step(action)
    ok(episode, UNRELATED)
    finish(episode, afar=True)
    assert (scripted.grade().solved, episode.grade().score) == (False, 0.99)


@pytest.mark.parametrize("afar", [False, True])
@pytest.mark.parametrize(
    ("task", "operation"),
    [
        ("spot-migration", "RunInstances"),
        ("rightsize", "StopInstances"),
        ("rightsize", "ModifyInstanceAttribute"),
        ("reserved-planning", "PurchaseReservedInstancesOffering"),
    ],
)
def test_it_finishes_a_move_that_was_begun_and_buys_nothing_twice(task, operation, afar):
    episode = played_up_to(task, operation)
    finish(episode, afar=afar)
    assert episode.grade().score == 0.99


@pytest.mark.parametrize("afar", [False, True])
def test_another_call_may_follow_each_of_its_own(afar):
    episode = Episode("spot-migration")
    finish(episode, between=[UNRELATED, *[call("s3", "ListBuckets")] * 60], afar=afar)
    assert episode.grade().score == 0.99


def test_it_skips_a_mend_that_was_made_by_hand():
    first, *rest = reference_actions("hard-task-1")
    episode = Episode("hard-task-1")
    ok(episode, first)
    assert remaining_actions(episode) == rest
    assert episode.observation.step_count == 1


def test_it_makes_a_mend_again_if_that_was_undone():
    episode = Episode("easy-task-1", end_on_solve=False)
    broken = ok(episode, call("s3", "GetBucketPolicy", Bucket="reports"))["Policy"]
    play(episode, reference_actions("easy-task-1"))
    ok(episode, call("s3", "PutBucketPolicy", Bucket="reports", Policy=broken))
    finish(episode)
    assert episode.grade().score == 0.99


def test_told_of_the_steps_so_far_it_sends_no_event_twice():
    episode, agent = played_up_to(PAID, "SendMessage"), ReferenceAgent(PAID)
    for step in episode.history:
        agent.hear(*step)
    finish(episode, afar=True, agent=agent)
    assert episode.grade().score == 0.99


def test_it_waits_for_messages_that_somebody_has_hidden():
    episode = played_up_to(PAID, "ReceiveMessage")
    finish(episode, afar=True)
    assert episode.grade().score == 0.99


def test_it_reads_a_backlog_that_has_outgrown_one_receive():
    episode = Episode("sandbox")
    queue = ok(episode, UNRELATED)
    play(episode, [call("sqs", "SendMessage", **queue, MessageBody=str(number)) for number in range(23)])
    peek = call("sqs", "ReceiveMessage", **queue, MaxNumberOfMessages=10, VisibilityTimeout=0)
    delete = call("sqs", "DeleteMessage", **queue, ReceiptHandle="${each.ReceiptHandle}")
    steps = Takeover([], episode.now).follow(
        [CallSpec(**peek, **{"as": "seen"}), CallSpec(**delete, for_each="seen.Messages")]
    )
    result = None
    with suppress(StopIteration):
        while True:
            result = episode.step(steps.send(result)).operation_result
    assert [each.action["operation"] for each in episode.history].count("DeleteMessage") == 23
    assert not ok(episode, peek).get("Messages")


def test_a_bill_is_finished_from_the_middle_of_a_resize():
    episode = played_up_to("gen-bill-easy", "StopInstances")
    finish(episode, between=[None] * 9 + [UNRELATED, wait(600)], afar=True)
    assert episode.grade().score == 0.99


def test_a_large_backlog_is_redriven_in_batches_that_do_not_time_out():
    episode = Episode("gen-incident-j1-f0-failing_batches")
    assert episode.task.incident.judgements[0].side == "poisoned"
    ok(episode, wait(6 * 3600))
    finish(episode)
    assert episode.grade().score == 0.99


def test_a_task_with_no_goal_is_submitted():
    episode = Episode("sandbox")
    ok(episode, UNRELATED)
    assert [each["operation"] for each in finish(episode, agent=ReferenceAgent("sandbox", Options()))] == [
        "Submit"
    ]


def test_another_episode_with_the_same_id_is_not_taken_for_its_own():
    episode, namesake = Episode("hard-task-1", episode_id="one"), Episode("hard-task-1", episode_id="one")
    ok(episode, UNRELATED)
    ok(namesake, reference_actions("hard-task-1")[0])
    finish(episode)
    assert episode.grade().score == 0.99


def test_a_shorthand_with_nothing_to_do_succeeds():
    episode = Episode("sandbox")
    key = {"AttributeName": "id"}
    units = {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5}
    schema = {
        "KeySchema": [key | {"KeyType": "HASH"}],
        "AttributeDefinitions": [key | {"AttributeType": "S"}],
    }
    ok(episode, call("dynamodb", "CreateTable", TableName="items", ProvisionedThroughput=units, **schema))
    assert ok(episode, {"action_type": "resize", "target_id": "items", "new_type": "5/5"}) == {"calls": []}
