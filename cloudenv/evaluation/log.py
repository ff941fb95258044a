"""A run's log: a header with its settings, and then a line for each result."""

import json
from operator import not_
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from cloudenv.errors import CloudEnvError
from cloudenv.evaluation.results import Result
from cloudenv.files import read_text
from cloudenv.models import Json, Limits

LOG_NAME = "results.ndjson"
_FORMAT = {"format": "cloudenv-results", "version": 1}
_MAX_LOG_BYTES = 2**32


class LoggedResult(Result):
    model_config = ConfigDict(allow_inf_nan=False)

    # Only for a task file, which may be edited between two runs.
    task_digest: str | None = None
    # Only for an incident, whose defaults are not those in the header.
    settings: Json | None = Field(default=None, exclude_if=not_)

    def as_result(self) -> Result:
        return Result(**{name: getattr(self, name) for name in Result.model_fields})


class _Header(BaseModel):
    format: str
    version: int
    settings: Json


class RunLog(NamedTuple):
    settings: Json
    results: list[LoggedResult]
    unreadable: int  # lines, such as one that a kill cut short


def header_line(settings: Json) -> str:
    return json.dumps(_FORMAT | {"settings": settings}) + "\n"


def text_of_log(path: Path) -> str:
    return read_text(path, min(path.stat().st_size + 2**20, _MAX_LOG_BYTES))  # It may be growing.


def parse_log(text: str, path: Path) -> RunLog:
    first, *lines = text.strip().split("\n")
    try:
        header = _Header.model_validate(json.loads(first))
    except (ValueError, RecursionError):
        header = None
    if header is None or header.model_dump(exclude={"settings"}) != _FORMAT:
        raise CloudEnvError(f"{path} is not a log of results that this version reads. Use another folder.")
    if isinstance(limits := header.settings.get("limits"), dict):
        # A limit that was added after the log was written has its default.
        header.settings["limits"] = Limits().model_dump() | limits
    results, unreadable = [], 0
    for line in filter(str.strip, lines):
        try:
            # pydantic's own parser refuses a lone surrogate, which an agent's error may hold.
            results.append(LoggedResult.model_validate(json.loads(line)))
        except (ValueError, RecursionError):
            unreadable += 1
    return RunLog(header.settings, results, unreadable)
