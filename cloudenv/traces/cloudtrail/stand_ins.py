"""Makes the plainest resource of a type, to stand in for one that is older than the log."""

import re
from collections.abc import Callable
from ipaddress import ip_network
from typing import Any, NamedTuple

import jmespath

from cloudenv.aws.catalog import Operation, find_operation
from cloudenv.aws.hardware import hardware, is_known_type
from cloudenv.aws.names import DEFAULT_REGION, ROOT_ARN, arn, role_arn
from cloudenv.engine import supported
from cloudenv.models import Json, OperationResult
from cloudenv.traces.cloudtrail.hidden import FUNCTION_CODE, STATE_MACHINE
from cloudenv.traces.cloudtrail.references import Reference, resource_types
from cloudenv.traces.cloudtrail.renaming import Renaming
from cloudenv.traces.cloudtrail.shapes import fit

_FEDERATIONS = {
    "WebIdentityToken": ("sts:AssumeRoleWithWebIdentity", "oidc-provider"),
    "SAMLAssertion": ("sts:AssumeRoleWithSAML", "saml-provider"),
}
# Parameters that, used with a resource anywhere in the log, say what it must be like.
TRAITS = (
    "SigningAlgorithm",
    "MacAlgorithm",
    "EncryptionAlgorithm",
    "CidrBlock",
    "EventBusName",
    "InstanceType",
    "AvailabilityZone",
    *_FEDERATIONS,
)
Traits = dict[tuple[str | None, ...], Json]

_HELPER_NAME = "cloudenv-stand-in"
_TRUSTED_SERVICES = ("ec2", "ecs-tasks", "events", "firehose", "glue", "lambda", "logs", "rds", "states")
_HELPERS = {
    "bucket": "s3 bucket",
    "database": "rds database",
    "transit_gateway": "ec2 transit gateway",
    "volume": "ec2 volume",
}
_UNDOES = {"Detach": "Attach", "Disassociate": "Associate", "Remove": "Add", "Revoke": "Authorize"}
_VARIABLE = re.compile(r"\$\{(\w+)\}")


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
        self._call = call
        self._renaming = renaming
        self._traits = traits
        # A stand-in's id, ARN or name; None for a resource that came about in another way.
        self._known: dict[tuple[str | None, ...], str | None] = {}
        self._lookups: dict[tuple[str, str], Json] = {}

    def knows(self, reference: Reference) -> bool:
        """Whether the resource has existed. One that the log deleted is known, and is not made again."""
        return (
            reference.key in self._known
            or reference.name in self._renaming
            or reference.text in self._renaming
        )

    def note(self, reference: Reference) -> None:
        """Remembers a resource that exists, and follows one that was known by name and is now an ARN."""
        ours = self._known.setdefault(reference.key, None)
        if ours and ours.startswith("arn:") and reference.text.startswith("arn:"):
            self._renaming.add(reference.text, ours)

    def make(self, reference: Reference) -> str:
        """Our id, ARN or name for the resource. If it cannot be made, the call that needs it shows why."""
        type_ = reference.type
        if reference.key not in self._known:
            self._known[reference.key] = None
            payload = self._fill(type_.payload, reference)
            outcome = self._call(type_.service, type_.create, payload, reference.region)
            if outcome.error is None:
                ours = (
                    jmespath.search(type_.ours, outcome.result)
                    if type_.ours
                    else self._value("name", reference)
                )
                self._known[reference.key] = ours
                if type_.assigns_id and not reference.name.startswith(_HELPER_NAME):
                    self._renaming.add(reference.name, ours)
                self.made.append(StandIn(type_.name, reference.name, ours, reference.region))
        self.note(reference)
        return self._known[reference.key] or reference.name

    def make_link(self, operation: Operation, payload: Json, named: list[Reference], region: str) -> bool:
        """For a call that undoes a link of a stand-in, such as DetachRolePolicy: makes that link."""
        if operation.service == "s3":
            return self._open_bucket(operation, payload, named, region)
        verb = next((verb for verb in _UNDOES if operation.name.startswith(verb)), None)
        if verb is None or not any(self._known.get(reference.key) for reference in named):
            return False
        opposite = operation.name.replace(verb, _UNDOES[verb]).replace("From", "To")
        if not supported(operation.service, opposite):
            return False
        shape = find_operation(operation.service, opposite).model.input_shape
        if self._call(operation.service, opposite, fit(payload, shape).payload, region).error:
            return False
        ends = " and ".join(reference.name for reference in named)
        self.made.append(StandIn(f"{operation.service} link", ends, opposite, region))
        return True

    def _open_bucket(self, operation: Operation, payload: Json, named: list[Reference], region: str) -> bool:
        """A bucket that took an ACL or a public policy on AWS did not have a new one's defaults."""
        is_ours = any(self._known.get(each.key) == payload.get("Bucket", "") for each in named)
        if not (is_ours and (operation.name.endswith(("Acl", "PutBucketPolicy")) or "ACL" in payload)):
            return False
        undoing = "DeletePublicAccessBlock", "DeleteBucketOwnershipControls"
        return not any(
            self._call("s3", each, {"Bucket": payload["Bucket"]}, region).error for each in undoing
        )

    def match_zones(self, payload: Json, region: str) -> None:
        """Each account has its own letters for a region's zones, so a recorded one may not exist here."""
        for zone in re.findall(rf"'({re.escape(region)}[a-z])'", repr(payload)):
            ours = self._look_up("DescribeAvailabilityZones", region, "AvailabilityZones[].ZoneName")
            if ours and zone not in ours and zone not in self._renaming:
                self._renaming.add(zone, ours[-1])
                self.made.append(StandIn("ec2 zone", zone, ours[-1], region))

    def _fill(self, template: Any, reference: Reference) -> Any:
        if isinstance(template, dict):
            filled = {member: self._fill(value, reference) for member, value in template.items()}
            return {member: value for member, value in filled.items() if value is not None}
        if isinstance(template, list):
            return [self._fill(value, reference) for value in template]
        if not isinstance(template, str):
            return template
        if whole := _VARIABLE.fullmatch(template):
            return self._value(whole[1], reference)
        return _VARIABLE.sub(lambda found: self._value(found[1], reference), template)

    def _value(self, variable: str, reference: Reference) -> Any:
        name, region = reference.name, reference.region
        traits = self._traits.get(reference.key, {})
        match variable:
            case "name" | "parent" | "region":
                return self._renaming.apply(getattr(reference, variable))
            case "location":
                return None if region == DEFAULT_REGION else {"LocationConstraint": region}
            case "fifo_queue" | "fifo_topic":
                return {variable.title().replace("_", ""): "true"} if name.endswith(".fifo") else None
            case "code":
                return FUNCTION_CODE
            case "definition":
                return STATE_MACHINE
            case "trust":
                return _trust_policy(traits)
            case "key_spec" | "key_usage":
                return _key_for(traits)[variable == "key_usage"]
            case "role":
                self._helper("iam role", region)
                return role_arn(_HELPER_NAME)
            case "key":
                key = Reference(resource_types()["kms key"], f"{_HELPER_NAME} for {name}", "", region)
                self._traits[key.key] = traits
                return self.make(key)
            case _ if variable in _HELPERS:
                return self._helper(_HELPERS[variable], region)
            case "root_resource":
                api = {"restApiId": self._renaming.apply(reference.parent)}
                resources = self._call("apigateway", "GetResources", api, region).result
                return jmespath.search("items[?path=='/'].id | [0]", resources)
            case _ if variable in TRAITS:
                return traits.get(variable)
            case _:
                return self._network_value(variable, region, traits)

    def _network_value(self, variable: str, region: str, traits: Json) -> Any:
        if variable == "image":
            size = str(traits.get("InstanceType"))
            architecture = hardware(size).architecture if is_known_type(size) else "x86_64"
            stock = f"Images[?ImageOwnerAlias=='amazon' && Architecture=='{architecture}']"
            return self._look_up("DescribeImages", region, f"{stock}.ImageId | [0]")
        if variable == "vpc_block":
            # The widest network that holds the subnets which the log goes on to make in it.
            return re.sub(r"\.\d+\.\d+/\d+$", ".0.0/16", str(traits.get("CidrBlock", "10.0.0.0/16")))
        if variable == "subnet_block":
            # The upper half of the default VPC is free.
            number = sum(made.type == "ec2 subnet" for made in self.made) % 512
            return f"{ip_network('172.31.128.0/17')[number * 64]}/26"
        if variable == "zone" and "AvailabilityZone" in traits:
            self.match_zones(traits, region)
            return self._renaming.apply(traits["AvailabilityZone"])
        query = {
            "zone": "[0].AvailabilityZone",
            "default_vpc": "[0].VpcId",
            "default_subnet": "[0].SubnetId",
            "default_subnets": "[].SubnetId",
        }[variable]
        return self._look_up("DescribeSubnets", region, f"Subnets[?DefaultForAz] | {query}")

    def _helper(self, type_name: str, region: str) -> str:
        """One shared resource that stand-ins of other types need, such as the role of every function."""
        return self.make(Reference(resource_types()[type_name], _HELPER_NAME, _HELPER_NAME, region))

    def _look_up(self, operation: str, region: str, query: str) -> Any:
        if (operation, region) not in self._lookups:
            self._lookups[operation, region] = self._call("ec2", operation, {}, region).result or {}
        return jmespath.search(query, self._lookups[operation, region])


