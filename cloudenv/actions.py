"""Reads an agent's action, and makes the call that it asks for."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ValidationError

from cloudenv.aws import acting, catalog, payloads, recording, treatments
from cloudenv.aws.account import Account
from cloudenv.aws.catalog import Operation
from cloudenv.aws.errors import AwsError
from cloudenv.aws.json_calls import make_agents_call
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.errors import suggestion
from cloudenv.fleet.account.shorthand import shorthand_of
from cloudenv.goals.protocol import Attempt
from cloudenv.models import (
    CloudAction,
    CloudObservation,
    Json,
    Limits,
    OperationError,
    OperationResult,
    assembled,
)
from cloudenv.nesting import nests_deeper_than

SUBMIT, SKIP, WAIT, INITIALIZE = "Submit", "Skip", "Wait", "InitializeEnvironment"
_INTERNAL = {catalog.squash(name): name for name in (SUBMIT, SKIP, WAIT, INITIALIZE)}
_REFUSED = "refused"  # the one key of the record that stands in for an action too large or odd to keep
_MAIN_IDENTIFIERS = (
    "Bucket",
    "QueueUrl",
    "FunctionName",
    "InstanceId",
    "InstanceIds",
    "VolumeId",
    "TopicArn",
    "TableName",
    "DBInstanceIdentifier",
)


def as_record(action: Any, limits: Limits) -> Json:
    """The action as plain JSON of bounded size: the episode's own copy, and all that a replay needs."""
    if isinstance(action, BaseModel):
        action = action.model_dump(exclude_defaults=True)
    if not isinstance(action, dict):
        return {_REFUSED: f"An action is a JSON object, not {type(action).__name__}."}
    too_deep = {_REFUSED: f"The action is nested deeper than the limit of {limits.action_depth} levels."}
    try:
        text = json.dumps(action, ensure_ascii=False, allow_nan=False, default=_as_json).encode()
    except RecursionError:
        return too_deep
    except (TypeError, ValueError) as error:
        return {_REFUSED: f"The action is not valid JSON text: {ascii(str(error))[1:-1][:200]}"}
    if len(text) > limits.action_bytes:
        return {_REFUSED: f"The action is larger than the limit of {limits.action_bytes:,} bytes."}
    brackets = text.count(b"{") + text.count(b"[")  # Counting them spares most actions the walk.
    if brackets > limits.action_depth and nests_deeper_than(action, limits.action_depth):
        return too_deep
    record: Json = json.loads(text)
    return record


def refusal(cause: str) -> Json:
    """Stands in for something that could not be read as an action, so that it still costs a step."""
    return {_REFUSED: cause}


