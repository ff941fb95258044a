"""CloudTrail's records, out of what EventBridge, CloudWatch Logs and Athena wrap them in."""

import base64
import binascii
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cloudenv.csv_input import read_rows
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json
from cloudenv.traces.jsonstream import (
    MAX_RECORD_CHARACTERS,
    BadRecord,
    Record,
    first_line,
    read_records,
    whole_text,
)

# Names are compared in lower case, which is how Athena writes them.
_OWN = ("eventsource", "eventname", "eventversion")
_LISTS = ("records", "events", "logevents", "results")
_HOLDERS = ("cloudtrailevent", "detail", "@message", "message")
_AS_JSON_TEXT = ("requestparameters", "responseelements")
_COLUMNS = dict.fromkeys(
    (
        *("eventtime", "eventsource", "eventname", "awsregion", "recipientaccountid", "errorcode"),
        *("useridentity", "resources", "message", *_AS_JSON_TEXT),
    ),
    (),
)
_HEADER = re.compile(
    r"(?<![^\r\n])[^\r\n]*(event[ _]?name|@message|timestamp\W+message)[^\r\n]*", re.IGNORECASE
)
_STARTS_AS_JSON = re.compile(r"[{\[]|\d{4}-\d\d-\d\dT")
_MAX_WRAPPINGS = 4


def is_event(value: Any) -> bool:
    """Whether a record claims to be CloudTrail's, be it well formed or not."""
    fields = lowered(value)
    if not fields.keys().isdisjoint(
        (*_OWN, "cloudtrailevent", "detail-type", "records", "events", "awslogs")
    ):
        return True
    # These hold any kind of log.
    holds_text = not fields.keys().isdisjoint(("logevents", "results", "resultset", "@message", "message"))
    is_action = "operation" in fields or "action_type" in fields
    return holds_text and not is_action and "eventsource" in repr(value).lower()


def is_table(path: Path) -> bool:
    """Whether it is a CSV of events. Raises if it is one that cannot be replayed."""
    if _STARTS_AS_JSON.match(first_line(path)) or not (found := _HEADER.search(whole_text(path, 8192))):
        return False
    header = re.sub(r"[ _]", "", found[0].lower())
    if "{" in header:
        return False
    if "awsaccesskey" in header:
        raise CloudEnvError(
            f"{path}: the CloudTrail console's CSV has no request parameters, so it cannot be replayed. "
            "Choose Download as JSON instead."
        )
    if "requestparameters" not in header and not re.search(r"(?<![a-z])message", header):
        raise CloudEnvError(
            f"{path}: this table has no request parameters, so it cannot be replayed. "
            "Select * in Athena, or @message in Logs Insights."
        )
    return True


def records_in(path: Path) -> Iterator[Record | BadRecord]:
    """One for each event."""
    for record in _table_rows(path) if is_table(path) else read_records(path):
        yield from [record] if isinstance(record, BadRecord) else _opened(record, _MAX_WRAPPINGS)


def is_newest_first(value: Any) -> bool:
    """Whether it comes from `lookup-events` or Logs Insights."""
    return not lowered(value).keys().isdisjoint(("cloudtrailevent", "@message"))


def fields_of(value: Any) -> Json:
    """A record's own fields, by their names in lower case."""
    fields = lowered(value)
    holder = next((name for name in _HOLDERS if fields.get(name)), None)
    if holder and (holder == "cloudtrailevent" or not fields.get("eventsource") or "message" in holder):
        value = fields[holder]
    if isinstance(value, str):
        value = _parsed(value, "not a CloudTrail event: it is text that does not hold JSON")
    if not isinstance(value, dict):
        raise CloudEnvError("not a CloudTrail event: it is not an object")
    fields = lowered(value)
    if "detail-type" in fields:  # a rule may deliver to a log group
        fields = lowered(fields.get("detail"))
    for name in _AS_JSON_TEXT:
        text = fields.get(name)
        if isinstance(text, str) and text.strip().lower() in ("", "null"):
            fields[name] = None
        elif isinstance(text, str) and text.lstrip().startswith("{"):
            fields[name] = _parsed(text, f"its {name} are not JSON")
    if isinstance(identity := fields.get("useridentity"), str):
        # Athena writes a structure as {type=AssumedRole, arn=..., sessioncontext={sessionissuer={arn=...}}}.
        account = _values_of("accountid", identity)[:1]
        fields["useridentity"] = {
            "arn": "".join(_values_of("arn", identity)[-1:]),
            "accountid": "".join(account),
        }
    if isinstance(resources := fields.get("resources"), str):
        fields["resources"] = [{"arn": arn} for arn in _values_of("arn", resources)]
    return fields


