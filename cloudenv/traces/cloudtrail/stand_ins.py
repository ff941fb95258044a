"""Makes the plainest resource of a type, to stand in for one that is older than the log."""

import re
from collections.abc import Callable
from ipaddress import ip_network
from typing import Any, NamedTuple

import jmespath
import jmespath.functions

from cloudenv.aws.names import ACCOUNT_ID, arn, role_arn
from cloudenv.models import Json, OperationResult
from cloudenv.traces.cloudtrail.references import Reference, resource_types
from cloudenv.traces.cloudtrail.renaming import Renaming
from cloudenv.traces.cloudtrail.traits import SUBNET_LISTS, TRAITS, Traits
from cloudenv.traces.cloudtrail.values import HELPER_NAME, Subject, architecture_of, value_from_the_log

__all__ = ["TRAITS", "StandIn", "StandIns", "Traits"]  # The first release had all four here.

# By variable: the type of the helper that `${variable}` stands for. `${new_variable}` is one that is not shared.
_HELPERS = {
    "balancer": "elbv2 load balancer",
    "bucket": "s3 bucket",
    "cluster": "rds cluster",
    "customer_gateway": "ec2 customer gateway",
    "database": "rds database",
    "function": "lambda function",
    "group": "autoscaling group",
    "instance": "ec2 instance",
    "log_group": "logs group",
    "interface": "ec2 network interface",
    "address": "ec2 address",
    "listener": "elbv2 listener",
    "mirror_filter": "ec2 traffic mirror filter",
    "mirror_target": "ec2 traffic mirror target",
    "profile": "iam instance profile",
    "route_table": "ec2 route table",
    "state_machine": "stepfunctions state machine",
    "subnet": "ec2 subnet",
    "table": "dynamodb table",
    "task_definition": "ecs task definition",
    "template": "ec2 launch template",
    "topic": "sns topic",
    "transit_gateway": "ec2 transit gateway",
    "volume": "ec2 volume",
    "vpc": "ec2 vpc",
    "vpn_gateway": "ec2 vpn gateway",
}
_VARIABLE = re.compile(r"\$\{(\w+|\.[^}]+)\}")
_BAD_NAME = re.compile("Validation|InvalidBucketName|InvalidParameter(Value)?(Exception)?$|InvalidName")
_MAY_BE_SCRUBBED = re.compile("(?!AWS-|Amazon|default|/aws/).*[^a-z0-9-]")  # and is not one of AWS's own
# By variable: a JMESPath into the region's default subnets.
_OF_THE_DEFAULT_VPC = {
    "default_vpc": "[0].VpcId",
    "default_subnet": "[0].SubnetId",
    "default_subnets": "[].SubnetId",
}


class StandIn(NamedTuple):
    type: str
    recorded: str
    ours: str
    region: str


