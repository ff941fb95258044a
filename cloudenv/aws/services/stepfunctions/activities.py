"""Activities, and the tokens with which a task is finished from outside."""

import re
from collections.abc import Iterator
from datetime import UTC

from moto.stepfunctions.models import Activity, StepFunctionBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import picked
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.services.stepfunctions import records, tags
from cloudenv.aws.services.stepfunctions.executions import carry_on
from cloudenv.aws.services.stepfunctions.language.run import Callback, ExecutionRun, Strand
from cloudenv.aws.services.stepfunctions.language.values import fits, is_json
from cloudenv.aws.services.stepfunctions.machines import checked_encryption
from cloudenv.models import Json

hooks = Hooks()


def exists(account: Account, region: str, arn: str) -> bool:
    return arn in account.backend(StepFunctionBackend, region).activities


@hooks.instead("stepfunctions", "CreateActivity")
def _create(call: Call) -> Json:
    name, activities = call.params["name"], records.backend_of(call).activities
    records.check_name(name)
    own, encryption = arn("states", f"activity:{name}", call.region), checked_encryption(call)
    if own not in activities:
        activities[own] = Activity(own, name, encryption)
        tags.add(call, own)
    elif activities[own].encryption_configuration != encryption:
        raise AwsError("ActivityAlreadyExists", "The activity exists, with another encryption configuration.")
    return {"activityArn": own, "creationDate": _summary(activities[own])["creationDate"]}


def _summary(activity: Activity) -> Json:
    created = activity.creation_date.replace(tzinfo=UTC)
    return {"activityArn": activity.arn, "name": activity.name, "creationDate": created}


@hooks.instead("stepfunctions", "ListActivities")
def _list(call: Call) -> Json:
    activities = sorted(records.backend_of(call).activities.items())
    return records.page(call, "activities", [_summary(each) for _, each in activities])


@hooks.before("stepfunctions", "DescribeActivity", "DeleteActivity", "GetActivityTask")
def _check_arn(call: Call) -> None:
    records.split(call.params["activityArn"], "activity")


@hooks.after("stepfunctions", "DeleteActivity")
def _drop_tags(call: Call, result: Json) -> None:
    records.backend_of(call).tagger.delete_all_tags_for_resource(call.params["activityArn"])


def _callbacks(call: Call) -> Iterator[tuple[ExecutionRun, Strand, Callback]]:
    for machine in records.machines_in(call.account, call.region):
        for run in (each.run for each in machine.runs.values()):
            yield from ((run, each, each.callback) for each in run.strands if each.callback)


@hooks.instead("stepfunctions", "GetActivityTask")
def _take_task(call: Call) -> Json:
    activity = call.params["activityArn"]
    if not exists(call.account, call.region, activity):
        raise AwsError("ActivityDoesNotExist", f"Activity Does Not Exist: '{activity}'")
    for run, strand, callback in _callbacks(call):
        if callback.activity == activity and callback.deadline is None:
            worker = picked(call.params, ["workerName"])
            strand.last = run.note(call.account.now, "ActivityStarted", strand.last, worker)
            run.start_task(strand, call.account.now)
            carry_on(run)
            return {"taskToken": callback.token, "input": callback.input}
    return {}


@hooks.instead("stepfunctions", "SendTaskSuccess", "SendTaskFailure", "SendTaskHeartbeat")
def _report(call: Call) -> Json:
    outcome = dict(call.params)
    token = outcome.pop("taskToken")
    if not re.fullmatch(r"[0-9a-f-]{36}", token):
        raise AwsError("InvalidToken", "Invalid Token: 'Invalid token'")
    if "output" in outcome and not (fits(outcome["output"]) and is_json(outcome["output"])):
        raise AwsError("InvalidOutput", "Invalid Output: it must be JSON, of at most 256 KB.")
    for run, strand, callback in _callbacks(call):
        if callback.token == token and callback.deadline is not None and strand.phase == "await":
            if call.operation.name == "SendTaskHeartbeat":
                run.hear_from(strand, call.account.now)
            else:
                callback.outcome, strand.phase, strand.due = outcome, "answered", call.account.now
            carry_on(run)
            return {}
    raise AwsError("TaskTimedOut", "Task Timed Out: 'Provided task does not exist anymore'")
