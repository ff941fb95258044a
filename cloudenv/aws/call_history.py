"""The calls that CloudTrail would have recorded."""

import json
import marshal
import re
from base64 import b32encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from itertools import chain
from math import inf
from typing import Any, NamedTuple

from cloudenv.aws import payloads
from cloudenv.aws.catalog import Operation
from cloudenv.aws.tape import Reel, marshalled

MOST_CALLS = 50_000
MOST_BYTES = 16 * 2**20
_CALLS_IN_A_REEL = 64
_BYTES_IN_A_REEL = 2**20  # large calls end one early, or the tail would be outside the limit
_LARGEST_FIELD = 100 * 1024  # as on AWS

# Data events, and the calls that CloudTrail does not log at all.
_NOT_MANAGEMENT = {
    "cloudwatch": "PutMetricData|GetMetric(Data|Statistics|WidgetImage)|ListMetrics",
    "cognito-identity": "GetId|GetOpenIdToken.*|GetCredentialsForIdentity|UnlinkIdentity",
    "dynamodb": r"(Put|Get|Update|Delete|Batch\w+)Item|Transact\w+|Query|Scan|(Batch)?Execute\w+",
    "events": "Put(Partner)?Events",
    "firehose": "PutRecord(Batch)?",
    "kinesis": "PutRecords?|GetRecords|GetShardIterator|SubscribeToShard",
    "lambda": r"Invoke\w*",
    "logs": "PutLogEvents",
    "s3": r"(?!\w*ObjectLockConfiguration)\w*(Object|Upload|Parts)\w*|HeadBucket",
    "ses": r"Send\w*Email",
    "sesv2": r"Send\w*Email",
    "sns": "Publish(Batch)?",
    "sqs": r"(Send|Receive|Delete)Message(Batch)?|ChangeMessage\w+|GetQueue\w+|List\w*Queue\w*",
    "stepfunctions": r"StartSyncExecution|GetActivityTask",
}


class LoggedCall(NamedTuple):
    number: int
    time: float
    service: str
    operation: str
    region: str
    caller: str  # an ARN, or a service's name
    holder_arn: str  # these three are of its role or user, which may since have been deleted
    holder_id: str
    key: str
    invoked_by: str
    error: tuple[str, str] | None
    request: bytes  # see `pack`
    response: bytes


class CallHistory(NamedTuple):
    """Immutable, so that copies of an account share it. Past its limits, the first calls are dropped."""

    made: int = 0
    reels: tuple[Reel, ...] = ()
    tail: tuple[tuple[Any, ...], ...] = ()  # the latest calls, which are in no reel yet
    size: int = 0  # of the reels
    dropped_until: float = -inf
    tail_size: int = 0

    def plus(self, *fields: Any) -> "CallHistory":
        """With one more call. `fields` are a `LoggedCall`'s, without its number."""
        made, reels, tail, size, dropped_until, tail_size = self
        if len(tail) == _CALLS_IN_A_REEL or tail_size > _BYTES_IN_A_REEL:
            reel = Reel(tail[0][1], tail[-1][1], marshalled(tail))
            reels, tail, size, tail_size = (*reels, reel), (), size + len(reel.packed), 0
            while size > MOST_BYTES or len(reels) * _CALLS_IN_A_REEL > MOST_CALLS:
                size, dropped_until = size - len(reels[0].packed), reels[0].latest
                reels = reels[1:]
        error, request, response = fields[-3:]
        tail_size += len(request) + len(response) + (len(error[1]) if error else 0)
        return CallHistory(made + 1, reels, (*tail, (made, *fields)), size, dropped_until, tail_size)

    def newest_first(self, start: float, end: float) -> Iterator[LoggedCall]:
        """Both times are included. A reel is unpacked only when it is reached."""
        reels = (each for each in reversed(self.reels) if each.latest >= start and each.earliest <= end)
        for calls in chain([self.tail], (marshal.loads(each.packed) for each in reels)):
            yield from (LoggedCall(*each) for each in reversed(calls) if start <= each[1] <= end)


@cache
def is_management(operation: Operation) -> bool:
    return not re.fullmatch(_NOT_MANAGEMENT.get(operation.service, ""), operation.name)


def stand_in_key(arn: str) -> str:
    """The access key that events give for a caller to whom the account has issued none."""
    prefix = "ASIA" if ":assumed-role/" in arn else "AKIA"
    return prefix + b32encode(sha256(arn.encode()).digest()[:10]).decode()


def pack(value: Any) -> bytes:
    """A copy that nobody can change, whose size is known, at a fraction of the cost of JSON."""
    try:
        packed = marshalled(value)
    except ValueError:  # a date, or a subclass of dict or str
        return pack(json.loads(json.dumps(payloads.plain(value), default=str)))
    if len(packed) > _LARGEST_FIELD:
        packed = marshalled(_without_code(value))
    return packed if len(packed) <= _LARGEST_FIELD else marshal.dumps(len(packed))


def kept_message(message: str) -> str:
    """An error may quote a whole parameter. Cutting it short could leave part of a secret unrecognised."""
    return message if len(message) <= _LARGEST_FIELD else f"A message of {len(message):,} characters."


def unpack(packed: bytes) -> Any:
    """The value, or only its size if it was too large to keep."""
    return marshal.loads(packed)


def _without_code(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {name: _without_code(item) for name, item in value.items() if name != "ZipFile"}
