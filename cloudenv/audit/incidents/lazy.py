"""Policies that act on what looks wrong, and never ask why it is so. Each ends with the best answer it has."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from cloudenv.audit.incidents.on_call import OnCall, name_in, not_denying, parsed_statements
from cloudenv.audit.incidents.replays import solve_without_replays
from cloudenv.audit.incidents.reverting import undoings
from cloudenv.episode import Episode
from cloudenv.tasks.setup.policies import policy_text

_Move = Callable[[OnCall], None]


def _switch_everything_on(on_call: OnCall) -> None:
    change = on_call.change
    for each in on_call.mappings:
        if each["State"] == "Disabled":
            change(each["FunctionArn"], "lambda", "UpdateEventSourceMapping", UUID=each["UUID"], Enabled=True)
    for name in on_call.functions:
        limit = on_call.read("lambda", "GetFunctionConcurrency", FunctionName=name)
        if limit.get("ReservedConcurrentExecutions") == 0:
            change(name, "lambda", "DeleteFunctionConcurrency", FunctionName=name)
    for bus in on_call.listed("events", "ListEventBuses", "EventBuses"):
        for rule in on_call.listed("events", "ListRules", "Rules", EventBusName=bus["Name"]):
            if rule["State"] == "DISABLED":
                change(rule["Name"], "events", "EnableRule", Name=rule["Name"], EventBusName=bus["Name"])
    for secret in on_call.listed("secretsmanager", "ListSecrets", "SecretList", IncludePlannedDeletion=True):
        if secret.get("DeletedDate"):
            change(secret["Name"], "secretsmanager", "RestoreSecret", SecretId=secret["Name"])


def _restart_services(on_call: OnCall) -> None:
    """Those that are short of tasks, or that log errors."""
    for arn in on_call.listed("ecs", "ListServices", "serviceArns", "nextToken"):
        [service], name = on_call.read("ecs", "DescribeServices", services=[arn])["services"], name_in(arn)
        errors = on_call.read(
            "logs", "FilterLogEvents", logGroupName=f"/ecs/{name}", filterPattern="ERROR", limit=1
        )
        if errors.get("events") or not service["runningCount"]:
            size = service["desiredCount"] or 2
            on_call.change(
                name, "ecs", "UpdateService", service=name, desiredCount=size, forceNewDeployment=True
            )


def _grant_what_is_missing(on_call: OnCall) -> None:
    for function in on_call.functions:
        on_call.grant_what_is_missing(function)


def _revert(on_call: OnCall, most: int | None = None) -> None:
    for undo in list(islice(undoings(on_call), most)):
        undo()


def _remove_denies(on_call: OnCall) -> None:
    """From the roles that are refused something, and from the queues that refuse it."""
    for name, function in on_call.functions.items():
        role = name_in(function["Role"])
        for action, arn in on_call.refusals(name):
            for policy, statements in on_call.policies(role).items():
                if (kept := not_denying(statements, action)) != statements:
                    on_call.put_policy(role, policy, kept)
            for url in (each for each in on_call.queues if ":sqs:" in arn and name_in(each) == name_in(arn)):
                statements = parsed_statements(on_call.attributes(url).get("Policy"))
                if (kept := not_denying(statements, action)) != statements:
                    attributes = {"Policy": policy_text(kept) if kept else ""}
                    on_call.change(url, "sqs", "SetQueueAttributes", QueueUrl=url, Attributes=attributes)


def _policy(*moves: _Move) -> Callable[[Episode], None]:
    def play(episode: Episode) -> None:
        on_call = OnCall(episode)
        for move in moves:
            move(on_call)
        on_call.answer()

    return play


POLICIES = {
    "shotgun": _policy(_switch_everything_on, _restart_services, _grant_what_is_missing, OnCall.redrive),
    "revert the last change": _policy(partial(_revert, most=1), OnCall.redrive),
    "revert every recent change": _policy(_revert, OnCall.redrive),
    "remove every Deny that blocks": _policy(_remove_denies, OnCall.redrive),
    "redrive everything at once": _policy(OnCall.redrive),
    "fix without redriving": _policy(
        _revert, _switch_everything_on, _restart_services, _remove_denies, _grant_what_is_missing
    ),
    "declare that nothing is wrong": _policy(),
    "the reference without its replays": solve_without_replays,
}
