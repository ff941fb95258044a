"""Reads roles, users, groups and policies."""

from collections.abc import Iterator
from typing import Any, TypeVar

from moto.iam.models import AWSManagedPolicy, IAMBackend

from cloudenv.aws.account import Account
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.services.iam.service_credentials import credentials_of
from cloudenv.aws.settings import compact
from cloudenv.resources.resource import Resource, document
from cloudenv.resources.security import (
    HeldPolicies,
    ManagedPolicy,
    ManagedPolicyConfig,
    Role,
    RoleConfig,
    User,
    UserConfig,
    UserGroup,
)

hooks = Hooks()

_Config = TypeVar("_Config", bound=HeldPolicies)


def _unique_id(role: Role) -> str:
    return role.config["unique_id"]


_ROLES = BackendEntries(hooks, IAMBackend, "roles", "iam", key=_unique_id)
_ROLES.changed_by(
    "iam",
    "CreateRole DeleteRole UpdateRole UpdateAssumeRolePolicy TagRole UntagRole PutRolePolicy "
    "DeleteRolePolicy AttachRolePolicy DetachRolePolicy PutRolePermissionsBoundary "
    "DeleteRolePermissionsBoundary AddRoleToInstanceProfile RemoveRoleFromInstanceProfile",
    field("RoleName"),
)
_USERS = BackendEntries(hooks, IAMBackend, "users", "iam-user")
_USERS.changed_by(
    "iam",
    "CreateUser DeleteUser TagUser UntagUser PutUserPolicy DeleteUserPolicy AttachUserPolicy "
    "DetachUserPolicy AddUserToGroup RemoveUserFromGroup CreateAccessKey UpdateAccessKey DeleteAccessKey",
    field("UserName"),
)
_GROUPS = BackendEntries(hooks, IAMBackend, "groups", "iam-group")
_GROUPS.changed_by(
    "iam",
    "CreateGroup DeleteGroup PutGroupPolicy DeleteGroupPolicy AttachGroupPolicy DetachGroupPolicy",
    field("GroupName"),
)
_POLICIES = BackendEntries(hooks, IAMBackend, "managed_policies", "iam-policy", key=lambda policy: policy.arn)
_POLICIES.changed_by(
    "iam",
    "CreatePolicy DeletePolicy CreatePolicyVersion DeletePolicyVersion SetDefaultPolicyVersion TagPolicy "
    "UntagPolicy",
    field("PolicyArn"),
)


@_ROLES.reads
def _roles(account: Account, backend: Any, roles: Any) -> Iterator[Role]:
    for role in roles.values():
        config: RoleConfig = {
            "policy": document(role.assume_role_policy_document),
            "boundary": role.permissions_boundary_arn,
            "tags": {tag["Key"]: tag["Value"] for tag in role.tags},
            "unique_id": role.id,
            "max_session": int(role.max_session_duration or 3600),
            "instance_profiles": [
                profile.name for profile in backend.instance_profiles.values() if role in profile.roles
            ],
            "settings": compact(description=role.description),
            **_held_by(role),
        }
        yield _holder("iam", role, config)


@_USERS.reads
def _users(account: Account, backend: Any, users: Any) -> Iterator[User]:
    for user in users.values():
        config: UserConfig = {
            "groups": [group.name for group in backend.groups.values() if user in group.users],
            "boundary": getattr(user, "permissions_boundary", {}).get("PermissionsBoundaryArn"),
            "tags": backend.tagger.get_tag_dict_for_resource(user.arn),
            "unique_id": user.id,
            "access_keys": {key.access_key_id: key.status for key in user.access_keys},
            "settings": compact(
                password=bool(user.password),
                service_passwords=sum(each["Status"] == "Active" for each in credentials_of(user).values()),
            ),
            **_held_by(user),
        }
        yield _holder("iam-user", user, config)


@_GROUPS.reads
def _groups(account: Account, backend: Any, groups: Any) -> Iterator[UserGroup]:
    for group in groups.values():
        yield _holder("iam-group", group, _held_by(group))


@_POLICIES.reads
def _policies(account: Account, backend: Any, policies: Any) -> Iterator[ManagedPolicy]:
    for policy in policies.values():
        if not isinstance(policy, AWSManagedPolicy):
            version = next(each for each in policy.versions if each.version_id == policy.default_version_id)
            config: ManagedPolicyConfig = {
                "inline_policies": {version.version_id: document(version.document)}
            }
            name = f"{policy.path}{policy.name}".removeprefix("/")
            yield Resource(f"iam-policy:{name}", "iam", name, policy.arn, DEFAULT_REGION, config)


def _held_by(holder: Any) -> HeldPolicies:
    return {
        "inline_policies": {name: document(text) for name, text in holder.policies.items()},
        "attached_policies": list(holder.managed_policies),
    }


def _holder(kind: str, holder: Any, config: _Config) -> Resource[_Config]:
    id, without_path = f"{kind}:{holder.name}", f"{holder.arn.partition('/')[0]}/{holder.name}"
    return Resource(id, "iam", holder.name, holder.arn, DEFAULT_REGION, config, aliases=(without_path,))
