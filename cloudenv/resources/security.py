"""Identities, their policies, and keys."""

from typing import Literal

from typing_extensions import TypedDict

from cloudenv.models import Json
from cloudenv.resources.resource import Resource, Tagged


class ManagedPolicyConfig(TypedDict):
    inline_policies: dict[str, Json]  # only its default version


class HeldPolicies(TypedDict):
    inline_policies: dict[str, Json]
    attached_policies: list[str]


class RoleConfig(HeldPolicies, Tagged):
    policy: Json | None  # who may assume it
    boundary: str | None
    unique_id: str
    max_session: int
    instance_profiles: list[str]
    settings: Json


class UserConfig(HeldPolicies, Tagged):
    groups: list[str]
    boundary: str | None
    unique_id: str
    access_keys: dict[str, str]  # each one's status, by its id
    settings: Json


class KmsKeyConfig(Tagged):
    policy: Json | None
    state: str
    aliases: list[str]
    aws_managed: bool
    shared_with: list[str]
    grants: list[Json]  # as statements, which count as a part of its policy
    settings: Json


Role = Resource[RoleConfig, Literal["iam"]]
User = Resource[UserConfig, Literal["iam-user"]]
UserGroup = Resource[HeldPolicies, Literal["iam-group"]]
ManagedPolicy = Resource[ManagedPolicyConfig, Literal["iam-policy"]]
RoleSession = Resource[HeldPolicies, Literal["sts"]]  # only one that was given session policies
KmsKey = Resource[KmsKeyConfig, Literal["kms"]]


LINKED_PATH = "/aws-service-role/"


def is_service_linked(resource: Resource) -> bool:
    return resource.kind == "iam" and resource.arn.split(":", 5)[5].startswith(f"role{LINKED_PATH}")
