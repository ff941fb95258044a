"""The resources that a call names, by type. The types are data, in resource_types.yaml."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from cloudenv.aws.catalog import Operation
from cloudenv.files import read_yaml
from cloudenv.models import Json

# What these mention need not exist.
_FREE_TEXT = re.compile(
    r"Filters?|Tags?|TagSet|TagSpecifications|Tagging|.*Context|Environment|.*Attributes|Dimensions|Metrics"
    r"|Value|Description|Source(Arn|ARN)|.*SessionName|.*Token|ResourceArns|Item|Message.*",
    re.I,
)
_HOLDS_IDS = re.compile(r".*(Ids?|Identifier)|Resources|Groups|AliasName")
# Many types share these, so they count only in an operation that is named after the type.
_GENERAL_MEMBERS = {"Name", "Names", "name", "Id"}
_GLOBAL_SERVICES = {"iam", "s3", "route53"}


class ResourceType(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    members: list[str] = []
    pattern: re.Pattern[str] | None = None
    parent: str | None = None
    missing: list[str] = ["ResourceNotFound"]
    create: str
    payload: Json = {}
    ours: str | None = None

    @property
    def service(self) -> str:
        return self.name.split()[0]

    @property
    def assigns_id(self) -> bool:
        """Whether AWS chooses what the resource is known by."""
        return self.ours is not None and self.ours.lower().endswith("id")


class Reference(NamedTuple):
    """`text` is what the call said: the name, or an ARN or URL that holds it."""

    type: ResourceType
    name: str
    text: str
    region: str
    parent: str | None = None
    is_created: bool = False

    @property
    def key(self) -> tuple[str | None, ...]:
        region = None if self.type.service in _GLOBAL_SERVICES else self.region
        return self.type.name, region, self.parent, self.name


@cache
def resource_types() -> dict[str, ResourceType]:
    types = read_yaml(Path(__file__).with_name("resource_types.yaml"))
    return {name: ResourceType(name=name, **fields) for name, fields in types.items()}


def references(operation: Operation, payload: Json, region: str) -> list[Reference]:
    """Parents come before what lives in them."""
    found = {}
    for path, text in _texts(payload, ()):
        may_match = text.startswith(("arn:", "https://")) or _HOLDS_IDS.fullmatch(path[-1])
        reference = may_match and by_pattern(text, region)
        if reference := reference or _by_member(operation, payload, path, text, region):
            is_created = _creates(operation, reference, path)
            found[reference.key] = reference._replace(is_created=is_created)
    return sorted(found.values(), key=lambda reference: reference.parent is not None)


def by_pattern(text: str, region: str) -> Reference | None:
    for type_ in resource_types().values():
        if type_.pattern and (match := type_.pattern.fullmatch(text)):
            own_region = text.split(":")[3] if text.startswith("arn:") else ""
            return Reference(type_, match[1], text, own_region or region)
    return None


def _by_member(
    operation: Operation, payload: Json, path: tuple[str, ...], text: str, region: str
) -> Reference | None:
    for type_ in _types_with_member().get(".".join(path[-2:]), []):
        if len(path) == 1 and type_.service != operation.service:
            continue
        if path[0] in _GENERAL_MEMBERS and not _is_named_after(operation, type_):
            continue
        parent = payload.get(type_.parent) if type_.parent else None
        if type_.parent is None or isinstance(parent, str):
            return Reference(type_, text, text, region, parent)
    return None


def _is_named_after(operation: Operation, type_: ResourceType) -> bool:
    return "".join(type_.name.split()[1:]) in operation.name.lower()


def _creates(operation: Operation, reference: Reference, path: tuple[str, ...]) -> bool:
    """Whether the call is the one that brings the resource into being, and names it where we would."""
    type_ = reference.type
    if type_.service != operation.service:
        return False
    if reference.parent is not None and re.match("Copy|.*Upload", operation.name):
        return True
    return (
        operation.name == type_.create
        and not type_.assigns_id
        and (path, "${name}") in _texts(type_.payload, ())
    )


@cache
def _types_with_member() -> dict[str, list[ResourceType]]:
    types: dict[str, list[ResourceType]] = {}
    for type_ in resource_types().values():
        for member in type_.members:
            types.setdefault(member, []).append(type_)
    return types


def _texts(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict):
        for member, item in value.items():
            if not _FREE_TEXT.fullmatch(member):
                yield from _texts(item, (*path, member))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, path)
    elif isinstance(value, str) and value:
        yield path, value


def created_names(operation: Operation, named: list[Reference], response: Json) -> set[str]:
    """What a call brought into being: by the name it was given, or by an id that only its response has."""
    names = {
        reference.name for reference in named if reference.is_created and operation.name.startswith("Create")
    }
    for type_ in resource_types().values():
        if type_.assigns_id and (type_.service, type_.create) == (operation.service, operation.name):
            member = str(type_.ours).rpartition(".")[2].lower()
            names.update(text for path, text in _texts(response, ()) if path[-1].lower() == member)
    return names
