"""Valid values for the parameters whose shape does not say what AWS accepts."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from cloudenv.aws.catalog import Operation


@cache
def examples() -> dict[str, Any]:
    text = files(__package__).joinpath("examples.yaml").read_text("utf-8")
    loaded: dict[str, Any] = json.loads(json.dumps(yaml.safe_load(text)))
    return loaded


def example_for(operation: Operation, name: str) -> Any:
    values = examples()["values"]
    for scope in (f"{operation.service} {operation.name}", operation.service, "any"):
        if name in values.get(scope, ()):
            return values[scope][name]
    return None