def _values_of(name: str, structure: str) -> list[str]:
    found = re.findall(rf'(?<!\w){name}(?:=|": ?")([^\s,}}"]+)', structure, re.IGNORECASE)
    return [value for value in found if value != "null"]


def _table_rows(path: Path) -> Iterator[Record | BadRecord]:
    text = whole_text(path, MAX_RECORD_CHARACTERS + 1)
    if len(text) > MAX_RECORD_CHARACTERS:
        raise CloudEnvError(f"{path}: a CSV may have {MAX_RECORD_CHARACTERS:,} characters. Split it.")
    header = found[0].lower() if (found := _HEADER.search(text[:8192])) else ""
    is_log = bool(re.search(r"(?<![a-z_ ])message", header))
    required = ("message",) if is_log else ("eventtime", "eventsource", "eventname", "requestparameters")
    for row in read_rows(text, str(path), _COLUMNS, required):
        yield Record(row.place, {"@message": row.cells.get("message")} if "@message" in header else row.cells)


def _opened(record: Record, depth: int) -> Iterator[Record | BadRecord]:
    """The reader has opened the lists that start their object; this opens the others."""
    try:
        listed = _listed(record.value) if depth else None
    except CloudEnvError as error:
        yield BadRecord(record.place, str(error))
        return
    if listed is None:
        yield record
    for number, value in enumerate(listed or (), 1):
        yield from _opened(Record(f"{record.place}, record {number}", value), depth - 1)


def _listed(value: Any) -> list[Any] | None:
    fields = lowered(value)
    if not fields.keys().isdisjoint(_OWN[1:]) and "kinesis" not in fields:
        return None
    if fields.get("messagetype") == "CONTROL_MESSAGE":  # a subscription's test of its destination
        return []
    if packed := lowered(fields.get("awslogs") or fields.get("kinesis")).get("data"):
        return [_unpacked(packed)]
    if rows := lowered(fields.get("resultset")).get("rows"):  # athena get-query-results
        header, *others = (
            [lowered(cell).get("varcharvalue") for cell in _list(lowered(row).get("data"))]
            for row in _list(rows) or [None]
        )
        return [dict(zip(map(str, header), row, strict=False)) for row in others]
    name = next((name for name in _LISTS if isinstance(fields.get(name), list)), None)
    if name == "results":  # logs get-query-results
        return [
            {str(cell.get("field")): cell.get("value") for cell in map(lowered, _list(row))}
            for row in fields[name]
        ]
    return fields[name] if name else None


def _unpacked(data: Any) -> Any:
    """A subscription's batch, as Lambda and Kinesis are given it."""
    problem = "not a batch from CloudWatch Logs: its data is not gzipped JSON in base64"
    try:
        text = zlib.decompressobj(wbits=31).decompress(base64.b64decode(data), MAX_RECORD_CHARACTERS)
    except (binascii.Error, TypeError, ValueError, zlib.error):
        raise CloudEnvError(problem) from None
    return _parsed(text, problem)


def _parsed(text: str | bytes, problem: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise CloudEnvError(problem) from None


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def lowered(value: Any) -> Json:
    return {name.lower(): item for name, item in value.items()} if isinstance(value, dict) else {}
