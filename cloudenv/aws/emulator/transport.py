"""Carries a call to moto and back as boto3 would, but with no client, credentials, signing or socket."""

import importlib
import io
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from botocore import handlers
from botocore.awsrequest import HeadersDict, prepare_request_dict
from botocore.exceptions import ParamValidationError
from botocore.parsers import ResponseParserFactory
from botocore.serialize import create_serializer
from botocore.utils import parse_timestamp, percent_encode_sequence
from moto.core import responses, utils
from moto.core.request import Request
from werkzeug.exceptions import HTTPException

from cloudenv.aws import catalog
from cloudenv.aws.catalog import Operation
from cloudenv.aws.emulator import fast
from cloudenv.aws.emulator.fast import methods, requests, results
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.model_files import made_frugal
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.models import Json

patches = Patches()

_NO_DETAILS = {"code", "message", "type", "requestid", "hostid", "responsemetadata"}
_GLOBAL_HOSTS = {"iam", "route53"}
# The steps that a boto3 client takes around a call, by service or by operation.
_PREPARE = {
    "s3": (handlers.validate_bucket_name, handlers.validate_ascii_metadata, handlers.sse_md5),
    "s3 CopyObject": (handlers.handle_copy_source_param, handlers.copy_source_sse_md5),
    "s3 UploadPartCopy": (handlers.handle_copy_source_param, handlers.copy_source_sse_md5),
    "s3 ListObjects": (handlers.set_list_objects_encoding_type_url,),
    "s3 ListObjectsV2": (handlers.set_list_objects_encoding_type_url,),
    "s3 ListObjectVersions": (handlers.set_list_objects_encoding_type_url,),
    "ec2 RunInstances": (handlers.base64_encode_user_data,),
    "route53": (handlers.fix_route53_ids,),
}
_FINISH = {
    "iam": (handlers.json_decode_policies,),
    "ec2 GetConsoleOutput": (handlers.decode_console_output,),
    "s3 GetBucketLocation": (handlers.parse_get_bucket_location,),
    "s3 ListObjects": (handlers.decode_list_object,),
    "s3 ListObjectsV2": (handlers.decode_list_object_v2,),
    "s3 ListObjectVersions": (handlers.decode_list_object_versions,),
}


def send(operation: Operation, params: Json, region: str) -> Json:
    context: Json = {}
    params, content = _prepared(operation, params, context), b""
    make_request = partial(_request, operation, params, region)
    method, url = _method(operation), f"{_host(operation, region)}/"
    handler = method and methods.handler_for(method, params, region, url, make_request)
    result = methods.run(method, handler) if method and handler else None
    if result is None:
        result, content = _answer(operation, make_request, handler)
    for finish in _steps(_FINISH, operation):
        http_response = SimpleNamespace(raw=io.BytesIO(), content=content)
        finish(parsed=result, model=operation.model, context=context, http_response=http_response)
    return result


def _answer(operation: Operation, make_request: Callable[[], Any], started: Any) -> tuple[Json, bytes]:
    """The result and its body, by way of an HTTP response. `started` is a handler that has already run, if any."""
    request = started.normalized_request if started else make_request()
    try:
        if started:
            status, headers, body = started.call_action()
        else:
            status, headers, body = _handler(operation.service, request)(
                request, request.raw_url, request.headers
            )
    except HTTPException as error:
        status, headers, body = error.code, error.get_headers(), error.get_body()
    except NotImplementedError:
        raise AwsError(
            "NotImplemented", f"{operation.service} {operation.name} is not supported.", 501
        ) from None
    body = body.encode() if isinstance(body, str) else body or b""
    result: Json | None = request.environ.get(results.RESULT)
    if result is None or operation.model.service_model.protocol.startswith("rest"):
        result = _result(operation, int(status), headers, body) | (result or {})  # REST uses headers too
    return result, body


def _prepared(operation: Operation, params: Json, context: Json) -> Json:
    params = dict(params)
    try:
        for prepare in _steps(_PREPARE, operation):
            prepare(params=params, model=operation.model, context=context)
    except ParamValidationError as error:
        raise AwsError("ParamValidationError", str(error)[:2000]) from None
    return params


@cache
def _host(operation: Operation, region: str) -> str:
    prefix = operation.model.service_model.endpoint_prefix
    return f"https://{prefix if operation.service in _GLOBAL_HOSTS else f'{prefix}.{region}'}.amazonaws.com"


@cache
def _method(operation: Operation) -> methods.Method | None:
    return methods.method_of(operation, _routes(operation.service)[0][1], _protocol(operation.service))


