"""Calls one of moto's handlers with no request at all, where the operation and its parameters say everything."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from botocore import xform_name
from moto.core.responses import ActionResult, PaginatedResult
from moto.core.serialize import get_serializer_class
from moto.core.utils import get_service_model

from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator import fast
from cloudenv.aws.emulator.fast import UnusualError, parameters, results
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.models import Json


class Method(NamedTuple):
    handler: type
    name: str
    model: Any  # moto's own, of the operation
    serializer: type
    convert: Callable[[Json], Any]


class _WithoutRequest:
    """Few handlers look at anything but their parameters, so the request is made only for one that does."""

    def __getattr__(self, name: str) -> Any:
        self.read_request()
        return object.__getattribute__(self, name)

    def read_request(self) -> None:
        if make_request := vars(self).pop("make_request", None):
            own = {name: vars(self)[name] for name in ("params", "body")}
            self.setup_class(make_request())
            vars(self).update(own)


def method_of(operation: Operation, dispatch: Any, protocol: str) -> Method | None:
    """None for an operation that needs a request. `dispatch` is what moto routes the service's requests to."""
    kind, name = getattr(dispatch, "__self__", None), xform_name(operation.name)
    if not (kind and protocol in ("json", "query", "ec2") and hasattr(kind, name)):
        return None
    if not kind().automated_parameter_parsing:
        return None
    service = get_service_model(operation.service)
    model, mapping = service.operation_model(operation.name), kind.PROTOCOL_PARSER_MAP_TYPE
    shape = model.input_shape  # without what only boto3 knows, which moto would not read from a request
    convert = shape and parameters.converter(shape, protocol != "json", mapping)
    serializer = get_serializer_class(service.service_name, protocol)
    return Method(_handler(kind), name, model, serializer, lambda given: convert(given) if given else {})


@cache
def _handler(kind: type) -> type:
    return type(kind.__name__, (_WithoutRequest, kind), {})


def handler_for(method: Method, params: Json, region: str, url: str, make_request: Callable[[], Any]) -> Any:
    """moto's handler, set up for this call. None if the parameters can only reach it in a request."""
    if not fast.enabled.get():
        return None
    try:
        own = method.convert(params)
    except (UnusualError, KeyError):
        return None
    handler = method.handler()
    vars(handler).update(
        params=own,
        body=own,  # where DynamoDB's handler looks for them
        uri=url,
        path="/",
        uri_match={},
        region=region,
        partition="aws",
        current_account=ACCOUNT_ID,
        make_request=make_request,
    )
    return handler


def run(method: Method, handler: Any) -> Json | None:
    """boto3's response. None if moto must word the outcome itself, which the handler then keeps for `call_action`."""
    try:
        outcome = getattr(handler, method.name)()
    except Exception as error:
        outcome = error
    if isinstance(outcome, ActionResult) and not isinstance(outcome, PaginatedResult):
        with suppress(Exception):  # the ordinary path then raises whatever it raises
            return results.convert(method.model, method.serializer, outcome.result, handler)
        vars(handler)[results.TRIED] = True
    setattr(handler, method.name, lambda: _again(outcome))
    handler.read_request()
    return None


def _again(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
