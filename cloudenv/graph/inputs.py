"""What a rule's target receives, after any constant, path or template that it asks for."""

import json
import re
from typing import Any

from cloudenv.aws.payloads import plain
from cloudenv.models import Json

_PATH_STEP = re.compile(r"[^.\[\]]+")
_INDEX = re.compile(r"\d{1,256}")  # int() refuses thousands of digits
_TOKEN = re.compile(r'<([\w.-]+)>|\\.|"')
_MOST_CHARACTERS = 2**20  # no target takes more, so nothing is filled in past it
_as_json = json.JSONEncoder(separators=(",", ":")).encode


def input_for(target: Json, event: Json, rule_arn: str = "") -> str:
    if "Input" in target:
        return str(target["Input"])
    arrived = getattr(event, "arrived", None) or event.get("time")
    event = plain(event)
    if transformer := target.get("InputTransformer"):
        values = {
            name: value_at(path, event, "") for name, path in transformer.get("InputPathsMap", {}).items()
        }
        built_in = {
            "aws.events.rule-arn": rule_arn,
            "aws.events.rule-name": rule_arn.rpartition("/")[2],
            "aws.events.event.ingestion-time": arrived,
            "aws.events.event.json": event,
            "aws.events.event": {
                name.replace("detail-type", "detailType"): each
                for name, each in event.items()
                if name != "detail"
            },
        }
        return _filled(transformer["InputTemplate"], values | built_in)
    return _as_json(value_at(target.get("InputPath", "$"), event))


def value_at(path: str, value: Any, otherwise: Any = None) -> Any:
    """What a path such as `$.detail.items[0]` leads to, if anything.

    jsonpath-ng refuses keys such as `aws:region`, and a path of 100 characters can take it seconds.
    """
    for step in _PATH_STEP.findall(path.removeprefix("$")):
        if isinstance(value, list) and _INDEX.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict) and step in value:
            value = value[step]
        else:
            return otherwise
    return value


def _filled(template: str, values: Json) -> str:
    """A value is JSON where it stands alone in a JSON template, and bare text anywhere else."""
    is_json = template.lstrip().startswith(("{", "["))
    quoted, room = False, _MOST_CHARACTERS

    def fill(token: re.Match[str]) -> str:
        nonlocal quoted, room
        quoted ^= token[0] == '"'
        if token[1] not in values or room < 0:
            return token[0]
        value = values[token[1]]
        text = _as_json(value)
        if quoted or not is_json:
            text = text[1:-1] if isinstance(value, str) else text.replace('"', "") if quoted else text
        room -= len(text)
        return text

    return _TOKEN.sub(fill, template)
