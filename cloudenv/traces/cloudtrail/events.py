"""CloudTrail events, out of whatever they were wrapped in, in the order of time."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from dateutil.parser import parse as parse_date

from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json
from cloudenv.nesting import nests_deeper_than
from cloudenv.traces.cloudtrail.exports import fields_of, is_newest_first, lowered, records_in
from cloudenv.traces.jsonstream import BadRecord, Record

MAX_NESTING = 40
_MAX_MOMENT = 500


class LoggedEvent(NamedTuple):
    place: str
    time: float
    source: str
    name: str
    region: str | None
    account: str | None
    caller: str | None
    parameters: Json
    response: Json
    resources: list[str]
    error_code: str | None


class EventLog:
    """Events sorted in a temporary database on disk, so that memory does not grow with their number."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE events (time REAL, file INTEGER, position INTEGER, event TEXT)")
        self._database.execute("CREATE TABLE bad_records (record TEXT)")
        self.accounts: set[str] = set()
        self.regions = Counter[str]()
        self.count = 0
        for number, path in enumerate(paths):
            self._add_file(number, path)
        self._database.execute("CREATE INDEX in_order ON events (time, file, position)")

    def __iter__(self) -> Iterator[LoggedEvent]:
        for (text,) in self._database.execute("SELECT event FROM events ORDER BY time, file, position"):
            yield LoggedEvent(*json.loads(text))

    def moments(self) -> Iterator[list[LoggedEvent]]:
        """Events that share a time. CloudTrail counts whole seconds, so their true order is unknown."""
        for _, events in groupby(self, key=lambda event: event.time):
            while moment := list(islice(events, _MAX_MOMENT)):
                yield moment

    def bad_records(self) -> Iterator[BadRecord]:
        for (text,) in self._database.execute("SELECT * FROM bad_records"):
            yield BadRecord(*json.loads(text))

    def close(self) -> None:
        self._database.close()

    def _add_file(self, number: int, path: Path) -> None:
        for found in _events_in(path):
            if isinstance(found, BadRecord):
                self._database.execute("INSERT INTO bad_records VALUES (?)", (json.dumps(found),))
                continue
            event, newest_first = found
            self.count += 1
            row = (event.time, number, -self.count if newest_first else self.count, json.dumps(event))
            self._database.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)
            self.regions[event.region or DEFAULT_REGION] += 1
            if event.account:
                self.accounts.add(event.account)


def is_digest(value: Any) -> bool:
    return isinstance(value, dict) and "digestStartTime" in value


def read_time(value: Any) -> datetime:
    """ISO 8601, CloudTrail's `Mar 13, 2024 8:33:00 AM`, or epoch seconds or milliseconds."""
    if isinstance(value, int | float) or re.fullmatch(r"\d{9,}(\.\d+)?", value):
        seconds = float(value)
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        # A month's name, or the year first, rules out 01/02/2024, which has two meanings.
        if not re.search(r"[A-Za-z]{3}.*\d{4}|^\d{4}/", value[:100]):
            raise
        time = parse_date(value[:100])
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _events_in(path: Path) -> Iterator[tuple[LoggedEvent, bool] | BadRecord]:
    """Each event, and whether its file lists the newest first."""
    for record in records_in(path):
        if isinstance(record, BadRecord):
            yield record
            continue
        try:
            yield _event(record), is_newest_first(record.value)
        except CloudEnvError as error:
            yield BadRecord(record.place, str(error))


def _event(record: Record) -> LoggedEvent:
    fields = fields_of(record.value)
    for name in ("eventSource", "eventName"):
        if not _text(fields.get(name.lower())):
            raise CloudEnvError(f"not a CloudTrail event: it has no {name}")
    if nests_deeper_than(fields, MAX_NESTING):
        raise CloudEnvError(f"nested more than {MAX_NESTING} deep")
    try:
        time = read_time(fields.get("eventtime")).timestamp()
    except (TypeError, ValueError, OverflowError, OSError):
        raise CloudEnvError(f"its eventTime, {fields.get('eventtime')!r:.60}, is not a time") from None
    if not isinstance(fields.get("requestparameters") or {}, dict):
        raise CloudEnvError("its requestParameters are not an object")
    identity = lowered(fields.get("useridentity"))
    role = lowered(lowered(identity.get("sessioncontext")).get("sessionissuer"))
    resources = fields.get("resources") if isinstance(fields.get("resources"), list) else []
    return LoggedEvent(
        place=record.place,
        time=time,
        source=fields["eventsource"].strip().lower().removesuffix(".cn").removesuffix(".amazonaws.com"),
        name=fields["eventname"].strip(),
        region=(_text(fields.get("awsregion")) or "").lower() or None,
        account=_account(_text(fields.get("recipientaccountid")), _text(identity.get("accountid"))),
        caller=_text(role.get("arn")) or _text(identity.get("arn")),
        parameters=_object(fields.get("requestparameters")),
        response=_object(fields.get("responseelements")),
        resources=[arn for item in resources or [] if (arn := _text(lowered(item).get("arn")))],
        error_code=_text(fields.get("errorcode")),
    )


def _account(recipient: str | None, callers: str | None) -> str | None:
    """A spreadsheet makes a number of the recipient's id, such as 1.23457E+11, but not of the caller's."""
    if not recipient or re.fullmatch(r"\d+[.,\s][\d.,\sE+]+", recipient) or recipient.zfill(12) == callers:
        return callers or recipient
    return recipient


def _text(value: Any) -> str | None:
    """A table may spell out that it has none."""
    return value.strip() if isinstance(value, str) and value.strip().lower() not in ("", "null") else None


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