def _trust_policy(traits: Json) -> Json:
    """An identity provider is trusted only if the log needs it, since a task counts that as public access."""
    services = [f"{service}.amazonaws.com" for service in _TRUSTED_SERVICES]
    trusted: Json = {"sts:AssumeRole": {"AWS": ROOT_ARN, "Service": services}}
    for proof, (action, provider) in _FEDERATIONS.items():
        if proof in traits:
            trusted[action] = {"Federated": arn("iam", f"{provider}/{_HELPER_NAME}", "")}
    statements = [
        {"Effect": "Allow", "Principal": who, "Action": [action, "sts:TagSession", "sts:SetSourceIdentity"]}
        for action, who in trusted.items()
    ]
    return {"Version": "2012-10-17", "Statement": statements}


def _key_for(traits: Json) -> tuple[str, str]:
    """The spec and usage of a KMS key that can do what the log asks of it."""
    if mac := traits.get("MacAlgorithm"):
        return f"HMAC_{mac[-3:]}", "GENERATE_VERIFY_MAC"
    if signing := traits.get("SigningAlgorithm"):
        curve = {"256": "ECC_NIST_P256", "384": "ECC_NIST_P384"}.get(signing[-3:], "ECC_NIST_P521")
        return curve if signing.startswith("ECDSA") else "RSA_2048", "SIGN_VERIFY"
    is_rsa = traits.get("EncryptionAlgorithm", "").startswith("RSA")
    return "RSA_2048" if is_rsa else "SYMMETRIC_DEFAULT", "ENCRYPT_DECRYPT"