def _request(operation: Operation, params: Json, region: str) -> Any:
    model = operation.model
    message = _codec(operation.service)[0].serialize_to_request(params, model)
    message.pop("host_prefix", None)
    prefix = model.service_model.endpoint_prefix
    prepare_request_dict(message, _host(operation, region))
    headers, body = message["headers"], message["body"]
    headers["Authorization"] = f"AWS4-HMAC-SHA256 Credential=AKIAEXAMPLE/0/{region}/{prefix}/aws4_request"
    headers["x-moto-account-id"] = ACCOUNT_ID
    request = requests.make(message["method"], message["url"], headers, body, region)
    if request is None:
        encoded = percent_encode_sequence(body) if isinstance(body, dict) else body
        request = Request.from_primitives(message["method"], message["url"], headers, encoded)
    if not model.service_model.protocol.startswith("rest"):
        request.environ["cloudenv.route"] = operation.name, {}
    return request


def _result(operation: Operation, status: int, headers: Any, body: bytes) -> Json:
    model = operation.model
    headers = HeadersDict({name: str(value) for name, value in dict(headers).items()})
    streams = status < 300 and (model.has_streaming_output or model.has_event_stream_output)
    response = {
        "status_code": status,
        "headers": headers,
        "body": SimpleNamespace(stream=lambda: iter([body])) if streams else body,
        "context": {"operation_name": operation.name},
    }
    result: Json = _codec(operation.service)[1].parse(response, model.output_shape)
    result.pop("ResponseMetadata", None)
    if status >= 300:
        error = result.get("Error", {})
        code = error.get("Code") or str(status)
        raise AwsError(code, error.get("Message") or code, status, **_details(operation, error, response))
    if streams:
        payload = model.output_shape.serialization.get("payload") or model.output_shape.event_stream_name
        result[payload] = list(result[payload]) if model.has_event_stream_output else body
    return result


def _details(operation: Operation, error: Json, response: Json) -> Json:
    """boto3 gives those that the model lists beside `Error`, and S3's others within it."""
    shape = operation.model.service_model.shape_for_error_code(error.get("Code"))
    listed = _codec(operation.service)[1].parse(response | {"status_code": 200}, shape) if shape else {}
    unlisted = error if operation.service == "s3" else {}
    return {
        name: value
        for name, value in (unlisted | listed).items()
        if value and name.lower() not in _NO_DETAILS
    }


def _steps(table: dict[str, Any], operation: Operation) -> Any:
    return table.get(operation.service, ()) + table.get(f"{operation.service} {operation.name}", ())


def _protocol(service: str) -> str:
    model = catalog.service_model(service)
    return "json" if "json" in model.metadata.get("protocols", ()) else str(model.protocol)


@cache
def _codec(service: str) -> tuple[Any, Any]:
    protocol = _protocol(service)
    return create_serializer(protocol, include_validation=False), _parsers.create_parser(protocol)


def _parse_time(value: Any) -> datetime:
    if fast.enabled.get() and isinstance(value, str) and value.endswith("Z"):
        with suppress(ValueError):
            return datetime.fromisoformat(value)
    parsed: datetime = parse_timestamp(value)
    return parsed


_parsers = ResponseParserFactory()
_parsers.set_parser_defaults(timestamp_parser=_parse_time)


def _handler(service: str, request: Any) -> Any:
    routes = _routes(service)
    path = request.raw_path
    return next((handler for pattern, handler in routes if pattern.match(path)), routes[0][1])


@cache
def _routes(service: str) -> list[tuple[re.Pattern[str], Callable[..., Any]]]:
    urls = importlib.import_module(f"moto.{catalog.moto_package(service)}.urls")
    return [(re.compile(path.replace("{0}", "")), handler) for path, handler in urls.url_paths.items()]


@patches.override(responses.BaseResponse, "_get_action_from_request")
def _route_once(original: Any, self: Any, request: Any) -> Any:
    """moto works out the operation afresh each time it wants the name, several times in a call."""
    if "cloudenv.route" not in request.environ:
        request.environ["cloudenv.route"] = original(self, request), self.uri_match
    name, self.uri_match = request.environ["cloudenv.route"]
    return name


@patches.override(responses.BaseResponse, "_enrich_response")
def _without_request_id(_: Any, headers: Any, body: Any) -> Any:
    """A request id would only be dropped with the rest of ResponseMetadata, and is slow to make."""
    return headers, body


@patches.override(utils, "create_loader")
def _frugal_loader(original: Any) -> Any:
    """moto would keep a copy of its own of each service's model, documentation and all."""
    return made_frugal(original())


patches.cached(
    responses,
    "camelcase_to_underscores",
    reason="moto converts the operation's name again on every call.",
)


@patches.override(responses, "method_names_from_class")
@cache
def _method_names(original: Any, responder: type) -> frozenset[str]:
    """moto lists and searches the hundreds of methods of a service on every call."""
    return frozenset(original(responder))