class StandIns:
    """`call` takes a service, an operation, a payload and a region, and makes one step of the episode."""

    def __init__(
        self, call: Callable[[str, str, Json, str], OperationResult], renaming: Renaming, traits: Traits
    ) -> None:
        self.made: list[StandIn] = []
        self.call = call
        self.renaming = renaming
        self._traits = traits
        # A stand-in's id, ARN or name; None for a resource that came about in another way.
        self._known: dict[tuple[str | None, ...], str | None] = {}
        self._new: set[tuple[str | None, ...]] = set()
        self._misnamed: set[tuple[str | None, ...]] = set()
        self._lookups: dict[tuple[str, str], Json] = {}

    def knows(self, reference: Reference) -> bool:
        """Whether the resource has existed. One that the log deleted is known, and is not made again."""
        return (
            reference.key in self._known or reference.name in self.renaming or reference.text in self.renaming
        )

    def is_one(self, reference: Reference) -> bool:
        return bool(self._known.get(reference.key))

    def is_new(self, reference: Reference) -> bool:
        """Whether the log creates it."""
        return reference.is_created or reference.key in self._new

    def note(self, reference: Reference) -> None:
        """Remembers a resource that exists, and follows one that was known by name and is now an ARN."""
        ours = self._known.setdefault(reference.key, None)
        if reference.is_created:
            self._new.add(reference.key)
        if ours and ours.startswith("arn:") and reference.text.startswith("arn:"):
            self.renaming.add(reference.text, ours)

    def make(self, reference: Reference, payload: Json | None = None) -> str:
        """Our id, ARN or name for the resource. If it cannot be made, the call that needs it shows why."""
        type_ = reference.type
        if reference.key not in self._known:
            self._known[reference.key] = None
            subject = Subject(reference.region, self.renaming.apply(payload or {}), [reference], reference)
            outcome = self.call(
                type_.service, type_.create, self.fill(type_.payload, subject), reference.region
            )
            if outcome.error is None:
                ours = (
                    jmespath.search(type_.ours, outcome.result)
                    if type_.ours
                    else self._value("name", subject)
                )
                self._known[reference.key] = ours
                if type_.assigns_id and not reference.name.startswith(HELPER_NAME):
                    self.renaming.add(reference.name, ours)
                self.made.append(StandIn(type_.name, reference.name, ours, reference.region))
            elif _BAD_NAME.search(outcome.error.code) and _MAY_BE_SCRUBBED.match(reference.name):
                self._misnamed.add(reference.key)
        self.note(reference._replace(is_created=False))
        return self._known[reference.key] or reference.name

    def adopt(self, named: list[Reference], code: str) -> bool:
        """Points what was scrubbed, or is another account's, at a stand-in. Whether anything was."""
        before = [self.renaming.apply(each.text) for each in named]
        for reference, text in zip(named, before, strict=True):
            if reference.key in self._misnamed or (reference.is_created and code == "InvalidBucketName"):
                self._rename(reference)
            if self.is_one(reference) and text.startswith(("arn:", "https://")):
                self.renaming.add(
                    reference.text, re.sub(r"(?<=[:/])\d{12}(?=[:/])", ACCOUNT_ID, text, count=1)
                )
        return before != [self.renaming.apply(each.text) for each in named]

    def _rename(self, reference: Reference) -> None:
        """For a name that nothing can have, such as <BUCKET>."""
        self._misnamed.discard(reference.key)
        name = re.sub("[^a-z0-9]+", "-", f"stand-in-{reference.name}".lower())[:60].strip("-")
        self.renaming.add(reference.name, name)
        if not reference.is_created:
            del self._known[reference.key]
            self.make(reference)
            self._misnamed.discard(reference.key)

    def match_zones(self, payload: Json, region: str) -> None:
        """Each account has its own letters for a region's zones, so a recorded one may not exist here."""
        for zone in re.findall(rf"'({re.escape(region)}[a-z])'", repr(payload)):
            ours = self._look_up("DescribeAvailabilityZones", region, "AvailabilityZones[].ZoneName")
            if ours and zone not in ours and zone not in self.renaming:
                self.renaming.add(zone, ours[-1])
                self.made.append(StandIn("ec2 zone", zone, ours[-1], region))

    def fill(self, template: Any, subject: Subject) -> Any:
        """A payload of resource_types.yaml or implied.yaml, with each `${variable}` replaced."""
        if isinstance(template, dict):
            filled = {member: self.fill(value, subject) for member, value in template.items()}
            return {member: value for member, value in filled.items() if value is not None}
        if isinstance(template, list):
            return [self.fill(value, subject) for value in template]
        if not isinstance(template, str):
            return template
        if whole := _VARIABLE.fullmatch(template):
            return self._value(whole[1], subject)
        return _VARIABLE.sub(lambda found: str(self._value(found[1], subject)), template)

    def _value(self, variable: str, subject: Subject) -> Any:
        region, reference = subject.region, subject.reference
        name, parent = (reference.name, reference.parent) if reference else ("", None)
        traits = self._traits.get(reference.key, {}) if reference else {}
        match variable:
            case "name" | "parent" | "region":
                return self.renaming.apply({"name": name, "parent": parent, "region": region}[variable])
            case "number":
                return 1024 + len(self.made)  # a port, a priority, or what makes a name unique
            case "arns":
                arns = [
                    self.renaming.apply(each.text) for each in subject.named if each.text.startswith("arn:")
                ]
                return [*arns, *(f"{each}/*" for each in arns)]
            case "named_function" | "named_api" | "named_table":
                kind = variable.removeprefix("named_")
                found = [each.name for each in subject.named if each.type.name.endswith(kind)]
                return self.renaming.apply(found[0]) if found else None
            case "acting_role":
                roles = [
                    each.name for each in subject.named if each.type.name == "iam role" and self.is_one(each)
                ]
                return roles[0] if roles else self._helper("iam role", region).rpartition("/")[2]
            case "user":
                return self._helper("iam user", region).rpartition("/")[2]
            case "new_queue":
                return arn("sqs", self._helper("sqs queue", region, is_new=True), region)
            case "zone_vpc":
                is_private = "VPC" in subject.payload
                return {"VPCId": self._helper("ec2 vpc", region), "VPCRegion": region} if is_private else None
            case "role":
                self._helper("iam role", region)
                return role_arn(HELPER_NAME)
            case "key":
                key = Reference(resource_types()["kms key"], f"{HELPER_NAME} for {name}", "", region)
                self._traits[key.key] = traits
                return self.make(key)
            case _ if (kind := variable.removeprefix("new_")) in _HELPERS:
                return self._helper(_HELPERS[kind], region, is_new=kind != variable)
            case "root_resource":
                api = {"restApiId": self.renaming.apply(parent) or self._value("named_api", subject)}
                resources = self.call("apigateway", "GetResources", api, region).result
                return jmespath.search("items[?path=='/'].id | [0]", resources)
            case "image":
                stock = f"Images[?ImageOwnerAlias=='amazon' && Architecture=='{architecture_of(traits)}']"
                return self._look_up("DescribeImages", region, f"{stock}.ImageId | [0]")
            case "subnet_block":  # The upper half of the default VPC is free.
                number = sum(made.type == "ec2 subnet" for made in self.made) % 512
                return f"{ip_network('172.31.128.0/17')[number * 64]}/26"
            case "zone":
                return self._zone(name, region, traits)
            case _ if variable in _OF_THE_DEFAULT_VPC:
                return self._of_default_subnets(region, _OF_THE_DEFAULT_VPC[variable])
            case _:
                return value_from_the_log(variable, subject, traits)

    def _zone(self, name: str, region: str, traits: Json) -> Any:
        if "AvailabilityZone" in traits:
            self.match_zones(traits, region)
            return self.renaming.apply(traits["AvailabilityZone"])
        # Subnets that are given together are each in a zone of their own.
        together = re.findall(r"subnet-\w+", str([traits.get(each) for each in SUBNET_LISTS]))
        place = together.index(name) if name in together else 0
        return self._of_default_subnets(region, f"[{place}].AvailabilityZone || [0].AvailabilityZone")

    def _of_default_subnets(self, region: str, query: str) -> Any:
        return self._look_up("DescribeSubnets", region, f"Subnets[?DefaultForAz] | {query}")

    def _helper(self, type_name: str, region: str, is_new: bool = False) -> str:
        """One shared resource that stand-ins of other types need, such as the role of every function."""
        name = f"{HELPER_NAME}-{len(self._known)}" if is_new else HELPER_NAME
        return self.make(Reference(resource_types()[type_name], name, name, region))

    def _look_up(self, operation: str, region: str, query: str) -> Any:
        if (operation, region) not in self._lookups:
            self._lookups[operation, region] = self.call("ec2", operation, {}, region).result or {}
        return jmespath.search(query, self._lookups[operation, region])
