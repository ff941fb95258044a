"""What an execution tells others of itself: its logs, and the events for its changes of status."""

import json
from dataclasses import replace
from datetime import datetime
from uuid import NAMESPACE_URL, uuid5

from cloudenv.aws import event_patterns
from cloudenv.aws.account import Account
from cloudenv.aws.dates import as_date
from cloudenv.aws.names import node_id
from cloudenv.aws.services import events, logs
from cloudenv.aws.services.stepfunctions.executions import description, details_of
from cloudenv.aws.services.stepfunctions.machines import log_group_of
from cloudenv.aws.services.stepfunctions.records import Execution, StoredMachine
from cloudenv.models import Json

_WRONG = ("Failed", "Aborted", "TimedOut", "FailStateEntered")
_NULL_IF_ABSENT = (
    "stopDate output outputDetails stateMachineVersionArn stateMachineAliasArn redriveDate "
    "redriveStatusReason error cause"
)


def tell(account: Account, region: str, machine: StoredMachine, execution: Execution) -> None:
    """Of all that has happened since the last time."""
    run, told = execution.run, execution.told
    if told == len(run.history):
        return
    execution.told = len(run.history)
    _log(account, region, machine, execution, told)
    if machine.type == "EXPRESS":
        if run.stopped is not None:
            del machine.runs[run.arn]  # nothing is kept of it
        return
    if not told:
        _announce(
            account, region, replace(execution, run=replace(run, status="RUNNING", stopped=None, outcome={}))
        )
    if run.stopped is not None:
        _announce(account, region, execution)


def _log(account: Account, region: str, machine: StoredMachine, execution: Execution, start: int) -> None:
    logging, run = execution.settings["loggingConfiguration"], execution.run
    if (level := logging["level"]) == "OFF":
        return
    lines = [
        {
            "id": str(id),
            "type": event.type,
            "details": details_of(event, with_data=logging["includeExecutionData"]),
            "previous_event_id": str(event.previous),
            "event_timestamp": str(int(event.time * 1000)),
            "execution_arn": run.arn,
            "redrive_count": "0",
        }
        for id, event in enumerate(run.history[start:], start + 1)
        if level == "ALL" or (event.type.endswith(_WRONG) and (level == "ERROR" or "Execution" in event.type))
    ]
    if lines and (group := log_group_of(account, region, logging)):
        stream = f"states/{machine.name}/{as_date(account.now):%Y-%m-%d-%H}/00000000"
        logs.append(
            account, region, group, stream, [json.dumps(each, separators=(",", ":")) for each in lines]
        )


def _announce(account: Account, region: str, execution: Execution) -> None:
    bus, run = account.inventory.get(node_id("events", "default", region)), execution.run
    if not (bus and bus.config["rules"]):
        return
    detail: Json = dict.fromkeys(_NULL_IF_ABSENT.split())
    for name, each in description(execution).items():
        detail[name] = int(each.timestamp() * 1000) if isinstance(each, datetime) else each
    # The id is a hash, and an event that no rule wants is not sent, so that neither changes a later id.
    id = str(uuid5(NAMESPACE_URL, f"{run.arn} {run.started} {run.status}"))
    event = events.envelope(
        id, "aws.states", "Step Functions Execution Status Change", detail, region, account.now
    )
    event["resources"] = [run.arn]
    if any(
        each["pattern"] and event_patterns.matches(each["pattern"], event) for each in bus.config["rules"]
    ):
        events.announce(account, event)
