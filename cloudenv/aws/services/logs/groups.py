"""Groups and streams: finding them, how long they keep events, and under which key."""

from math import inf
from typing import Any

from moto.logs.models import LogGroup, LogsBackend, LogStream

from cloudenv.aws import references
from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.logs.lines import START, Lines, Position
from cloudenv.aws.timers import DAY, set_timer, sweep_after
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

INVALID, NOT_FOUND = "InvalidParameterException", "ResourceNotFoundException"
_RETENTION_DAYS = (
    1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
)  # fmt: skip
_SWEEP = "logs retention"


def backend_of(call: Call) -> Any:
    return call.backend(LogsBackend)


def group_of(call: Call) -> Any:
    params = call.params
    return _find(None, backend_of(call), params.get("logGroupIdentifier"), params.get("logGroupName"))


def find_group(backend: Any, name_or_arn: str) -> Any:
    name = name_or_arn.removesuffix(":*").rpartition(":log-group:")[2]
    group = backend.groups.get(name)
    if group is None or name_or_arn.removesuffix(":*") not in (name, group.arn):
        raise AwsError(NOT_FOUND, "The specified log group does not exist.")
    return group


@patches.override(LogsBackend, "_find_log_group")
def _find(_: Any, self: Any, log_group_id: str | None = None, log_group_name: str | None = None) -> Any:
    """Whatever the identifier, moto finds the last group."""
    if bool(log_group_id) == bool(log_group_name):
        raise invalid("Give either logGroupName or logGroupIdentifier, but not both.")
    return find_group(self, log_group_id or log_group_name or "")


def lines_of(group: Any) -> Lines:
    lines: Lines = group.lines
    return lines


def span_of(stream: Any) -> tuple[Position, Position]:
    """Where its lines are among the group's."""
    if stream.first_event_timestamp is None:
        return START, START
    return (stream.first_event_timestamp, 0), (stream.last_event_timestamp + 1, 0)


@patches.override(LogGroup, "__init__")
def _start_with_no_lines(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """We own events, and keep them by group. moto has an object for each, which a checkpoint must pickle."""
    original(self, *args, **kwargs)
    self.lines = Lines()
    self.earlier_keys = []  # each with the number of the last line that it encrypts


@patches.override(LogStream, "__init__")
def _number_the_stream(original: Any, self: Any, log_group: Any, name: str) -> None:
    """A line names its stream by number."""
    original(self, log_group, name)
    names = lines_of(log_group).stream_names
    self.number = len(names)
    self.put_between = None  # the positions around what PutLogEvents has written
    names.append(name)


@patches.override(LogStream, "to_describe_dict")
def _describe_stream(original: Any, self: Any) -> Json:
    """moto would work these out from events that it no longer has."""
    first, last = self.first_event_timestamp, self.last_event_timestamp
    described: Json = original(self)
    self.first_event_timestamp, self.last_event_timestamp = first, last
    if first is not None:
        described |= {
            "firstEventTimestamp": first,
            "lastEventTimestamp": last,
            "lastIngestionTime": self.last_ingestion_time,
            "uploadSequenceToken": str(self.upload_sequence_token),
        }
    return described


@patches.override(LogGroup, "delete_log_stream")
def _delete_its_lines(original: Any, self: Any, log_stream_name: str) -> None:
    """A stream's events are kept by its group."""
    stream = self.streams.get(log_stream_name)
    original(self, log_stream_name)
    lines_of(self).remove(*span_of(stream), lambda line: line[2] == stream.number)
    lines_of(self).stream_names[stream.number] = ""


@hooks.before("logs", "PutRetentionPolicy")
def _check_retention(call: Call) -> None:
    if call.params["retentionInDays"] not in _RETENTION_DAYS:
        raise invalid_parameter(f"Invalid retention value. Valid values are: {list(_RETENTION_DAYS)}")


@hooks.after("logs", "PutRetentionPolicy")
def _start_expiring(call: Call, result: Json) -> None:
    expire_later(call.account, group_of(call), 0)


def expire_later(account: Account, group: Any, timestamp: int) -> None:
    """Sees to it that there is a sweep when a line of that time is due to go."""
    if group.retention_in_days:
        due = swept_at(account, group, timestamp)
        set_timer(account, group, _SWEEP, due, region=group.region, name=group.name)


def lifetime(group: Any) -> float:
    return (group.retention_in_days or inf) * DAY


def swept_at(account: Account, group: Any, timestamp: int) -> float:
    return sweep_after(account, timestamp / 1000 + lifetime(group))


@hooks.handles(_SWEEP)
def _sweep(account: Account, region: str, name: str) -> None:
    group = account.backend(LogsBackend, region).groups.get(name)
    if not (group and group.retention_in_days):
        return
    lines, kept_from = lines_of(group), (int((account.now - lifetime(group)) * 1000) + 1, 0)
    shortened = {}
    for _, _, number, _, message in lines.remove(START, kept_from, lambda _: True):
        stream = shortened[number] = group.streams[lines.stream_names[number]]
        stream.stored_bytes -= len(message)
    for number, stream in shortened.items():
        left = (line[0] for line in lines.between(*span_of(stream)) if line[2] == number)
        stream.first_event_timestamp = next(left, None)
    if oldest := next(lines.between(), None):
        expire_later(account, group, oldest[0])


@hooks.before("logs", "CreateLogGroup", "AssociateKmsKey")
def _check_key(call: Call) -> None:
    references.require_key(call, call.params.get("kmsKeyId"), INVALID)


@hooks.instead("logs", "AssociateKmsKey", "DisassociateKmsKey")
def _set_key(call: Call) -> None:
    """A group's key is only for what arrives while it has it."""
    group = find_group(backend_of(call), call.params.get("logGroupName", ""))
    group.earlier_keys.append((lines_of(group).numbered, group.kms_key_id))
    group.kms_key_id = call.params.get("kmsKeyId")
