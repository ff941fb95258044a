"""Reads botocore's models once for us and for moto, and without their documentation, to save memory."""

import gzip
import json
import os
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from botocore.loaders import JSONFileLoader

from cloudenv.models import Json


def made_frugal(loader: Any) -> Any:
    loader.file_loader, loader._extras_processor = _SharedFiles(), _Extras()
    return loader


class _SharedFiles(JSONFileLoader):  # type: ignore[misc]
    def load_file(self, file_path: str) -> Json | None:
        content = _read(file_path)
        return content and dict(content)


class _Extras:
    """botocore's own would change the parts of a model that loaders share."""

    def process(self, model: Json, extras: Iterable[Json]) -> None:
        for each in extras:
            model.update(_merged(model, each.get("merge", {})))


def _merged(base: Any, extra: Any) -> Any:
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: _merged(base.get(key), value) for key, value in extra.items()}
    return extra


@cache
def _read(stem: str) -> Json | None:
    for path, opener in ((f"{stem}.json", open), (f"{stem}.json.gz", gzip.open)):
        if os.path.isfile(path):
            with opener(path, "rb") as file:
                content: Json = json.load(file, object_hook=_terse)
                return content
    return None


def _terse(entry: Json) -> Json:
    if isinstance(entry.get("documentation"), str):
        del entry["documentation"]
    if isinstance(entry.get("shape"), str):
        entry["shape"] = sys.intern(entry["shape"])
    return entry
