"""A delivery stream gathers records in a buffer, and writes each buffer to its bucket as one object."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.clock import Trail
from cloudenv.aws.compression import compressed
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services import cloudwatch
from cloudenv.graph.connections import KINDS
from cloudenv.graph.context import context_of
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.simulation import backoff
from cloudenv.simulation.failures import log_failure

hooks = Hooks()

_WRITE = "firehose write"
_FIREHOSE_KEEPS_DATA = 86_400


@dataclass
class _Buffer:
    id: str
    since: float
    due: float
    trail: Trail  # the first record's
    records: int = 0
    data: bytearray = field(default_factory=bytearray)


class _Buffers:
    def __init__(self, region: str, account_id: str) -> None:
        self.open: dict[str, _Buffer] = {}  # by the stream's ARN


def buffered(account: Account) -> Iterator[bytes]:
    """What delivery streams have taken and may yet write: each open buffer, and each that a bucket refused."""
    if account.has_backend(_Buffers):
        buffers = account.inspect(lambda: account.backend(_Buffers).open)
        yield from (bytes(each.data) for arn, each in buffers.items() if account.inventory.at(arn))
    for event in account.clock.events:
        if event.kind in (outbox.BUFFER, _WRITE) and account.inventory.at(event.arguments["arn"]):
            yield event.arguments["event"]["data"]


@hooks.handles(outbox.BUFFER)
def _take(account: Account, arn: str, event: Json, seconds: int, size: int) -> None:
    """`seconds` and `size` are the stream's buffering hints."""
    buffers = account.backend(_Buffers).open
    if (buffer := buffers.get(arn)) is None:
        buffer = buffers[arn] = _Buffer(event["id"], account.now, account.now + seconds, account.clock.trail)
        if seconds:
            account.clock.schedule(outbox.FLUSH, {"arn": arn, "id": buffer.id}, seconds, Trail())
    buffer.records += event["records"]
    buffer.data += event["data"]
    if len(buffer.data) >= size or min(buffer.due, buffer.since + seconds) <= account.now:
        _close(account, arn, buffer.id)


@hooks.handles(outbox.FLUSH)
def _close(account: Account, arn: str, id: str) -> None:
    buffers = account.backend(_Buffers).open
    if arn in buffers and buffers[arn].id == id and (stream := account.inventory.at(arn)):
        buffer = buffers.pop(arn)
        account.clock.trail = buffer.trail
        data = compressed(bytes(buffer.data), stream.config["settings"].get("compression"), id)
        event = {"id": id, "since": buffer.since, "records": buffer.records, "data": data}
        _write(account, arn, event)


@hooks.on_change
def _forget_deleted_streams(account: Account, before: object) -> None:
    """Otherwise a new stream of the same name would take over the buffer."""
    if account.has_backend(_Buffers):
        buffers = account.backend(_Buffers).open
        for arn in [each for each in buffers if not account.inventory.at(each)]:
            del buffers[arn]


@hooks.handles(_WRITE)
def _write(account: Account, arn: str, event: Json, failures: int = 0) -> None:
    """Firehose goes on trying for a day. Only the first failure is logged."""
    stream, deadline = account.inventory.at(arn), event["since"] + _FIREHOSE_KEEPS_DATA
    if stream is None or account.now >= deadline:
        return
    is_written = _deliver(account, stream, event, is_first=not failures)
    record = partial(
        cloudwatch.record, account, stream.region, "AWS/Firehose", {"DeliveryStreamName": stream.name}
    )
    record("DeliveryToS3.Success", float(is_written))
    record("DeliveryToS3.DataFreshness", account.now - event["since"], "Seconds")
    if is_written:
        record("DeliveryToS3.Records", event["records"])
        record("DeliveryToS3.Bytes", len(event["data"]), "Bytes")
    else:
        delay, _ = backoff.STREAMS.after_failure(account.clock, failures + 1, deadline=deadline)
        account.clock.schedule(_WRITE, {"arn": arn, "event": event, "failures": failures + 1}, delay)


def _deliver(account: Account, stream: Resource, event: Json, *, is_first: bool) -> bool:
    kind = KINDS["firehose", "s3", None]
    for route in kind.routes(context_of(account), stream):
        account.clock.deliveries += 1
        try:
            kind.deliver(account, route, event)
            return True
        except AwsError as error:
            if is_first:
                log_failure(account, stream, route.target, error)
    return False
