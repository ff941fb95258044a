"""Does what the task declares that a function's code does. Uploaded code itself never runs."""

import base64
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.graph import functions
from cloudenv.graph.application import MEMORY_AT_REST, Application, Program
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.context import CheckContext, context_of
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.serverless import Function
from cloudenv.simulation.traffic.events import BusinessTraffic
from cloudenv.simulation.traffic.ledger import note_arrivals, note_poisoned
from cloudenv.simulation.traffic.sightings import Sighting, sightings_in

# Every function rejects an event that says this, at any depth of quoting: the way to test dead-letter queues.
_POISON = re.compile(r'poison\\*":\s*true')
# A record's data, as Kinesis gives it.
_STREAMED = re.compile(r'"data": "((?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)"')
_TRIGGER_CHARACTERS = 400
_TIMED_OUT = "Sandbox.Timedout"
_OUT_OF_MEMORY = "Runtime.OutOfMemory", "Runtime exited with error: signal: killed"
_POISONED = "ValueError", "The event is marked as poison."
_SECONDS_TO_CRASH = 0.01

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


def run_code(
    account: Account,
    context: CheckContext,
    function: Function,
    id: str,
    payload: str,
    one_by_one: Sequence[Json],
) -> Invocation:
    """`one_by_one` has the payload's records, if the function is to report which of them fail."""
    if crash := functions.crash(context, function):
        seconds = function.config["timeout"] if crash[0] == _TIMED_OUT else _SECONDS_TO_CRASH
        return Invocation(crash, [_error_line(crash)], seconds)
    program = context.facts[Application].programs[function.config["code_sha256"]]
    return _work(account, _Run(account, function, program, id), payload, one_by_one)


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


def _is_poison(payload: str) -> bool:
    streamed = (base64.b64decode(each).decode(errors="replace") for each in _STREAMED.findall(payload))
    return any(map(_POISON.search, (payload, *streamed)))
