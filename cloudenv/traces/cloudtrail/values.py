"""The values in a stand-in's payload that follow from the log alone. `stand_ins.py` has those that take a call."""

import re
from typing import Any, NamedTuple

import jmespath
import jmespath.functions

from cloudenv.aws.hardware import hardware, is_known_type
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION, ROOT_ARN, arn
from cloudenv.models import Json
from cloudenv.traces.cloudtrail.hidden import FUNCTION_CODE, STATE_MACHINE
from cloudenv.traces.cloudtrail.references import Reference
from cloudenv.traces.cloudtrail.traits import FEDERATIONS, IMPORTS, TRAITS

HELPER_NAME = "cloudenv-stand-in"
_TRUSTED_SERVICES = (
    *("apigateway", "ec2", "ecs-tasks", "events", "firehose", "glue", "lambda", "logs", "rds", "s3"),
    *("scheduler", "sns", "states"),
)
_CONSTANTS = {
    "account": ACCOUNT_ID,
    "root": ROOT_ARN,
    "metadata": "<EntityDescriptor/>".ljust(1000),
    "code": FUNCTION_CODE,
    "definition": STATE_MACHINE,
}
_MAX_VERSIONS = 100
_RUNTIMES = {
    "python": "python3.12",
    "nodejs": "nodejs22.x",
    "java": "java21",
    "dotnet": "dotnet8",
    "ruby": "ruby3.3",
}


class _ArnFunctions(jmespath.functions.Functions):  # type: ignore[misc]
    @jmespath.functions.signature({"types": ["string"]})  # type: ignore[untyped-decorator]
    def _func_last(self, arn: str) -> str:
        return re.split("[:/]", arn)[-1]

    @jmespath.functions.signature({"types": ["array"]}, {"types": []})  # type: ignore[untyped-decorator]
    def _func_for_versions(self, named: list[Any], value: Any) -> list[Any]:
        """The value, once for each version after the first and up to the highest that is named."""
        numbers = [int(each) for each in map(str, named) if re.fullmatch("[0-9]{1,9}", each)]
        return [value] * (min(max(numbers, default=0), _MAX_VERSIONS) - 1)


def searched(path: str, payload: Any) -> Any:
    """JMESPath, with two functions more. A log's parameters may not be what the path expects."""
    try:
        return jmespath.search(path, payload, jmespath.Options(custom_functions=_ArnFunctions()))
    except jmespath.exceptions.JMESPathTypeError:
        return None


class Subject(NamedTuple):
    """What a payload is filled in for: an event, or one of the resources that it names."""

    region: str
    payload: Any
    named: list[Reference]
    reference: Reference | None = None


def value_from_the_log(variable: str, subject: Subject, traits: Json) -> Any:
    """The value of `${variable}`. `traits` are those of the resource that is being made."""
    name = subject.reference.name if subject.reference else ""
    match variable:
        case _ if variable.startswith("."):
            return searched(variable[1:], subject.payload)
        case _ if variable in TRAITS:
            return traits.get(variable)
        case "domain":
            record = searched("ChangeBatch.Changes[0].ResourceRecordSet.Name", traits)
            return ".".join(record.rstrip(".").split(".")[-2:]) if record else "stand-in.example.com"
        case "location":
            return None if subject.region == DEFAULT_REGION else {"LocationConstraint": subject.region}
        case "fifo_queue" | "fifo_topic":
            return {variable.title().replace("_", ""): "true"} if name.endswith(".fifo") else None
        case "trust":
            return _trust_policy(traits)
        case "key_spec" | "key_usage":
            spec, usage = _key_for(traits)
            return spec if variable == "key_spec" else usage
        case "key_origin":
            return None if traits.keys().isdisjoint(IMPORTS) else "EXTERNAL"
        case "multi_region":
            return "ReplicateKey" in traits or name.startswith("mrk-") or None
        case "key_schema":
            keys = zip(traits.get("KeyNames", ["id"]), ("HASH", "RANGE"), strict=False)
            return [{"AttributeName": each, "KeyType": kind} for each, kind in keys]
        case "key_attributes":
            return [{"AttributeName": each, "AttributeType": "S"} for each in traits.get("KeyNames", ["id"])]
        case "runtime":
            family = re.split(r"core|[^a-z]", subject.payload.get("Runtime", ""))[0]
            return _RUNTIMES.get(family, "provided.al2023")
        case "size":  # the least that can have the IOPS
            iops, kind = subject.payload.get("Iops"), subject.payload.get("VolumeType")
            return max(8, -(-iops // (50 if kind == "io1" else 500))) if isinstance(iops, int) else 8
        case "instance_type":
            return "t4g.micro" if architecture_of(traits) == "arm64" else "t3.micro"
        case "vpc_block":  # the widest network that holds the subnets which the log goes on to make in it
            return re.sub(r"\.\d+\.\d+/\d+$", ".0.0/16", str(traits.get("CidrBlock", "10.0.0.0/16")))
        case _:
            return _CONSTANTS[variable]


def architecture_of(traits: Json) -> str:
    size = str(searched("InstanceType.Value || InstanceType", traits))
    return hardware(size).architecture if is_known_type(size) else "x86_64"


def _trust_policy(traits: Json) -> Json:
    """An identity provider is trusted only if the log needs it, since a task counts that as public access."""
    services = [f"{service}.amazonaws.com" for service in _TRUSTED_SERVICES]
    trusted: Json = {"sts:AssumeRole": {"AWS": ROOT_ARN, "Service": services}}
    for proof, (action, provider) in FEDERATIONS.items():
        if proof in traits:
            trusted[action] = {"Federated": arn("iam", f"{provider}/{HELPER_NAME}", "")}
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
    is_rsa = "GetPublicKey" in traits or traits.get("EncryptionAlgorithm", "").startswith("RSA")
    return "RSA_2048" if is_rsa else "SYMMETRIC_DEFAULT", "ENCRYPT_DECRYPT"