def _as_json(value: Any) -> Any:
    if isinstance(value, (bytes, datetime)):
        return payloads.plain(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def parse(record: Json) -> CloudAction:
    if record.keys() == {_REFUSED}:
        raise AwsError("InvalidAction", str(record[_REFUSED])[:300])
    try:
        return CloudAction.model_validate(
            {key: value for key, value in record.items() if value is not None or key != "payload"}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        field = str(problem["loc"][0])[:100]
        if problem["type"] == "extra_forbidden":
            hint = (
                suggestion(field, CloudAction.model_fields) or " An operation's parameters go in `payload`."
            )
            raise AwsError("InvalidAction", f"Unknown field {field!r}.{hint}") from None
        raise AwsError("InvalidAction", f"{field}: {problem['msg']}.") from None


def internal_operation(action: CloudAction) -> str | None:
    """Submit, Skip, Wait or InitializeEnvironment, if the action is one of those."""
    if not action.service and catalog.squash(action.action_type or "") in ("submit", "skip"):
        return _INTERNAL[catalog.squash(action.action_type or "")]
    if catalog.squash(action.service or "") != "internal":
        return None
    name = action.operation or ""
    if catalog.squash(name) not in _INTERNAL:
        hint = suggestion(name, _INTERNAL.values()) or f" It has {', '.join(_INTERNAL.values())}."
        raise AwsError("UnknownOperation", f"internal has no operation {name[:100]!r}.{hint}")
    return _INTERNAL[catalog.squash(name)]


def task_to_start(record: Json, otherwise: str) -> str | None:
    """The id of the task that an InitializeEnvironment action names. None for any other action."""
    try:
        action = parse(record)
        if internal_operation(action) == INITIALIZE:
            return str(action.task_id or action.payload.get("task_id") or otherwise)
    except AwsError:
        pass
    return None


def initialized(first: CloudObservation) -> CloudObservation:
    """A new episode's first observation, as the answer to InitializeEnvironment."""
    return first.model_copy(update={"operation_result": success("internal", INITIALIZE, {})})


def waited(account: Account, since: float) -> Json:
    """The result of a Wait, which is shorter than was asked for if there was too much to do in it."""
    result = {
        "seconds": round(account.now - since),
        "time": datetime.fromtimestamp(account.now, UTC).isoformat(),
    }
    refused = list(dict.fromkeys(map(str, account.events_refused)))
    return result | ({"dropped_events": len(account.events_refused), "causes": refused} if refused else {})


def reason_for(action: CloudAction, internal: str | None) -> str:
    """An `internal` operation has no parameters, so a reason is taken from its payload too."""
    payload = action.payload if internal else {}
    given = (action.intent, action.reasoning, payload.get("intent"), payload.get("reasoning"))
    return " ".join(each for each in given if each and isinstance(each, str))


def perform(account: Account, action: CloudAction, attempts: list[Attempt]) -> OperationResult:
    """Makes the action's calls, and notes them in `attempts` whether or not they succeed."""
    if action.action_type and not action.operation:
        return _perform_shorthand(account, action, attempts)
    if action.service is None or action.operation is None:
        raise AwsError(
            "InvalidAction", "An action needs a `service` and an `operation`, or an `action_type`."
        )
    operation = catalog.find_operation(action.service, action.operation)
    payload, region = action.payload, action.region or DEFAULT_REGION
    try:
        if action.instance_id:
            payload = _with_identifier(account, operation, payload, action.instance_id)
        result = _call(account, action, Attempt(operation, payload, region, None), attempts)
    except AwsError as error:
        return failure(operation.service, operation.name, error)
    return success(operation.service, operation.name, result, *treatments.notices(operation, payload))


def _call(account: Account, action: CloudAction, attempt: Attempt, attempts: list[Attempt]) -> Json:
    operation, payload, region, _ = attempt
    attempts.append(attempt)
    result = make_agents_call(
        account, operation.service, operation.name, payload, region, action.principal_arn
    )
    attempts[-1] = attempt._replace(result=result)
    return result


def _perform_shorthand(account: Account, action: CloudAction, attempts: list[Attempt]) -> OperationResult:
    """All of its calls take effect or none does, so a refusal never leaves an instance stopped."""
    made: list[Attempt] = []

    def call(service: str, operation: str, payload: Json) -> Json:
        attempt = Attempt(catalog.find_operation(service, operation), payload, shorthand.region, None)
        return _call(account, action, attempt, made)

    try:
        shorthand = shorthand_of(action, account.inventory)
        account.atomically(lambda: shorthand.play(call))
    except AwsError as error:
        if made and made[-1].result is None:
            _record_again(account, action, made[-1], error)
        attempts += [each._replace(result=None) for each in made]
        return failure(made[-1].operation.service if made else None, action.action_type, error)
    attempts += made
    calls = [
        {"service": each.operation.service, **each._asdict(), "operation": each.operation.name}
        for each in made
    ]
    # A table that already has the size needs no call.
    return success(made[-1].operation.service if made else "dynamodb", shorthand.name, {"calls": calls})


def _record_again(account: Account, action: CloudAction, refused: Attempt, error: AwsError) -> None:
    """Undoing a shorthand takes its calls out of CloudTrail, where the one that was refused belongs."""
    with suppress(AwsError):  # the agent could not be that caller, so no call was made
        caller = acting.caller_for(account, action.principal_arn)
        recording.record(account, refused.operation, refused.payload, refused.region, caller, error)


def _with_identifier(account: Account, operation: Operation, payload: Json, identifier: str) -> Json:
    """`identifier` is the value itself, or the name or node id of a resource in the graph."""
    shape = operation.model.input_shape
    members = shape.members if shape else {}
    candidates = (*_MAIN_IDENTIFIERS, *(shape.required_members if shape else ()))
    name = next((each for each in candidates if each in members), None)
    if name is None or name in payload:
        return payload
    if resource := account.inventory.get(identifier) or account.inventory.get(
        f"{operation.service}:{identifier}"
    ):
        by_url_or_arn = {"QueueUrl": resource.config.get("url")}.get(name) or (
            name.endswith("Arn") and resource.arn
        )
        identifier = by_url_or_arn or resource.id.partition(":")[2].partition("@")[0]
    return {**payload, name: [identifier] if members[name].type_name == "list" else identifier}


def success(service: str, operation: str, result: Json, *notices: str) -> OperationResult:
    return assembled(
        OperationResult,
        service=service,
        operation=operation,
        status="success",
        result=result,
        error=None,
        notices=list(notices),
    )


def failure(service: Any, operation: Any, error: AwsError) -> OperationResult:
    service, operation = (name[:100] if isinstance(name, str) else None for name in (service, operation))
    shown = OperationError(
        code=error.code, message=payloads.plain(error.message), details=payloads.plain(error.details)
    )
    return OperationResult(service=service, operation=operation, status="error", error=shown)
