"""The fixed facts of every account, and how its resources are named."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from cloudenv.resources.resource import Resource

_Config = TypeVar("_Config", bound=Mapping[str, Any])
ACCOUNT_ID = "123456789012"
DEFAULT_REGION = "us-east-1"
ROOT_ARN = f"arn:aws:iam::{ACCOUNT_ID}:root"
CANONICAL_ID = "75aa57f09aa0c8caeab4f8c24e99d10f8e7faeebf76c078efc7c6caea54ba06a"  # the account, to S3
START_TIME = datetime(2026, 6, 15, 12, tzinfo=UTC).timestamp()


def arn(service: str, resource: str, region: str = DEFAULT_REGION) -> str:
    return f"arn:aws:{service}:{region}:{ACCOUNT_ID}:{resource}"


def role_arn(name: str) -> str:
    return arn("iam", f"role/{name}", region="")


def queue_url(name: str, region: str = DEFAULT_REGION) -> str:
    return f"https://sqs.{region}.amazonaws.com/{ACCOUNT_ID}/{name}"


def node_id(kind: str, name: str, region: str = DEFAULT_REGION) -> str:
    """Names are unique only within a region, so one outside the default region says which."""
    return f"{kind}:{name}" if region == DEFAULT_REGION else f"{kind}:{name}@{region}"


def regional(kind: str, name: str, arn: str, region: str, config: _Config, **more: Any) -> Resource[_Config]:
    """A resource of a kind that is named after its service. `more` has its optional fields."""
    return Resource(node_id(kind, name, region), kind, name, arn, region, config, **more)


def host_of(kind: str, name: str, region: str = DEFAULT_REGION) -> str:
    """The endpoint of a database, as moto has it, or of a cache's first node."""
    if kind == "rds":
        return f"{name}.aaaaaaaaaa.{region}.rds.amazonaws.com"
    return f"{name}.aaaaaa.0001.{region}.cache.amazonaws.com"


def registry(region: str = DEFAULT_REGION) -> str:
    return f"{ACCOUNT_ID}.dkr.ecr.{region}.amazonaws.com"
