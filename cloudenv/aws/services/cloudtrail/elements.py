"""A call's parameters and result as CloudTrail logs them: each service's own view, without secrets."""

import json
import re
from contextlib import suppress
from typing import Any

from cloudenv.aws import payloads
from cloudenv.aws.catalog import Operation
from cloudenv.aws.constraints import lower_camel
from cloudenv.models import Json

_HIDDEN = "HIDDEN_DUE_TO_SECURITY_REASONS"
# Secrets that some of botocore's models do not mark as such.
_SECRET = re.compile(r"(?i)\w*Passwords?|(Auth|HEC)Token|UserData|PrivateKey|KeyMaterial|PlatformCredential")
_LONGEST_QUOTED = 100  # of a value in an error
_SHORTEST_TELLING = 8  # a shorter one could be in a message by chance
_LEFT_OUT = ("SecretString", "SecretAccessKey", "SessionToken")
# EC2's older lists, and the name that each item of a list of ids goes by.
_EC2_SETS = {
    "InstanceIds": ("instancesSet", "instanceId"),
    "Resources": ("resourcesSet", "resourceId"),
    "Tags": ("tagSet", ""),
    "TagSpecifications": ("tagSpecificationSet", ""),
    "Filters": ("filterSet", ""),
}
_OF_EACH_INSTANCE = ("imageId", "minCount", "maxCount", "keyName")


def request(operation: Operation, payload: Any, region: str) -> Json | None:
    if isinstance(payload, int):
        return _too_large("requestParameters", payload)
    shape, service = operation.model.input_shape, operation.service
    if not (shape and payload):
        return None
    logged: Json = _View(service).of(payload, shape)
    if service == "s3":
        return _for_s3(operation, logged, region)
    if service == "ec2":
        return _for_ec2(operation, logged)
    if service == "sns" and not str(logged.get("endpoint", "arn:")).startswith("arn:"):
        logged["endpoint"] = _HIDDEN
    return logged


def response(operation: Operation, result: Any) -> Json | None:
    if isinstance(result, int):
        return _too_large("responseElements", result)
    shape, service = operation.model.output_shape, operation.service
    if result is None or service == "s3":
        return None
    logged: Json = _View(service, by_wire_names=service == "ec2").of(result, shape) if shape else {}
    if service == "ec2":
        return logged or {"_return": True}
    if service in ("rds", "elasticache") and len(logged) == 1:  # the resource, without its wrapper
        (inner,) = logged.values()
        return inner if isinstance(inner, dict) else logged
    return logged or None


def error_message(operation: Operation, payload: Any, message: str) -> str:
    """Without the secrets that it quotes from the request."""
    view, shape = _View(operation.service), operation.model.input_shape
    if shape:
        view.of(payload, shape)
    for secret in view.hidden:
        message = message.replace(repr(secret[:_LONGEST_QUOTED]), _HIDDEN)
        message = message.replace(secret, _HIDDEN) if len(secret) >= _SHORTEST_TELLING else message
    return message


class _View:
    """A call that was refused may have values of any type, which are passed on as they are."""

    def __init__(self, service: str, by_wire_names: bool = False) -> None:
        self._service, self._by_wire_names = service, by_wire_names or service == "s3"
        self.hidden: list[str] = []

    def _hide(self, value: Any) -> str:
        if isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                self._hide(each)
        elif isinstance(value, str):
            self.hidden.append(value)
        return _HIDDEN

    def of(self, value: Any, shape: Any) -> Any:
        kind = shape.type_name
        if shape.metadata.get("sensitive"):
            return self._hide(value)
        if kind == "structure" and isinstance(value, dict) and not shape.is_document_type:
            return self._structure(value, shape)
        if kind == "map" and isinstance(value, dict):
            return {key: self._named(key, item, shape.value) for key, item in value.items()}
        if kind == "list" and isinstance(value, list):
            return self._list([self.of(item, shape.member) for item in value], shape)
        if kind == "string" and isinstance(value, dict):  # a policy that was given as an object
            return json.dumps(value)
        return payloads.plain(value)

    def _structure(self, value: Json, shape: Any) -> Json:
        logged = {}
        for name, item in value.items():
            member = shape.members.get(name)
            if member is None or member.type_name == "blob":
                continue
            if name in _LEFT_OUT or (self._service, name) == ("lambda", "Variables"):
                self._hide(item)
                continue
            key = name if self._service == "s3" else _lowered(name)
            if self._by_wire_names:
                key = member.serialization.get("name", key)
            logged[key] = self._named(name, item, member)
        return logged

    def _named(self, name: str, value: Any, shape: Any) -> Any:
        is_secret = shape.type_name != "boolean" and _SECRET.fullmatch(name)
        return self._hide(value) if is_secret else self.of(value, shape)

    def _list(self, items: list[Any], shape: Any) -> Any:
        if self._service == "ec2":
            return {"items": items} if items else {}
        if self._service != "s3":
            return items
        # S3's are read from XML, where one element does not look like a list.
        elements = items[0] if len(items) == 1 else items
        wrapper = None if shape.serialization.get("flattened") else shape.member.serialization.get("name")
        return {wrapper: elements} if wrapper else elements


def _for_s3(operation: Operation, logged: Json, region: str) -> Json:
    if bucket := logged.pop("Bucket", None):
        logged = {"bucketName": bucket, "Host": f"{bucket}.s3.{region}.amazonaws.com", **logged}
    if "Policy" in logged:
        policy = logged.pop("Policy")
        with suppress(TypeError, ValueError, RecursionError):
            policy = json.loads(policy)
        logged["bucketPolicy"] = policy
    subresource = operation.model.http["requestUri"].partition("?")[2]
    return {**logged, subresource: ""} if subresource.isalpha() else logged


def _for_ec2(operation: Operation, logged: Json) -> Json:
    for name, (key, item_key) in _EC2_SETS.items():
        if isinstance(listed := logged.pop(_lowered(name), None), dict):
            items = [{item_key: each} if item_key else each for each in listed.get("items", ())]
            logged[key] = {"items": items} if items else {}
    for each in logged.get("tagSpecificationSet", {}).get("items", ()):
        if isinstance(each, dict) and isinstance(each.get("tags"), dict):
            each["tags"] = each["tags"].get("items", [])
    if operation.name == "RunInstances":
        instance = {name: logged.pop(name) for name in _OF_EACH_INSTANCE if name in logged}
        return {"instancesSet": {"items": [instance]}, **logged}
    return logged


def _lowered(name: str) -> str:
    """Only the first letter, so DBName is dBName."""
    return name.lower() if name.isupper() and name != "UUID" else lower_camel(name)


def _too_large(field: str, size: int) -> Json:
    return {"omitted": True, "originalSize": size, "reason": f"{field} too large"}
