"""From the values in a request to an action's JSON, by botocore's shapes.

A name that the shape lacks, or a value of the wrong type, is kept for the episode to report.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element

from botocore.utils import parse_timestamp

from cloudenv.aws.payloads import plain
from cloudenv.models import Json

_MAX_NAME_PARTS = 64
_MAX_TIME_LENGTH = 64


def blob(data: bytes) -> Any:
    """Text if it is that, unless escaping it would take more room in an action than base64."""
    value = plain(data)
    if (
        isinstance(value, str)
        and len(json.dumps(value, ensure_ascii=False).encode()) > len(data) * 4 / 3 + 99
    ):
        return {"base64": b64encode(data).decode()}
    return value


def from_text(shape: Any, text: str) -> Any:
    match shape.type_name:
        case "integer" | "long":
            return int(text)
        case "float" | "double":
            return float(text)
        case "boolean":
            return {"true": True, "false": False}.get(text.lower(), text)
        case "timestamp":
            return plain(parse_timestamp(text[:_MAX_TIME_LENGTH]))
        case "blob":
            return blob(b64decode(text, validate=True))
    return text


def from_json(shape: Any, value: Any, *, renamed: bool) -> Any:
    """Also for CBOR. Members are `renamed` on the wire by REST services only."""
    match shape.type_name, value:
        case "structure", dict() if not shape.is_document_type:
            names = {wire_name(each, name): name for name, each in shape.members.items() if renamed}
            given = ((names.get(key, key), item) for key, item in value.items() if item is not None)
            return {
                name: from_json(shape.members[name], item, renamed=renamed) if name in shape.members else item
                for name, item in given
            }
        case "list", list():
            return [from_json(shape.member, item, renamed=renamed) for item in value]
        case "map", dict():
            return {key: from_json(shape.value, item, renamed=renamed) for key, item in value.items()}
        case ("blob" | "timestamp", str()) | ("timestamp", int() | float()):
            return from_text(shape, str(value))
        case "blob", bytes():
            return blob(value)
        case "timestamp", datetime():
            return plain(value)
    return value


def from_xml(shape: Any, element: Element) -> Any:
    if shape.type_name == "list":
        return [from_xml(shape.member, child) for child in element]
    if shape.type_name != "structure":
        return from_text(shape, element.text or "")
    names = {wire_name(member, name).rpartition(":")[2]: name for name, member in shape.members.items()}
    found: Json = {names[_local(key)]: text for key, text in element.items() if _local(key) in names}
    for child in element:
        name = names.get(_local(child.tag), _local(child.tag))
        member = shape.members.get(name)
        if member is None:
            found[name] = child.text
        elif member.serialization.get("flattened"):
            found.setdefault(name, []).append(from_xml(member.member, child))
        else:
            found[name] = from_xml(member, child)
    return found


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def from_form(shape: Any, fields: Iterable[tuple[str, str]], *, ec2: bool) -> Any:
    """`Tags.member.1.Key=a` is a path through a tree, in which a node's own text is under the key None."""
    tree: dict[Any, Any] = {}
    for name, text in fields:
        if name.count(".") >= _MAX_NAME_PARTS:
            raise ValueError(f"a parameter is nested deeper than the limit of {_MAX_NAME_PARTS} levels")
        node = tree
        for part in name.split("."):
            node = node.setdefault(part, {})
        node[None] = text
    return _from_tree(shape, tree, ec2)


def _from_tree(shape: Any, node: dict[Any, Any], ec2: bool) -> Any:
    if shape.type_name == "structure":
        names = {_form_name(member, name, ec2): name for name, member in shape.members.items()}
        return {
            names.get(key, key): _from_tree(shape.members[names[key]], child, ec2) if key in names else None
            for key, child in node.items()
            if key is not None
        }
    if shape.type_name == "list":
        return [_from_tree(shape.member, item, ec2) for item in _numbered(node)]
    if shape.type_name == "map":
        key, value = wire_name(shape.key, "key"), wire_name(shape.value, "value")
        return {
            entry.get(key, {}).get(None, ""): _from_tree(shape.value, entry.get(value, {}), ec2)
            for entry in _numbered(node)
        }
    return from_text(shape, node[None]) if None in node else None


def _numbered(node: dict[Any, Any]) -> list[Any]:
    """The items of a list or a map, with or without the `member` or `entry` that comes before each number."""
    keys = [key for key in node if key is not None]
    if len(keys) == 1 and not keys[0].isdigit():
        return _numbered(node[keys[0]])
    return [node[key] for key in sorted(keys, key=int)]


def _form_name(member: Any, name: str, ec2: bool) -> str:
    name = wire_name(member, name)
    return str(member.serialization.get("queryName", name[0].upper() + name[1:])) if ec2 else name


def wire_name(shape: Any, default: str) -> str:
    name: str = shape.serialization.get("name", default)
    return name
