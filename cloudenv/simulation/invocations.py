"""Lambda's part of an invocation: throttling, logs, metrics, retries and the answer to Invoke."""

import base64
import json
from collections.abc import Sequence
from math import ceil

from cloudenv.aws import outbox
from cloudenv.aws.account import Account, Call, Handled
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.services import awslambda, cloudwatch, logs
from cloudenv.graph import functions
from cloudenv.graph.context import context_of
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST, Function, qualifier_in
from cloudenv.simulation.backoff import Backoff
from cloudenv.simulation.concurrency import places_for, running
from cloudenv.simulation.dispatch import push
from cloudenv.simulation.failures import log_failure
from cloudenv.simulation.function_code import Invocation, run_code

hooks = Hooks()

_RETRIES = Backoff(60)  # after one minute, then after two
_LONGEST_EVENT_AGE = 6 * 3600
_WHILE_BUSY = Backoff(1, longest=300)
THROTTLED = "TooManyRequestsException"
_FOR_THE_REGION = ("Invocations", "Errors", "Throttles")
_BY_VERSION = ("Invocations", "Errors", "Duration")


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
    done = run_code(account, context, function, id, payload, one_by_one)
    places.take(done.seconds)
    if not (done.error or done.failed):
        account.handled.append(Handled(function.id, payload))
    return _report(account, function, id, done)


def _report(account: Account, function: Function, id: str, done: Invocation) -> Invocation:
    """Logs whatever the role allows: a function that was given a new role must still be able to say why it fails."""
    milliseconds, memory, at_once = done.seconds * 1000, function.config["memory"], running(account, function)
    log = [
        f"START RequestId: {id} Version: {_version(function)}",
        *done.log,
        f"END RequestId: {id}",
        f"REPORT RequestId: {id}\tDuration: {milliseconds:.2f} ms\tBilled Duration: {ceil(milliseconds)} ms\t"
        f"Memory Size: {memory} MB\tMax Memory Used: {done.megabytes} MB",
    ]
    stream = f"{as_date(account.now):%Y/%m/%d}/[{_version(function)}]0"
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
