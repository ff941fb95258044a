"""Aliases, each of which shares executions between one or two versions."""

import re

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.stepfunctions import records
from cloudenv.aws.services.stepfunctions.records import StoredMachine
from cloudenv.models import Json

hooks = Hooks()

_MOST_ALIASES = 100


def _routed_to(call: Call) -> StoredMachine:
    routes = call.params["routingConfiguration"]
    versions = [each["stateMachineVersionArn"] for each in routes]
    if not all(re.search(r":stateMachine:[^:]+:\d+$", each) for each in versions):
        raise invalid("Routing configuration must contain state machine version ARNs.")
    machines = {records.split(each, "stateMachine")[0] for each in versions}
    if len(machines) > 1 or len(set(versions)) < len(versions):
        raise invalid("Routing configuration must contain distinct versions of one state machine.")
    if sum(each["weight"] for each in routes) != 100:
        raise invalid("Sum of routing configuration weights must equal 100.")
    machine = records.machine_at(call.account, call.region, machines.pop())
    if machine is None or not machine.published.keys() >= set(versions):
        raise records.not_found(", ".join(versions))
    return machine


def _holder(call: Call) -> StoredMachine | None:
    """The machine that has the call's alias."""
    plain, name = records.split(arn := call.params["stateMachineAliasArn"], "stateMachine")
    if name is None or name.isdecimal():
        raise invalid(f"{arn} is not the ARN of an alias.")
    machine = records.machine_at(call.account, call.region, plain)
    return machine if machine and arn in machine.routings else None


@hooks.instead("stepfunctions", "CreateStateMachineAlias")
def _create(call: Call) -> Json:
    name, now = call.params["name"], as_date(call.account.now)
    if name.isdecimal() or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise invalid("An alias's name has letters, digits, '_', '-' and '.', and is not a number.")
    machine = _routed_to(call)
    arn = f"{machine.arn}:{name}"
    alias = machine.routings.setdefault(arn, call.params | {"creationDate": now, "updateDate": now})
    if any(alias.get(key) != call.params.get(key) for key in ("description", "routingConfiguration")):
        raise AwsError("ConflictException", "An alias with that name and other settings exists.", 409)
    if len(machine.routings) > _MOST_ALIASES:
        raise AwsError("ServiceQuotaExceededException", f"A machine may have {_MOST_ALIASES} aliases.", 402)
    return {"stateMachineAliasArn": arn, "creationDate": alias["creationDate"]}


@hooks.instead("stepfunctions", "DescribeStateMachineAlias")
def _describe(call: Call) -> Json:
    arn = call.params["stateMachineAliasArn"]
    if (machine := _holder(call)) is None:
        raise records.not_found(arn)
    return machine.routings[arn] | {"stateMachineAliasArn": arn}


@hooks.instead("stepfunctions", "UpdateStateMachineAlias")
def _update(call: Call) -> Json:
    arn, result = call.params["stateMachineAliasArn"], {"updateDate": as_date(call.account.now)}
    if len(call.params) == 1:
        raise invalid("Either the description or the routing configuration must be given.")
    if (machine := _holder(call)) is None:
        raise records.not_found(arn)
    if "routingConfiguration" in call.params and _routed_to(call) is not machine:
        raise invalid("An alias routes only to versions of its own state machine.")
    machine.routings[arn] |= call.params | result
    return result


@hooks.instead("stepfunctions", "DeleteStateMachineAlias")
def _delete(call: Call) -> None:
    if machine := _holder(call):
        del machine.routings[call.params["stateMachineAliasArn"]]


@hooks.instead("stepfunctions", "ListStateMachineAliases")
def _list(call: Call) -> Json:
    machine, asked = records.required_machine(call, qualified=True), call.params["stateMachineArn"]
    aliases = [
        {"stateMachineAliasArn": arn, "creationDate": alias["creationDate"]}
        for arn, alias in machine.routings.items()
        if asked in (machine.arn, *(each["stateMachineVersionArn"] for each in alias["routingConfiguration"]))
    ]
    return records.page(call, "stateMachineAliases", aliases)
