"""Event source mappings. cloudenv.simulation checks the function's access to the source, and polls it."""

from copy import deepcopy
from typing import Any

from botocore.utils import parse_to_aware_datetime
from moto.awslambda.models import LambdaBackend
from moto.dynamodb.models import DynamoDBBackend
from moto.kinesis.models import KinesisBackend
from moto.sqs.models import SQSBackend

from cloudenv.aws import access, references
from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.event_patterns import check_pattern
from cloudenv.aws.fields import picked
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import arn
from cloudenv.aws.services.awslambda.descriptions import paged
from cloudenv.aws.services.awslambda.destinations import require_reachable
from cloudenv.aws.services.awslambda.names import (
    backend_of,
    function_named,
    qualified_function,
    required_function,
)
from cloudenv.aws.services.awslambda.refusals import INVALID, invalid, not_found
from cloudenv.models import Json
from cloudenv.resources.kinds import AnyResource
from cloudenv.resources.serverless import LATEST

hooks = Hooks()

_STREAMS_ONLY = (
    "StartingPosition", "BisectBatchOnFunctionError", "MaximumRecordAgeInSeconds", "MaximumRetryAttempts",
    "ParallelizationFactor", "TumblingWindowInSeconds",
)  # fmt: skip
_LARGEST_PLAIN_BATCH = 10
_MOST_FILTERS = 5
_DEFAULTS: Json = {"MaximumBatchingWindowInSeconds": 0, "FunctionResponseTypes": []}
_STREAM_DEFAULTS: Json = {
    "BisectBatchOnFunctionError": False,
    "DestinationConfig": {"OnFailure": {}},
    "MaximumRecordAgeInSeconds": -1,
    "MaximumRetryAttempts": -1,
    "ParallelizationFactor": 1,
    "TumblingWindowInSeconds": 0,
}


@hooks.before("lambda", "GetEventSourceMapping", "DeleteEventSourceMapping")
def _stored(call: Call) -> Any:
    if mapping := backend_of(call).get_event_source_mapping(call.params["UUID"]):
        return mapping
    raise not_found()


@hooks.before("lambda", "CreateEventSourceMapping")
def _check_new_mapping(call: Call) -> None:
    if not (function := function_named(call.account.inventory, call.params["FunctionName"], call.region)):
        raise invalid("Function does not exist")
    source_arn = call.params.get("EventSourceArn", "")
    source: AnyResource | None = access.owner_of(call.account.inventory, source_arn)
    if source is None or source.kind not in ("sqs", "kinesis", "dynamodb") or source.region != call.region:
        raise invalid(f"The event source {source_arn} is not a queue or a stream that exists in this region.")
    if source.kind == "dynamodb" and source.config["stream"] != source_arn:
        raise invalid(f"Stream not found: {source_arn}")
    if source.kind != "sqs" and "StartingPosition" not in call.params:
        raise invalid("StartingPosition is required for a stream.")
    has_a_time = source.kind == "kinesis" and "StartingPositionTimestamp" in call.params
    if call.params.get("StartingPosition") == "AT_TIMESTAMP" and not (
        has_a_time or call.account.is_being_built
    ):
        raise invalid("AT_TIMESTAMP is for a Kinesis stream, and needs a StartingPositionTimestamp.")
    start = call.params.get("StartingPositionTimestamp")
    if start and parse_to_aware_datetime(start).timestamp() > call.account.now:
        raise invalid("StartingPositionTimestamp cannot be in the future.")
    _check(call, function.config["role"], source_arn, call.params)


@hooks.before("lambda", "UpdateEventSourceMapping")
def _check_changed_mapping(call: Call) -> None:
    stored = _stored(call)
    function = required_function(call, call.params.get("FunctionName", stored.function_arn))
    kept = {"BatchSize": stored.batch_size, "MaximumBatchingWindowInSeconds": stored.max_batch_window}
    _check(call, function.config["role"], stored.event_source_arn, kept | call.params)


