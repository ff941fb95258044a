"""An event as a call that is ready to be made, and how its replay compares with what was logged."""

from typing import NamedTuple

from cloudenv.aws.catalog import Effect
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.engine import supported
from cloudenv.models import OperationResult
from cloudenv.traces.cloudtrail import hidden
from cloudenv.traces.cloudtrail.calls import (
    UNSUPPORTED_OPERATION,
    RecordedCall,
    call_for,
    is_denial,
    same_error,
    service_of,
)
from cloudenv.traces.cloudtrail.events import LoggedEvent
from cloudenv.traces.cloudtrail.references import (
    Reference,
    by_pattern,
    references,
)
from cloudenv.traces.outcomes import Outcome


class EventRequest(NamedTuple):
    event: LoggedEvent
    call: RecordedCall
    region: str
    references: list[Reference]
    # Set when AWS denied the call. It is then made as this principal, since the root would succeed.
    caller: Reference | None

    @property
    def changed_account(self) -> bool:
        return self.event.error_code is None and self.call.operation.effect is not Effect.READ


def prepare(event: LoggedEvent) -> EventRequest | Outcome:
    """An event that cannot be replayed gives its outcome at once."""
    call = call_for(event)
    if isinstance(call, str):
        return Outcome(event.place, service_of(event), event.name, "skipped", call)
    if not supported(call.operation.service, call.operation.name):
        return Outcome(
            event.place, call.operation.service, call.operation.name, "skipped", UNSUPPORTED_OPERATION
        )
    region = event.region or DEFAULT_REGION
    hidden.complete(call, event, region)
    caller = by_pattern(event.caller, region) if event.caller and is_denial(event.error_code) else None
    return EventRequest(
        event, call, region, references(call.operation, call.arguments.payload, region), caller
    )


def is_missing(reference: Reference, code: str) -> bool:
    """Whether the error code says that the resource does not exist."""
    return any(same_error(reference.type.service, code, missing) for missing in reference.type.missing)


def existed(reference: Reference, recorded_code: str | None) -> bool:
    """Whether the logged outcome shows that the resource was there before the call."""
    if reference.is_created:
        return any(
            word in (recorded_code or "") for word in ("Exists", "Already", "Duplicate", "InUse", "Conflict")
        )
    return recorded_code is None or not (
        is_missing(reference, recorded_code) or ".Malformed" in recorded_code
    )


def outcome_of(request: EventRequest, result: OperationResult) -> Outcome:
    event, (operation, arguments) = request.event, request.call
    error = result.error
    same = same_error(operation.service, event.error_code, error.code if error else None)
    if error and error.code == "NotImplemented" and not same:
        return Outcome(event.place, operation.service, operation.name, "skipped", UNSUPPORTED_OPERATION)
    return Outcome(
        event.place,
        operation.service,
        operation.name,
        "matched" if same else "differed",
        recorded=event.error_code or "success",
        ours="success" if error is None else error.code if same else f"{error.code}: {error.message}",
        filled=tuple(arguments.filled),
        ignored=tuple(arguments.ignored),
    )
