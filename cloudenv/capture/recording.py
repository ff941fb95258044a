"""Reads an episode's steps as the calls that a task file can hold."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cloudenv.aws.catalog import Effect, find_operation
from cloudenv.aws.fields import without
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.models import Json, Step
from cloudenv.tasks.setup.calls import only_reads

_STORES_DATA = re.compile(
    r"(Put|Copy|Delete)Objects?|(Put|Update|Delete|BatchWrite|TransactWrite)Items?|CreateLogStream"
)
_OF_THE_BYTES = re.compile(r"Checksum(CRC|SHA|Algorithm|Type).*|Content(MD5|Length)")
IDEMPOTENCY_TOKEN = re.compile(r"(Client|ClientRequest|Idempotency)Token", re.IGNORECASE)
_WHERE_CODE_IS = (
    "Code",
    "Content",
    "ZipFile",
    "S3Bucket",
    "S3Key",
    "S3ObjectVersion",
    "ImageUri",
    "ImageConfig",
)
_WITH_CODE = ("CreateFunction", "UpdateFunctionCode", "PublishLayerVersion")
_GLOBAL = ("iam", "sts", "route53")
_LONGEST_OBJECT = 4096  # characters
_STAND_IN = "A stand-in for an object that was not kept."


class Recorded(NamedTuple):
    """A call that succeeded."""

    service: str
    operation: str
    payload: Json
    region: str
    result: Json

    @property
    def only_reads(self) -> bool:
        return only_reads(self.service, self.operation)


def calls_in(steps: Sequence[Step]) -> tuple[list[Recorded], list[str]]:
    """The calls, and notes on what was changed in them. Reads stay for now, since ids come from them."""
    calls, notes = list(_succeeded(steps)), list[str]()
    regions = Counter(each.region for each in calls if not each.only_reads and each.service not in _GLOBAL)
    if regions and (home := regions.most_common(1)[0][0]) != DEFAULT_REGION:
        calls = [_moved(each, home) for each in calls]
        notes.append(f"The stack is moved from {home} to {DEFAULT_REGION}, where tasks are played.")
    if any(each.operation in _WITH_CODE for each in calls):
        notes.append("Functions' code is not kept: it never runs, and `connections` says what it does.")
    light = list(map(_without_uploads, calls))
    if objects := sum(each.payload.get("Body") == _STAND_IN for each in light):
        notes.append(f"Objects that are large or not text have a stand-in for their content: {objects}.")
    return light, notes


def map_texts(value: Any, change: Callable[[str], str], *, keys: bool = True) -> Any:
    if isinstance(value, dict):
        return {
            change(key) if keys else key: map_texts(item, change, keys=keys) for key, item in value.items()
        }
    if isinstance(value, list):
        return [map_texts(item, change, keys=keys) for item in value]
    return change(value) if isinstance(value, str) else value


def _succeeded(steps: Sequence[Step]) -> Iterator[Recorded]:
    for step in steps:
        action, outcome = step.action, step.observation.operation_result
        if outcome is None or outcome.error or outcome.service in ("internal", "sts"):
            continue
        operation = find_operation(str(outcome.service), str(outcome.operation))
        required = operation.model.input_shape.required_members if operation.model.input_shape else ()
        payload = {
            name: value
            for name, value in json.loads(json.dumps(action.get("payload") or {})).items()
            if name in required or not IDEMPOTENCY_TOKEN.fullmatch(name)
        }
        region, result = action.get("region") or DEFAULT_REGION, outcome.result or {}
        if operation.name == "CompleteMultipartUpload":
            whole = {"Bucket": payload["Bucket"], "Key": payload["Key"], "Body": _STAND_IN}
            yield Recorded("s3", "PutObject", whole, region, result)
        elif operation.effect is not Effect.DATA or _STORES_DATA.fullmatch(operation.name):
            yield Recorded(operation.service, operation.name, payload, region, result)


def _moved(call: Recorded, home: str) -> Recorded:
    payload, result = (
        map_texts(each, lambda text: text.replace(home, DEFAULT_REGION))
        for each in (call.payload, call.result)
    )
    if (call.service, call.operation) == ("s3", "CreateBucket") and call.region == home:
        rest = without(payload.pop("CreateBucketConfiguration", {}), "LocationConstraint")
        payload |= {"CreateBucketConfiguration": rest} if rest else {}
    return call._replace(payload=payload, result=result, region=call.region.replace(home, DEFAULT_REGION))


def _without_uploads(call: Recorded) -> Recorded:
    payload = call.payload
    if call.service == "lambda" and call.operation in _WITH_CODE:
        payload = without(payload, *_WHERE_CODE_IS)
        if payload.pop("PackageType", "Zip") == "Image":
            payload |= {"Runtime": "provided.al2023", "Handler": "bootstrap"}
    elif call.service == "s3":
        payload = {name: value for name, value in payload.items() if not _OF_THE_BYTES.fullmatch(name)}
        body = payload.get("Body", "")
        if not isinstance(body, str) or len(body) > _LONGEST_OBJECT or "\0" in body:
            payload["Body"] = _STAND_IN
    return call._replace(payload=payload)
