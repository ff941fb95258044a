"""Infers the calls that a function or a container makes from what its role allows and its environment names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cloudenv.aws import access
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.capture.events import key_between
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.kind import renamed
from cloudenv.graph.web import replicas
from cloudenv.iam import Statement
from cloudenv.models import Json
from cloudenv.network.addresses import ports_of
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.tasks.pipeline_schema import EventSpec
from cloudenv.tasks.setup.stack_links import IN_A_STACK, table_calls

_SERVICES = {"stepfunctions": "states"}
_IN_THE_ACCOUNT = re.compile(
    rf"arn:aws:(sqs|sns|dynamodb|kinesis|states):[\w-]+:{ACCOUNT_ID}:|https://sqs\.[\w.-]+/{ACCOUNT_ID}/"
)
_CALLED = {kind.target for kind in IN_A_STACK.values() if isinstance(kind, FunctionCall) and kind.acts_as}


class Inferred(NamedTuple):
    connection: Json
    why: str


class Workload:
    """A function, an ECS service or a scaling group."""

    def __init__(self, inventory: Inventory, resource: Resource) -> None:
        self._inventory, self._resource = inventory, resource
        config = (resource if resource.kind == "lambda" else replicas.fresh(inventory, resource)[0]).config
        self._environment: dict[str, str] = config["environment"]
        self._injected: dict[str, str] = config.get("secrets", {})
        vpc = resource.config["settings"].get("vpc", {})
        self._groups: list[str] = resource.config.get("security_groups") or vpc.get("SecurityGroupIds", [])
        policies = access.identity_of(inventory, inventory.at(config["role"] or "")).policies
        self._grants = [each for policy in policies for each in policy.statements if each.effect == "Allow"]

    def calls(self) -> Iterator[Inferred]:
        for (source, _, via), kind in IN_A_STACK.items():
            if source != self._resource.kind or not isinstance(kind, FunctionCall):
                continue
            for target in self._inventory.of_kind(kind.target):
                if target is not self._resource and (found := self._in_any_way(kind, target)):
                    ends = {"from": self._resource.id, "to": target.id} | ({"via": via} if via else {})
                    yield found._replace(connection=ends | found.connection)

    def _in_any_way(self, kind: FunctionCall, target: Resource) -> Inferred | None:
        if found := self._call(kind, target):
            return found
        for operation, other in table_calls(kind).items():
            if found := self._call(other, target):
                return found._replace(connection=found.connection | {"operation": operation})
        return None

    def _server(self, target: Resource, address: str, options: Json) -> Inferred | None:
        """A database or a cache, whose address is often only part of a URL, or hidden in a secret."""
        if name := next((name for name, value in self._environment.items() if address in value), None):
            return Inferred(options, f"{name} names it")
        groups = (self._inventory.get(f"security-group:{id}") for id in target.config["security_groups"])
        rules = (rule for each in groups if each for rule in each.config["ingress"])
        if any(rule["group"] in self._groups and target.config["port"] in ports_of(rule) for rule in rules):
            return Inferred(options, "its security group is let in by name")
        return None

    def _call(self, kind: FunctionCall, target: Resource) -> Inferred | None:
        if (kind.source, kind.target) == ("ecs", "secretsmanager"):
            names = (
                name
                for name, at in self._injected.items()
                if replicas.secret_at(self._inventory, at) is target
            )
            return next((Inferred({"variable": name}, f"ECS puts it in {name}") for name in names), None)
        naming = self._naming(target, kind.address(target))
        usable = (
            name for name in naming if self._environment[name] == kind.address(target) and len(name) > 1
        )
        options: Json = {"variable": name} if (name := next(usable, None)) else {}
        if not kind.acts_as:
            is_a_replica = target.config.get("replica_of")  # which takes no writes
            return None if is_a_replica else self._server(target, kind.address(target), options)
        grants = [each for each in self._grants if each.covers_action(kind.action) and _reaches(each, target)]
        if not grants:
            return None
        if kind.target == "s3":
            key = _key_for(grants[0], target, "reference" if kind.via else "")
            options |= (
                {"object": key} if kind.via else {"event": {"key": key}} if key != EventSpec().key else {}
            )
        allows = f"its role allows {kind.action}"
        if naming:
            return Inferred(options, f"{naming[0]} names it, and {allows}")
        if kind.action == "sqs:ReceiveMessage":  # which is mostly there for a mapping
            return None
        if any(not _reaches(each, _another(target)) for each in grants):
            return Inferred(options, f"{allows} on it by name")
        is_meant = any(each.actions and "*" not in each.actions for each in grants)
        others = [each for each in self._inventory.of_kind(target.kind) if each is not target]
        if is_meant and not others and target.kind != "s3":  # a stack's one bucket often holds only its code
            return Inferred(options, f"{allows}, and it is the only one")
        return None

    def _naming(self, target: Resource, address: str = "") -> list[str]:
        """The variables whose value is the target's name, ARN or address."""
        ways = {target.name, f"/{target.name}", target.arn, target.config.get("url"), address} - {""}
        return [name for name, value in self._environment.items() if value in ways]

    def problems(self) -> Iterator[str]:
        """Variables that name what does not exist, or what nothing lets it use."""
        for name, value in self._environment.items():
            named = [each for each in self._inventory if each.kind in _CALLED and name in self._naming(each)]
            if named and self._resource not in named and not any(map(self.may_use, named)):
                yield f"{self._resource.id}: {name} names {named[0].id}, but its role allows no call on that"
            if _IN_THE_ACCOUNT.match(value) and not named and not access.owner_of(self._inventory, value):
                yield f"{self._resource.id}: {name} is {value}, which does not exist"

    def named(self) -> Iterator[Resource]:
        return (each for each in self._inventory if each.kind in _CALLED and self._naming(each))

    def may_use(self, target: Resource) -> bool:
        prefix = _SERVICES.get(target.kind, target.kind)
        own = target.policy.statements if target.policy else ()
        return any(str(self._resource.config["role"]) in str(each.principals) for each in own) or any(
            _reaches(each, target)
            for each in self._grants
            if each.not_actions
            or any(action.lower().partition(":")[0] in ("*", prefix) for action in each.actions)
        )


def _another(target: Resource) -> Resource:
    """A resource of the same kind with another name. A grant that misses it must name the target."""
    return Resource(
        target.id, target.service, "unrelated", renamed(target.arn, target, "unrelated"), target.region, {}
    )


def _reaches(statement: Statement, target: Resource) -> bool:
    inside = target.kind == "s3" and any(each.startswith(f"{target.arn}/") for each in statement.resources)
    return inside or any(
        statement.covers_resource(each, {})
        for each in (target.arn, *[f"{target.arn}/key"] * (target.kind == "s3"))
    )


def _key_for(statement: Statement, bucket: Resource, stem: str) -> str:
    """An object key that the statement covers."""
    keys = (
        each.removeprefix(f"{bucket.arn}/")
        for each in statement.resources
        if each.startswith(f"{bucket.arn}/")
    )
    pattern = next(keys, "*")
    return (
        key_between(pattern.partition("*")[0], pattern.rpartition("*")[2], stem)
        if "*" in pattern
        else pattern
    )
