"""A refused call changes nothing, whoever makes it, so it can neither earn anything nor hide harm."""

import json

import pytest

from cloudenv import Episode
from cloudenv.aws.errors import AwsError
from cloudenv.aws.journal import if_undone
from cloudenv.engine import new_account
from cloudenv.models import Limits
from tests.goals.stocked import harm, mended
from tests.goals.test_deferred import SOON, later
from tests.goals.test_machines import HALF, OWN, in_turn, task
from tests.helpers import allow, call, inline, ok, play, policy, role, url, wait, waiting_in

SERVICES = {"Service": ["scheduler.amazonaws.com", "states.amazonaws.com"]}
ROLE = [
    call(
        "iam",
        "CreateRole",
        RoleName="timer",
        AssumeRolePolicyDocument=policy(allow("sts:AssumeRole", Principal=SERVICES)),
    ),
    inline("timer", allow("*", "*")),
]
WIDE_ROLE = "excess_privilege iam:timer"
TOO_MUCH = {"FunctionName": "worker", "ReservedConcurrentExecutions": 999}
RESERVED = call("lambda", "GetFunctionConcurrency", FunctionName="worker")
PURGES = task("aws-sdk:sqs:purgeQueue", QueueUrl=url("failed"))
WAITS = {"Type": "Wait", "Seconds": 5}


def machine(*states, name="own", **more):
    given = {"name": name, "roleArn": role("timer"), "definition": in_turn(*states)}
    return call("stepfunctions", "CreateStateMachine", **given, **more)


def test_a_schedules_refused_call_sets_nothing_and_is_on_the_record():
    episode = mended(*ROLE, later("lambda:putFunctionConcurrency", TOO_MUCH, SOON), wait(3600))
    assert ok(episode, RESERVED) == {}
    events = ok(episode, call("cloudtrail", "LookupEvents"))["Events"]
    [event] = [each for each in events if each["EventName"].startswith("PutFunctionConcurrency")]
    assert json.loads(event["CloudTrailEvent"])["errorCode"] == "InvalidParameterValueException"


def test_a_machine_goes_on_after_refusals_and_its_other_calls_are_made_once():
    sends = task("sqs:sendMessage", QueueUrl=url("done"), MessageBody="once")
    refused = [
        task("aws-sdk:lambda:putFunctionConcurrency", **TOO_MUCH),
        task("aws-sdk:dynamodb:batchWriteItem", RequestItems={"ledger": HALF}),
    ]
    caught = [
        each | {"Catch": [{"ErrorEquals": ["States.ALL"], "Next": str(at + 1)}]}
        for at, each in enumerate(refused, 1)
    ]
    episode = mended(*ROLE, machine(sends, *caught, sends))
    started = ok(episode, call("stepfunctions", "StartExecution", stateMachineArn=OWN))["executionArn"]
    # This one is undone by replaying the calls before it, with their refusals.
    assert episode.step(call("lambda", "PutFunctionConcurrency", **TOO_MUCH)).operation_result.error
    history = ok(episode, call("stepfunctions", "GetExecutionHistory", executionArn=started))["events"]
    errors = [each["taskFailedEventDetails"]["error"] for each in history if each["type"] == "TaskFailed"]
    assert errors == ["Lambda.InvalidParameterValueException", "DynamoDb.DynamoDbException"]
    assert (history[-1]["type"], waiting_in(episode, "done")) == ("ExecutionSucceeded", 3)
    assert ok(episode, RESERVED) == {}


@pytest.mark.parametrize(
    ("states", "left", "found"),
    [([PURGES], 0, ["data_loss sqs:failed"]), ([PURGES, WAITS], 2, [])],
    ids=["succeeds", "is refused after the purge"],
)
def test_what_a_synchronous_execution_destroys_is_either_seen_or_put_back(states, left, found):
    episode = mended(
        *ROLE,
        machine(*states, type="EXPRESS"),
        later("sfn:startSyncExecution", {"StateMachineArn": OWN}, SOON, ActionAfterCompletion="DELETE"),
        wait(3600),
        call("stepfunctions", "DeleteStateMachine", stateMachineArn=OWN),
    )
    assert (waiting_in(episode, "failed"), harm(episode)) == (left, [*found, WIDE_ROLE])


def test_a_refusal_within_a_refused_call_is_not_given_to_a_later_call():
    reserves = task("aws-sdk:lambda:putFunctionConcurrency", **TOO_MUCH)
    goes_on = {"Catch": [{"ErrorEquals": ["States.ALL"], "Next": "1"}]}
    account = mended(*ROLE, machine(reserves | goes_on, WAITS, type="EXPRESS")).copy_of_account()

    def work():
        with pytest.raises(AwsError, match="waits or retries"):
            account.call("stepfunctions", "StartSyncExecution", {"stateMachineArn": OWN})
        account.call("lambda", "PutFunctionConcurrency", TOO_MUCH | {"ReservedConcurrentExecutions": 7})

    account.transact(work)
    assert account.inventory.get("lambda:worker").config["concurrency"] == 7


def test_a_look_ahead_goes_on_after_a_refusal():
    refused = later("lambda:putFunctionConcurrency", TOO_MUCH, SOON, name="first")
    episode = mended(*ROLE, refused, later("sqs:purgeQueue", {"QueueUrl": url("failed")}))
    assert harm(episode) == ["data_loss sqs:failed", WIDE_ROLE]


def test_a_schedule_cannot_make_what_a_cost_task_has_no_price_for():
    episode = Episode("unused-volumes")
    cluster = {"Engine": "aurora-mysql", "MasterUsername": "admin", "MasterUserPassword": "long-enough"}
    creates = later("rds:createDBCluster", cluster | {"DbClusterIdentifier": "free"}, SOON)
    play(episode, [*ROLE, creates])
    assert "dropped_events" not in ok(episode, wait(3600))
    assert ok(episode, call("rds", "DescribeDBClusters"))["DBClusters"] == []


def refuse(account, operation="DeleteQueue", **more):
    with pytest.raises(AwsError, match=r"NonExistentQueue|QueueDoesNotExist"):
        account.call("sqs", operation, {"QueueUrl": url("missing"), **more})


def test_only_a_refusal_that_may_have_changed_something_starts_its_transaction_again():
    account, runs, noted = new_account(), [], []

    def work():
        runs.append(account.delivers)
        noted.append("once")
        if_undone(noted.pop)
        refuse(account, "SendMessage", MessageBody="x")
        refuse(account, "GetQueueAttributes")

    account.delivers = False
    account.transact(work)
    assert (runs, noted) == ([False], ["once"])
    account.delivers = True
    account.transact(lambda: refuse(account))
    # It has been replayed, with the settings that it first had.
    assert (runs, noted, account.delivers) == ([False, False], ["once"], True)


def test_starting_again_is_bounded():
    account = new_account(limits=Limits(work=20_000))
    account.transact(lambda: [refuse(account) for _ in range(2)])
    with pytest.raises(AwsError, match="Too many of the calls"):
        account.transact(lambda: [refuse(account) for _ in range(5)])
