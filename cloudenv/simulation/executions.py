"""Runs state machines' executions on the account's clock, with the account's functions and services."""

import json
from math import inf
from random import Random

from cloudenv.aws import outbox
from cloudenv.aws.account import Account, Call
from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.recording import recorded_call
from cloudenv.aws.services.stepfunctions import activities, executions, notices, records
from cloudenv.aws.services.stepfunctions.language.integrations import Integration
from cloudenv.aws.services.stepfunctions.language.interpreter import Interpreter
from cloudenv.aws.services.stepfunctions.language.run import Strand
from cloudenv.aws.services.stepfunctions.language.tasks import TaskCall
from cloudenv.aws.services.stepfunctions.language.values import TIMEOUT, UNSUPPORTED, Failure, unsupported
from cloudenv.aws.services.stepfunctions.records import Execution
from cloudenv.graph.application import Application
from cloudenv.graph.connections.stepfunctions_to_lambda import StateMachineToFunction
from cloudenv.graph.context import context_of
from cloudenv.graph.route import Caller
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import StateMachine
from cloudenv.simulation.backoff import Backoff
from cloudenv.simulation.failures import log_failure

hooks = Hooks()

_TO_FUNCTION = StateMachineToFunction()
_EFFORT_AT_ONCE = 1_000_000  # some 200 states; the rest wait a second
_EFFORT_OF_A_CALL = 20_000
_EFFORT_PER_WORK = 25
_LONGEST_DELAY = 99_999_999
_REPEATS_AHEAD = 100  # how many more states than it has an execution may enter, for a look ahead
_STARTS_AHEAD = 2
_DELIVERIES_OF_A_START = 20  # so that a machine which starts itself is soon taken for a loop


def call_as(account: Account, machine: StateMachine, role: str, operation: Operation, payload: Json) -> Json:
    """Raises AwsError, or Failure if the machine cannot take its role."""
    caller = Caller("states", machine, role)
    if error := caller.cannot_assume(context_of(account)):
        raise Failure("States.TaskFailed", error.message)
    account.clock.deliveries += _DELIVERIES_OF_A_START if operation.name == "StartExecution" else 1
    return recorded_call(
        account,
        operation.service,
        operation.name,
        payload,
        region=machine.region,
        caller=caller.principal,
        invoked_by="states.amazonaws.com",
    )


