"""What is kept of machines and executions, and how a call finds it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from moto.stepfunctions.models import StateMachine, StepFunctionBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.services.stepfunctions.language.run import ExecutionRun
from cloudenv.aws.services.stepfunctions.language.validation import NAME
from cloudenv.models import Json

_ARN = re.compile(r"arn:[\w-]+:states:[\w-]+:\d{12}:(\w+):([^:]+)(?::(.+))?", re.DOTALL)


@dataclass(eq=False)
class Execution:
    run: ExecutionRun
    settings: Json  # its machine's when it started
    through: dict[str, str]  # the ARNs of the version and the alias
    trace: str | None
    event: Json  # what every function that it invokes is told of it
    told: int = 0  # how many of its events have been logged and announced
    wakes: float = 0  # when the clock next comes back to it


class Version(NamedTuple):
    settings: Json
    about: Json  # its date and description


class StoredMachine(StateMachine):  # type: ignore[misc]
    """`settings` are named as the API names them. They are replaced and never edited, so they can be shared."""

    def __init__(self, backend: Any, arn: str, kind: str, settings: Json, now: float) -> None:
        super().__init__(arn, arn.rpartition(":")[2], "", "", backend, sm_type=kind)
        self.settings, self.created = settings, as_date(now)
        self.published: dict[str, Version] = {}  # by ARN, as are the next two
        self.routings: dict[str, Json] = {}  # its aliases
        self.runs: dict[str, Execution] = {}


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise AwsError("InvalidName", f"Invalid Name: '{name}'")


def backend_of(call: Call) -> Any:
    return call.backend(StepFunctionBackend)


def split(arn: str, kind: str) -> tuple[str, str | None]:
    """The ARN without what follows the machine's name, and that: a version, an alias or an execution."""
    if not arn.startswith("arn:"):
        raise AwsError("InvalidArn", f"Invalid Arn: 'Invalid ARN prefix: {arn}'")
    if not (found := _ARN.fullmatch(arn)) or found[1] != kind:
        raise AwsError("InvalidArn", f"Invalid Arn: '{arn}' is not that of a resource of the type {kind}.")
    return arn[: found.end(2)], found[3]


def machines_in(account: Account, region: str) -> list[StoredMachine]:
    return list(account.backend(StepFunctionBackend, region).state_machines)


def machine_at(account: Account, region: str, arn: str) -> StoredMachine | None:
    return next((each for each in machines_in(account, region) if each.arn == arn), None)


def not_found(arn: str) -> AwsError:
    return AwsError("ResourceNotFound", f"Resource not found: '{arn}'", resourceName=arn)


def no_machine(arn: str) -> AwsError:
    return AwsError("StateMachineDoesNotExist", f"State Machine Does Not Exist: '{arn}'")


def required_machine(call: Call, *, qualified: bool = False) -> StoredMachine:
    """If the call's ARN may be `qualified`, it may be that of a version or an alias."""
    plain, qualifier = split(arn := call.params["stateMachineArn"], "stateMachine")
    if qualifier and not qualified:
        raise invalid(
            f"{call.operation.name} takes the ARN of a state machine, not of a version or an alias."
        )
    machine = machine_at(call.account, call.region, plain)
    if machine is None or (qualifier and arn not in machine.published and arn not in machine.routings):
        raise no_machine(arn)
    return machine


def required_execution(call: Call) -> Execution:
    plain, _ = split(arn := call.params["executionArn"], "execution")
    machine = machine_at(call.account, call.region, plain.replace(":execution:", ":stateMachine:", 1))
    if machine is None or arn not in machine.runs:
        raise AwsError("ExecutionDoesNotExist", f"Execution Does Not Exist: '{arn}'")
    return machine.runs[arn]


def page(call: Call, name: str, items: Sequence[Any], *, newest_first: bool = False) -> Json:
    """`items` has the oldest first. A token counts from there, so that what is added later moves no page."""
    places, size = range(len(items)), call.params.get("maxResults") or 100
    if token := call.params.get("nextToken"):
        if not (found := re.fullmatch(r"from-(\d{1,9})", token, re.ASCII)):
            raise AwsError("InvalidToken", "Invalid Token: 'Invalid token'")
        places = places[: int(found[1]) + 1] if newest_first else places[int(found[1]) :]
    places = places[::-1] if newest_first else places
    more = {"nextToken": f"from-{places[size]}"} if len(places) > size else {}
    return {name: [items[each] for each in places[:size]], **more}
