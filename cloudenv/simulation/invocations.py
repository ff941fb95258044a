"""Runs a function by doing what the task declares that its code does. Uploaded code itself never runs."""

import base64
import json
import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from math import ceil
from typing import NamedTuple

from cloudenv.aws import outbox
from cloudenv.aws.account import Account, Call, Handled
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.services import awslambda, cloudwatch, logs
from cloudenv.graph import functions
from cloudenv.graph.application import MEMORY_AT_REST, Application, Program
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.context import context_of
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST, Function, qualifier_in
from cloudenv.simulation.backoff import Backoff
from cloudenv.simulation.concurrency import places_for, running
from cloudenv.simulation.dispatch import push
from cloudenv.simulation.failures import log_failure
from cloudenv.simulation.traffic.events import BusinessTraffic
from cloudenv.simulation.traffic.ledger import note_arrivals, note_poisoned
from cloudenv.simulation.traffic.sightings import Sighting, sightings_in

hooks = Hooks()

# Every function rejects an event that says this, at any depth of quoting: the way to test dead-letter queues.
_POISON = re.compile(r'poison\\*":\s*true')
_STREAMED = re.compile(
    r'"data": "((?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)"'
)  # as Kinesis gives it
_RETRIES = Backoff(60)  # after one minute, then after two
_LONGEST_EVENT_AGE = 6 * 3600
_WHILE_BUSY = Backoff(1, longest=300)
_TRIGGER_CHARACTERS = 400
THROTTLED, _TIMED_OUT = "TooManyRequestsException", "Sandbox.Timedout"
_OUT_OF_MEMORY = "Runtime.OutOfMemory", "Runtime exited with error: signal: killed"
_POISONED = "ValueError", "The event is marked as poison."
_SECONDS_TO_CRASH = 0.01
_FOR_THE_REGION = ("Invocations", "Errors", "Throttles")
_BY_VERSION = ("Invocations", "Errors", "Duration")


Error = tuple[str, str]  # its type and message


class Invocation(NamedTuple):
    error: Error | None
    log: list[str]
    seconds: float = 0
    failed: Collection[int] = ()  # the records that it reports as failed, though it did not fail itself
    megabytes: int = MEMORY_AT_REST


class _Run:
    """One invocation's work."""

    def __init__(self, account: Account, function: Function, program: Program, id: str) -> None:
        self._account, self._function, self._program, self._id = account, function, program, id
        self.seconds, self.megabytes, self.log = program.seconds, MEMORY_AT_REST, list[str]()
        self._events = 0

    def on_a_test_event(self, payload: str) -> Error | None:
        """The code tries each of its calls, and fails at the end if any did."""
        if _is_poison(payload):
            return self._raising(_POISONED)
        self.log.append(f"[INFO] Received {payload[:_TRIGGER_CHARACTERS]}")
        event = {"id": self._id, "trigger": payload[:_TRIGGER_CHARACTERS]}
        errors = [self._call(link, event, quietly=False) for link in self._program.links]
        return next(filter(None, errors), None)

    def on_business_events(self, seen: Sequence[Sighting]) -> Error | None:
        """The code stops at its first error, and what it has written by then stays written."""
        for each in seen:
            self._events += 1
            self.seconds += self._program.seconds_per_event
            if self.seconds > (timeout := self._function.config["timeout"]):
                self.seconds = timeout
                return self._raising((_TIMED_OUT, f"Task timed out after {timeout:.2f} seconds."))
            self.megabytes += self._program.megabytes_per_event
            if self.megabytes > (memory := self._function.config["memory"]):
                self.megabytes = memory
                return self._raising(_OUT_OF_MEMORY)
            body = each.body
            self.log.append(f"[INFO] Processing {body.get('type', 'event')} {body['event_id']}")
            if body.get("poison") is True:
                note_poisoned(self._account, seen)
                return self._raising(_POISONED)
            for link in self._program.links:
                id = body["event_id"] if link.idempotent else f"{self._id}-{self._events}"
                event = {"id": id, "body": body, "sample": each.event.as_sample(link.sample, id)}
                if error := self._call(link, event, quietly=True):
                    return error
            note_arrivals(self._account, self._function.id, [each])
        return None

    def ended(self, error: Error | None, failed: Collection[int] = ()) -> Invocation:
        return Invocation(error, self.log, self.seconds, failed, self.megabytes)

    def _raising(self, error: Error) -> Error:
        self.log.append(_error_line(error))
        return error

    def _call(self, link: RequiredEdge, event: Json, *, quietly: bool) -> Error | None:
        kind = link.kind
        assert isinstance(kind, FunctionCall)
        try:
            route = kind.resolve(context_of(self._account), link, self._function)
            kind.deliver(self._account, route, event)
        except AwsError as error:
            if not kind.acts_as:
                return self._raising((error.code, error.message))
            return self._raising(("ClientError", error.as_boto3_says(kind.action.partition(":")[2])))
        if not quietly:
            self.log.append(f"[INFO] {kind.action} on {route.target.arn} succeeded")
        return None