class _InAccount(Interpreter):
    def __init__(self, account: Account, machine: StateMachine, execution: Execution) -> None:
        super().__init__(execution.run, account.now)
        self._account, self._machine, self._execution = account, machine, execution
        self._refused: tuple[Strand, Resource, AwsError] | None = None  # in the present step

    @property
    def is_put_off(self) -> bool:
        """A look ahead does not follow a loop to its end, nor a machine that keeps starting itself."""
        clock = self._account.clock
        if not (clock.looks_ahead and clock.now < clock.horizon):
            return False
        machine, most = self.run.machine, len(self.states) + _REPEATS_AHEAD
        return self.run.entered > most or clock.trail.hops.count(machine) > _STARTS_AHEAD

    def go(self, most_effort: float) -> None:
        paid = 0
        while self.effort < most_effort and not self.is_put_off and self.step():
            charge((self.effort - paid) // _EFFORT_PER_WORK, stored=self.effort - paid)
            paid, self._refused = self.effort, None

    def invoke(self, strand: Strand, invocation: TaskCall) -> Json:
        account, self.effort = self._account, self.effort + _EFFORT_OF_A_CALL
        visit = {"state": strand.state, "entry": strand.entry, "invocation": invocation}
        route = _TO_FUNCTION.route_to(context_of(account), self._machine, invocation.function, visit)
        if route is None:
            raise Failure(
                "Lambda.ResourceNotFoundException", f"Function not found: {invocation.function[:200]}"
            )
        route = route._replace(caller=route.caller._replace(role=self.run.role))
        try:
            response = _TO_FUNCTION.deliver(account, route, self._execution.event)
        except AwsError as error:
            self._refused = strand, route.target, error
            name = "AWSLambdaException" if error.code.startswith("AccessDenied") else error.code
            raise Failure(f"Lambda.{name}", error.message) from None
        if "FunctionError" in response:
            self._refused = strand, route.target, AwsError(*json.loads(response["Payload"]).values())
        program = account.facts[Application].programs.get(route.target.config["code_sha256"])
        if program and not invocation.is_async and program.seconds > (invocation.timeout or inf):
            raise Failure(TIMEOUT)
        return response

    def call(self, integration: Integration, payload: Json, request_id: str) -> Json:
        self.effort += _EFFORT_OF_A_CALL
        try:
            response = call_as(self._account, self._machine, self.run.role, integration.operation, payload)
        except AwsError as error:
            raise integration.failure(error, request_id) from None
        return integration.result(response, request_id)

    def has_activity(self, arn: str) -> bool:
        return activities.exists(self._account, self._machine.region, arn)

    def chance(self) -> Random:
        return Random(self._account.new_id())

    def backoff(self, retrier: Json, failures: int, left: int) -> tuple[int, int]:
        first, rate = retrier.get("IntervalSeconds", 1), retrier.get("BackoffRate", 2)
        backoff = Backoff(first, rate, retrier.get("MaxDelaySeconds", _LONGEST_DELAY))
        return backoff.after_failure(self._account.clock, failures, left)

    def gave_up(self, strand: Strand) -> None:
        if self._refused and self._refused[0] is strand:
            log_failure(self._account, self._machine, *self._refused[1:])


@hooks.handles(outbox.EXECUTE)
def _execute(account: Account, arn: str, execution: str) -> None:
    """Does whatever is due, which may be nothing, since a timer is never cancelled."""
    machine = account.inventory.at(arn)
    stored = machine and records.machine_at(account, machine.region, arn)
    if not (machine and stored and (found := stored.runs.get(execution))):
        return
    (world := _InAccount(account, machine, found)).go(_EFFORT_AT_ONCE)
    notices.tell(account, machine.region, stored, found)
    due = max(found.run.due, (account.clock.horizon if world.is_put_off else account.now) + 1)
    if due < inf and not account.now < found.wakes <= due:
        found.wakes = due
        account.clock.schedule(outbox.EXECUTE, {"arn": arn, "execution": execution}, due - account.now)


def running(account: Account, machine: StateMachine) -> list[Execution]:
    stored = records.machine_at(account, machine.region, machine.arn)
    return [each for each in stored.runs.values() if each.run.strands] if stored else []


def hurry(account: Account, machine: StateMachine, most: int) -> None:
    """For a look ahead: runs the machine's latest executions on at once, past their waits."""
    for execution in running(account, machine)[-most:]:
        world = _InAccount(account, machine, execution)
        for _ in range(_REPEATS_AHEAD):
            for strand in execution.run.strands:
                strand.due = account.now if strand.phase in ("wake", "attempt") else strand.due
            world.go(_EFFORT_AT_ONCE)


@hooks.instead("stepfunctions", "StartSyncExecution")
def _execute_at_once(call: Call) -> Json:
    account, stored = call.account, records.required_machine(call, qualified=True)
    if stored.type != "EXPRESS" or (machine := account.inventory.at(stored.arn)) is None:
        raise executions.wrong_type()
    execution = executions.start(call, stored)
    _InAccount(account, machine, execution).go(inf)
    if execution.run.stopped is None:  # time cannot pass within a call
        raise AwsError(
            UNSUPPORTED, str(unsupported("A synchronous execution that waits or retries").cause), 501
        )
    notices.tell(account, machine.region, stored, execution)
    about = executions.description(execution, with_data=executions.wants_data(call))
    return {
        "outputDetails": about["inputDetails"],
        **{name: each for name, each in about.items() if name in call.operation.model.output_shape.members},
        "billingDetails": {"billedMemoryUsedInMB": 64, "billedDurationInMilliseconds": 100},
    }
