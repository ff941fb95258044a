"""Starting and stopping executions, and what can be read of them."""

from math import inf

from cloudenv.aws import outbox
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import lower_camel
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator import ambient
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.fields import picked, without
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.references import require_key
from cloudenv.aws.services.stepfunctions import records
from cloudenv.aws.services.stepfunctions.language.interpreter import begin
from cloudenv.aws.services.stepfunctions.language.run import ExecutionRun, HistoryEvent
from cloudenv.aws.services.stepfunctions.language.values import fits, is_json
from cloudenv.aws.services.stepfunctions.machines import described
from cloudenv.aws.services.stepfunctions.records import Execution, StoredMachine, required_execution
from cloudenv.models import Json

hooks = Hooks()

_EXPRESS_SECONDS = 300
_DATA = ("input", "output", "assignedVariables")
_LISTED = ("executionArn", "stateMachineArn", "name", "status", "startDate", "stopDate", "redriveCount")


def carry_on(run: ExecutionRun) -> None:
    outbox.emit(outbox.EXECUTE, run.machine, execution=run.arn)


def wrong_type() -> AwsError:
    return AwsError(
        "StateMachineTypeNotSupported", "This type of state machine does not support the operation."
    )


def _way_in(machine: StoredMachine, arn: str) -> dict[str, str]:
    """The version that an execution runs, and the alias that chose it."""
    if arn not in machine.routings:
        return {"stateMachineVersionArn": arn} if arn in machine.published else {}
    routes = machine.routings[arn]["routingConfiguration"]
    (chosen,) = ambient.world().random.choices(routes, [each["weight"] for each in routes])
    return {"stateMachineVersionArn": chosen["stateMachineVersionArn"], "stateMachineAliasArn": arn}


def start(call: Call, machine: StoredMachine) -> Execution:
    """A new execution, or the one that the same request started and that is still running."""
    account, params, express = call.account, call.params, machine.type == "EXPRESS"
    name, text = params.get("name") or account.new_id(), params.get("input", "{}")
    records.check_name(name)
    if not (fits(text) and is_json(text)):
        raise AwsError(
            "InvalidExecutionInput", "Invalid State Machine Execution Input: it must be JSON, to 256 KB."
        )
    arn = f"{machine.arn.replace(':stateMachine:', ':express:' if express else ':execution:', 1)}:{name}"
    arn += f":{account.new_id()}" if express else ""
    if same := machine.runs.get(arn):
        if same.run.status == "RUNNING" and same.run.input == text:
            return same
        raise AwsError("ExecutionAlreadyExists", f"Execution Already Exists: '{arn}'")
    through = _way_in(machine, params["stateMachineArn"])
    settings = machine.published[through["stateMachineVersionArn"]].settings if through else machine.settings
    require_key(call, settings["encryptionConfiguration"].get("kmsKeyId"), "KmsInvalidStateException")
    run = ExecutionRun(arn, name, machine.arn, settings["definition"], settings["roleArn"], text, account.now)
    begin(run, _EXPRESS_SECONDS if express else inf, **through)
    machine.runs[arn] = Execution(run, settings, through, params.get("traceHeader"), {"input": text})
    return machine.runs[arn]


@hooks.instead("stepfunctions", "StartExecution")
def _start(call: Call) -> Json:
    run = start(call, records.required_machine(call, qualified=True)).run
    carry_on(run)
    return {"executionArn": run.arn, "startDate": as_date(run.started)}


@hooks.instead("stepfunctions", "StopExecution")
def _stop(call: Call) -> Json:
    run, now = required_execution(call).run, call.account.now
    if run.stopped is None:
        run.end(now, "ABORTED", 0, without(call.params, "executionArn"))
        carry_on(run)
    return {"stopDate": as_date(run.stopped or now)}