def invoke(account: Account, function: Function, payload: str, one_by_one: Sequence[Json] = ()) -> Invocation:
    """Raises AwsError when the function cannot even start.

    `one_by_one` has the payload's records, if the function is to report which of them fail.
    """
    function = awslambda.version_to_run(account, function)
    context, places = context_of(account), places_for(account, function)
    account.clock.deliveries += 1
    if places.free_at() > account.now:
        record(account, function, "Throttles")
        raise AwsError(THROTTLED, "Rate Exceeded.", 429)
    if functions.caller_of(function).cannot_assume(context):
        raise AwsError(
            "AccessDeniedException", "The role defined for the function cannot be assumed by Lambda.", 403
        )
    id = account.new_id()
    if crash := functions.crash(context, function):
        seconds = function.config["timeout"] if crash[0] == _TIMED_OUT else _SECONDS_TO_CRASH
        done = Invocation(crash, [_error_line(crash)], seconds)
    else:
        program = context.facts[Application].programs[function.config["code_sha256"]]
        done = _work(account, _Run(account, function, program, id), payload, one_by_one)
    places.take(done.seconds)
    if not (done.error or done.failed):
        account.handled.append(Handled(function.id, payload))
    return _report(account, function, id, done)


def _work(account: Account, run: _Run, payload: str, one_by_one: Sequence[Json]) -> Invocation:
    if not (seen := account.facts[BusinessTraffic].producers and sightings_in(account, payload)):
        error = run.on_a_test_event(payload)
    elif not one_by_one:
        error = run.on_business_events(seen)
    else:
        failed: list[int] = []
        for number, each in enumerate(one_by_one):
            # A stream is read in order, so nothing after a failure is tried.
            if (failed and "messageId" not in each) or (
                error := run.on_business_events(sightings_in(account, each))
            ):
                if error and error[0] in (_TIMED_OUT, _OUT_OF_MEMORY[0]):  # which the code cannot catch
                    return run.ended(error)
                failed.append(number)
        return run.ended(None, failed)
    return run.ended(error)


def _error_line(error: Error) -> str:
    return f"[ERROR] {error[0]}: {error[1]}"


def _report(account: Account, function: Function, id: str, done: Invocation) -> Invocation:
    """To its log, whatever its role allows: one that was given a new role must still be able to say why it fails."""
    milliseconds, memory, at_once = done.seconds * 1000, function.config["memory"], running(account, function)
    log = [
        f"START RequestId: {id} Version: {_version(function)}",
        *done.log,
        f"END RequestId: {id}",
        f"REPORT RequestId: {id}\tDuration: {milliseconds:.2f} ms\tBilled Duration: {ceil(milliseconds)} ms\t"
        f"Memory Size: {memory} MB\tMax Memory Used: {done.megabytes} MB",
    ]
    stream = f"{datetime.fromtimestamp(account.now, UTC):%Y/%m/%d}/[{_version(function)}]0"
    group = function.config["settings"].get("logging", f"/aws/lambda/{function.name}")
    logs.append(account, function.region, group, stream, log)
    at_once.take(done.seconds)
    record(account, function, "Invocations")
    record(account, function, "Errors", int(bool(done.error)))
    record(account, function, "Throttles", 0)
    record(account, function, "Duration", milliseconds, "Milliseconds")
    record(account, function, "ConcurrentExecutions", len(at_once))
    return done._replace(log=log)


