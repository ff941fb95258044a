"""Reads botocore's models without their documentation, which would take most of their memory."""

import gzip
import json
import os
from typing import Any

from botocore.loaders import JSONFileLoader


class TerseFiles(JSONFileLoader):  # type: ignore[misc]
    def load_file(self, file_path: str) -> Any:
        for path, opener in ((f"{file_path}.json", open), (f"{file_path}.json.gz", gzip.open)):
            if os.path.isfile(path):
                with opener(path, "rb") as file:
                    return json.load(file, object_hook=_without_documentation)
        return None


def _without_documentation(entry: dict[str, Any]) -> dict[str, Any]:
    if isinstance(entry.get("documentation"), str):
        del entry["documentation"]
    return entry