def description(execution: Execution, *, with_data: bool = True) -> Json:
    run = execution.run
    about: Json = {
        "executionArn": run.arn,
        "stateMachineArn": run.machine,
        "name": run.name,
        "status": run.status,
        "startDate": as_date(run.started),
        "stopDate": run.stopped and as_date(run.stopped),
        "input": run.input,
        "traceHeader": execution.trace,
        "redriveCount": 0,
        "redriveStatus": "REDRIVABLE",
        **execution.through,
        **run.outcome,
    }
    if run.status in ("RUNNING", "SUCCEEDED"):
        about["redriveStatus"] = "NOT_REDRIVABLE"
        about["redriveStatusReason"] = f"Execution is {run.status} and cannot be redriven"
    about |= {f"{name}Details": {"included": with_data} for name in _DATA if name in about}
    return {
        name: each for name, each in about.items() if each is not None and (with_data or name not in _DATA)
    }


def wants_data(call: Call) -> bool:
    return bool(call.params.get("includedData") != "METADATA_ONLY")


@hooks.instead("stepfunctions", "DescribeExecution")
def _describe(call: Call) -> Json:
    return description(required_execution(call), with_data=wants_data(call))


@hooks.instead("stepfunctions", "DescribeStateMachineForExecution")
def _describe_machine(call: Call) -> Json:
    execution = required_execution(call)
    arn = execution.run.machine
    return {"stateMachineArn": arn, "name": arn.rpartition(":")[2], **described(call, execution.settings)}


@hooks.instead("stepfunctions", "ListExecutions")
def _list(call: Call) -> Json:
    params = call.params
    if ("mapRunArn" in params) == ("stateMachineArn" in params):
        raise invalid("Either a stateMachineArn or a mapRunArn must be given.")
    if "mapRunArn" in params:
        _no_map_run(call)
    if "redriveFilter" in params or params.get("statusFilter") == "PENDING_REDRIVE":
        raise invalid("Only a map run's executions can be filtered by redrives.")
    if (machine := records.required_machine(call, qualified=True)).type == "EXPRESS":
        raise wrong_type()
    found = [
        each
        for each in machine.runs.values()
        if params.get("statusFilter") in (None, each.run.status)
        and params["stateMachineArn"] in (machine.arn, *each.through.values())
    ]
    result = records.page(call, "executions", found, newest_first=True)
    result["executions"] = [
        picked(description(each), _LISTED) | each.through for each in result["executions"]
    ]
    return result


def details_of(event: HistoryEvent, *, with_data: bool) -> Json:
    details = event.details or {}
    if not with_data:
        return without(details, *_DATA)
    return details | {f"{name}Details": {"truncated": False} for name in _DATA if name in details}


def _shown(id: int, event: HistoryEvent, *, with_data: bool) -> Json:
    shown = {
        "timestamp": as_date(event.time),
        "type": event.type,
        "id": id,
        "previousEventId": event.previous,
    }
    if event.details is not None:
        name = (
            event.type[event.type.index("State") :]
            if event.type.endswith(("Entered", "Exited"))
            else event.type
        )
        shown[f"{lower_camel(name)}EventDetails"] = details_of(event, with_data=with_data)
    return shown


@hooks.instead("stepfunctions", "GetExecutionHistory")
def _history(call: Call) -> Json:
    history, with_data = required_execution(call).run.history, call.params.get("includeExecutionData", True)
    result = records.page(
        call, "events", range(len(history)), newest_first=bool(call.params.get("reverseOrder"))
    )
    return result | {"events": [_shown(at + 1, history[at], with_data=with_data) for at in result["events"]]}


@hooks.instead("stepfunctions", "ListMapRuns")
def _list_map_runs(call: Call) -> Json:
    required_execution(call)
    return {"mapRuns": []}


@hooks.instead("stepfunctions", "DescribeMapRun", "UpdateMapRun")
def _no_map_run(call: Call) -> Json:
    """Only a distributed Map has one, and none is ever started."""
    records.split(arn := call.params["mapRunArn"], "mapRun")
    raise records.not_found(arn)