def record(account: Account, function: Function, metric: str, value: float = 1, unit: str = "Count") -> None:
    """For the function, for all the region's together, and for the version or alias that was named."""
    own, qualifier = {"FunctionName": function.name}, qualifier_in(function.arn)
    resource = own | {"Resource": f"{function.name}:{qualifier}" if qualifier else function.name}
    is_of_an_alias = qualifier not in ("", _version(function)) and metric in _BY_VERSION
    executed = [resource | {"ExecutedVersion": _version(function)}] if is_of_an_alias else []
    for dimensions in (own, resource, *executed, *[{}] * (metric in _FOR_THE_REGION)):
        cloudwatch.record(account, function.region, "AWS/Lambda", dimensions, metric, value, unit)


def _version(function: Function) -> str:
    return str(function.config.get("version", LATEST))


def _is_poison(payload: str) -> bool:
    streamed = (base64.b64decode(each).decode(errors="replace") for each in _STREAMED.findall(payload))
    return any(map(_POISON.search, (payload, *streamed)))


@hooks.handles(outbox.INVOKE)
def _invoke_later(
    account: Account, arn: str, payload: str, since: float, failures: int = 0, throttles: int = 0
) -> None:
    """A function that cannot even start is not tried again, unless it is only busy."""
    function = awslambda.function_named(account.inventory, arn, DEFAULT_REGION)
    if function is None:
        return
    again = {"arn": arn, "payload": payload, "since": since, "failures": failures, "throttles": throttles}
    if not (failures or throttles):
        record(account, function, "AsyncEventsReceived")
    try:
        if account.now - since <= function.config["settings"].get("event_age", _LONGEST_EVENT_AGE):
            record(account, function, "AsyncEventAge", (account.now - since) * 1000, "Milliseconds")
            if invoke(account, function, payload).error is None:
                return
            if failures < function.config["retry_attempts"]:
                account.clock.schedule(
                    outbox.INVOKE, again | {"failures": failures + 1}, _RETRIES.gap(failures + 1)
                )
                return
    except AwsError as error:
        if error.code == THROTTLED and not functions.throttled(function):
            account.clock.schedule(
                outbox.INVOKE, again | {"throttles": throttles + 1}, _WHILE_BUSY.gap(throttles + 1)
            )
            return
        log_failure(account, function, function, error)
    record(account, function, "AsyncEventsDropped")
    push(account, arn, {"payload": payload}, via="dead-letter")


@hooks.instead("lambda", "Invoke", "InvokeAsync")
def _answer(call: Call) -> Json:
    function = awslambda.qualified_function(call)
    payload = (call.params.get("Payload") or call.params.get("InvokeArgs") or b"{}").decode(errors="replace")
    try:
        json.loads(payload)
    except (ValueError, RecursionError):
        raise AwsError("InvalidRequestContentException", "Could not parse request body into json.") from None
    if call.params.get("InvocationType") == "DryRun":
        return {"StatusCode": 204, "Payload": b""}
    if call.params.get("InvocationType") == "Event" or call.operation.name == "InvokeAsync":
        outbox.emit(outbox.INVOKE, function.arn, payload=payload, since=call.account.now)
        return {"StatusCode": 202, "Payload": b""} if call.operation.name == "Invoke" else {"Status": 202}
    function = awslambda.version_to_run(call.account, function)
    error, log, *_ = invoke(call.account, function, payload)
    body = {"errorType": error[0], "errorMessage": error[1]} if error else {"statusCode": 200, "body": "ok"}
    result: Json = {
        "StatusCode": 200,
        "ExecutedVersion": _version(function),
        "Payload": json.dumps(body).encode(),
    }
    if error:
        result["FunctionError"] = "Unhandled"
    if call.params.get("LogType") == "Tail":
        result["LogResult"] = base64.b64encode("\n".join(log).encode()[-4096:]).decode()
    return result