def _check(call: Call, role: str, source_arn: str, settings: Json) -> None:
    on_failure = settings.get("DestinationConfig", {}).get("OnFailure", {}).get("Destination")
    if references.service_of(source_arn) == "sqs":
        unsuited = [name for name in _STREAMS_ONLY if name in settings]
        if unsuited := unsuited + ["DestinationConfig"] * bool(on_failure):
            raise invalid(f"Unsupported {unsuited[0]} parameter for given event source type.")
        large = settings.get("BatchSize", 1) > _LARGEST_PLAIN_BATCH
        window = settings.get("MaximumBatchingWindowInSeconds")
        if source_arn.endswith(".fifo") and (large or window):
            raise invalid("A FIFO queue takes a batch size of at most 10, and no batching window.")
        if large and not window:
            raise invalid(
                "Maximum batch window in seconds must be greater than 0 if the batch size is over 10."
            )
    elif settings.get("ScalingConfig") and not call.account.is_being_built:
        raise invalid("Unsupported ScalingConfig parameter for given event source type.")
    require_reachable(call, role, on_failure, "sqs sns s3")
    filters = settings.get("FilterCriteria", {}).get("Filters", ())
    if len(filters) > _MOST_FILTERS:
        raise invalid(f"A mapping takes at most {_MOST_FILTERS} filters.")
    for each in filters:
        check_pattern(each.get("Pattern", ""), INVALID)


@hooks.after("lambda", "CreateEventSourceMapping")
def _unhook_from_source(call: Call, result: Json) -> None:
    """moto's sources invoke the mappings that they hold, whatever their state or the role's rights."""
    account, region = call.account, call.region
    for source in (
        *account.backend(SQSBackend, region).queues.values(),
        *account.backend(DynamoDBBackend, region).tables.values(),
        *account.backend(KinesisBackend, region).streams.values(),
    ):
        source.lambda_event_source_mappings.clear()


@hooks.after("lambda", "CreateEventSourceMapping", "UpdateEventSourceMapping")
def _show_at_once(call: Call, result: Json) -> None:
    """The poller starts before this call ends. moto would put an alias's present version in its place."""
    if "FunctionName" in call.params:
        mapping = backend_of(call).get_event_source_mapping(result["UUID"])
        mapping.function_arn = result["FunctionArn"] = qualified_function(call).arn
    call.account.mark_changed(LambdaBackend, call.region)


@hooks.instead("lambda", "ListEventSourceMappings")
def _list(call: Call) -> Json:
    """moto matches a function only as its mapping's maker spelt it."""
    source = picked(call.params, ["EventSourceArn"])
    mappings = ask_moto(call._replace(params=source))["EventSourceMappings"]
    if name := call.params.get("FunctionName"):
        wanted = arn("lambda", f"function:{name}", call.region).removesuffix(f":{LATEST}")
        mappings = [each for each in mappings if each["FunctionArn"].removesuffix(f":{LATEST}") == wanted]
    return paged(call, "EventSourceMappings", mappings, 100)


@hooks.after(
    "lambda",
    "ListEventSourceMappings",
    *(f"{verb}EventSourceMapping" for verb in ("Create", "Get", "Update", "Delete")),
)
def _show_in_full(call: Call, result: Json) -> None:
    for mapping in result.get("EventSourceMappings", [result]):
        is_of_a_queue = references.service_of(mapping["EventSourceArn"]) == "sqs"
        for name, value in deepcopy(_DEFAULTS if is_of_a_queue else _DEFAULTS | _STREAM_DEFAULTS).items():
            mapping.setdefault(name, value)
        mapping["StateTransitionReason"] = "USER_INITIATED" if is_of_a_queue else "User action"
        if not mapping.get("FilterCriteria", {}).get("Filters"):
            mapping.pop("FilterCriteria", None)
        stored = backend_of(call).get_event_source_mapping(mapping["UUID"])
        if stored and stored.starting_position_timestamp:
            mapping["StartingPositionTimestamp"] = as_date(stored.starting_position_timestamp)


@hooks.instead("lambda", "CreateEventSourceMapping", "UpdateEventSourceMapping")
def _as_begun(call: Call) -> Json:
    """AWS answers before the change is done. Here it is done by the next call."""
    if "UUID" not in call.params:
        return ask_moto(call) | {"State": "Creating"}
    was = bool(_stored(call).enabled)
    state = {(False, True): "Enabling", (True, False): "Disabling"}.get(
        (was, call.params.get("Enabled", was))
    )
    return ask_moto(call) | {"State": state or "Updating"}
