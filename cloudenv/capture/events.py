"""Works out an event that a route's filter lets through."""

import json
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote_plus

from cloudenv.graph.api_clients import STAGE
from cloudenv.graph.connections.apigateway_to_lambda import TEST_STAGE
from cloudenv.graph.route import Route
from cloudenv.models import Json
from cloudenv.resources.serverless import DEFAULT_ROUTE
from cloudenv.tasks.pipeline_schema import EventSpec

_ANY = "example"


def options_for(route: Route) -> Json:
    """Those of a connection that takes the route."""
    config = route.config
    match route.source.kind, route.target.kind:
        case "apigateway", _:
            verb = config["method"]["method"].replace("ANY", "POST")
            stage = STAGE if config["stage"] == TEST_STAGE else config["stage"]
            path = config["method"]["path"].replace(DEFAULT_ROUTE, f"/{_ANY}")
            return {"request": f"{verb} /{stage}{path}"}
        case "events", _ if not config["rule"]["pattern"]:
            return {"rule": config["rule"]["name"]}
        case "events", _:
            event = _on_a_bus(example_of(config["rule"]["pattern"]))
        case "s3", _ if config.get("prefix") or config.get("suffix"):
            event = {
                "key": key_between(*(unquote_plus(config.get(each, "")) for each in ("prefix", "suffix")))
            }
        case "sns", _ if config["filter"]:
            part = "fields" if config["filter_scope"] == "MessageBody" else "attributes"
            event = _typed(part, example_of(config["filter"]))
        case (("sqs" | "kinesis" | "dynamodb"), "lambda") if config["filters"]:
            event = _typed("fields", _in_a_record(example_of(json.loads(config["filters"][0]))))
        case _:
            event = {}
    event = {name: value for name, value in event.items() if value}
    return {"event": event} if event else {}


def key_between(prefix: str, suffix: str, stem: str = "") -> str:
    usual = PurePosixPath(EventSpec().key)
    # A folder even where the prefix is not one, since hidden events keep only that.
    folder = f"{prefix.removesuffix('/') or usual.parent}/"
    ending = suffix if "." in suffix else f".{suffix}" if suffix else usual.suffix
    return folder + (stem or usual.stem) + ending


def example_of(pattern: Mapping[str, Any]) -> Json:
    example: Json = {}
    for name, wanted in pattern.items():
        if name == "$or":
            example |= example_of(wanted[0])
        elif isinstance(wanted, Mapping):
            example[name] = example_of(wanted)
        elif wanted and wanted[0] != {"exists": False}:
            example[name] = _value_for(wanted[0])
    return example


def _value_for(matcher: Any) -> Any:
    if not isinstance(matcher, Mapping):
        return matcher
    operator, operand = next(iter(matcher.items()))
    text = str(_value_for(operand)) if operator in ("prefix", "suffix") else str(operand)
    match operator:
        case "prefix":
            return text + _ANY
        case "suffix":
            return _ANY + text
        case "equals-ignore-case" | "wildcard":
            return text.replace("*", _ANY)
        case "cidr":
            return text.partition("/")[0]
        case "numeric" if len(operand) > 2:
            return (operand[1] + operand[3]) / 2
        case "numeric":
            return operand[1] + {">": 1, "<": -1}.get(operand[0], 0)
    return _ANY


def _on_a_bus(example: Json) -> Json:
    detail = example.get("detail") if isinstance(example.get("detail"), dict) else {}
    if example.get("source") == "aws.s3" and example.get("detail-type", "Object Created") == "Object Created":
        key = detail.get("object", {}).get("key") if detail else None
        own = {"key": key and (key if "." in key else key_between(key.removesuffix(_ANY), ""))}
        return {"source": "aws.s3", "type": "Object Created"} | own
    return {"source": example.get("source"), "type": example.get("detail-type"), "fields": detail}


def _in_a_record(example: Json) -> Json:
    if row := example.get("dynamodb", {}).get("NewImage"):
        return {name: next(iter(each.values()), _ANY) for name, each in row.items() if isinstance(each, dict)}
    body = example.get("body") or example.get("data")
    return body if isinstance(body, dict) else {}


def _typed(part: str, values: Json) -> Json:
    """A field named `type` is the event's own."""
    own = values.pop("type") if isinstance(values.get("type"), str) else None
    if part == "attributes":
        values = {name: each for name, each in values.items() if isinstance(each, str | int | float)}
    return {"type": own, part: values}
