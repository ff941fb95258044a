"""Tells by content what each file holds."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from cloudenv.errors import CloudEnvError
from cloudenv.traces.cloudtrail.events import is_digest
from cloudenv.traces.cloudtrail.exports import is_event, is_table
from cloudenv.traces.jsonstream import Record, first_line, read_records
from cloudenv.traces.reading import is_header

_RECORDS_LOOKED_AT = 200


@dataclass
class Sources:
    recordings: list[Path] = field(default_factory=list)
    cloudtrail: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def episodes(self) -> int:
        """Each recording is one, and so are all the CloudTrail files together."""
        return len(self.recordings) + bool(self.cloudtrail)


def find_sources(paths: Iterable[str | Path]) -> Sources:
    """A file that was named must be readable. One that was found in a folder is passed over with a note."""
    sources = Sources()
    digests = 0
    named = [Path(path) for path in paths]
    seen = set()
    for file, in_folder in _files(named):
        if file.resolve() in seen:
            continue
        seen.add(file.resolve())
        try:
            kind = _kind(file)
        except CloudEnvError as error:
            if not in_folder:
                raise
            sources.notes.append(f"Passed over {error}")
            continue
        if kind == "digest":
            digests += 1
        else:
            (sources.cloudtrail if kind == "cloudtrail" else sources.recordings).append(file)
    if digests:
        sources.notes.append(f"Passed over {digests} CloudTrail digest file(s), which hold no events.")
    if not sources.recordings and not sources.cloudtrail:
        raise CloudEnvError(
            " ".join([f"Nothing to replay in {', '.join(map(str, named))}.", *sources.notes[:3]])
        )
    return sources


def _files(paths: list[Path]) -> Iterator[tuple[Path, bool]]:
    for path in paths:
        if path.is_dir():
            inside = (file for file in path.rglob("*") if file.is_file() and not file.name.startswith("."))
            yield from ((file, True) for file in sorted(inside) if not _is_a_commands_output(file))
        elif path.is_file():
            yield path, False
        else:
            raise CloudEnvError(
                f"{path}: {'not a regular file' if path.exists() else 'no such file or folder'}"
            )


def _is_a_commands_output(file: Path) -> bool:
    """`run --command` keeps it beside the trace, and it may well show CloudTrail's events."""
    return file.suffix == ".log" and file.with_suffix(".jsonl").exists()


def _kind(path: Path) -> str:
    problem = None
    empty = True
    with closing(read_records(path)) as records:
        for record in islice(records, _RECORDS_LOOKED_AT):
            empty = False
            if not isinstance(record, Record):
                problem = problem or record
            elif is_digest(record.value):
                return "digest"
            elif is_event(record.value):
                return "cloudtrail"
            elif is_header(record.value) or _is_action(record.value):
                return "recording"
            elif isinstance(record.value, dict) and "observation" in record.value:
                raise CloudEnvError(
                    f"{problem or path}: the trace's first line, its header, is missing or broken."
                )
    start = first_line(path)
    if empty and start:
        return "recording" if start.startswith("[") else "cloudtrail"
    if is_table(path):
        return "cloudtrail"
    if problem and start.startswith(("{", "[")):
        raise CloudEnvError(str(problem))
    cause = "not a cloudenv trace, a list of actions or a CloudTrail log" if start else "the file is empty"
    raise CloudEnvError(f"{path}: {cause}.")


def _is_action(value: Any) -> bool:
    return isinstance(value, dict) and not {"service", "operation", "action_type"}.isdisjoint(value)
