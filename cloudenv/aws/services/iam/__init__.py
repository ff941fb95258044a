"""Roles, users, groups and policies, with AWS's managed policies loaded on demand, and the simulator."""

from collections.abc import Iterator
from typing import Any

from moto.iam.models import AWSManagedPolicy, IAMBackend

from cloudenv.aws.account import Account
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.aws.services import reads
from cloudenv.aws.services.iam import documents, identities, managed, simulator
from cloudenv.aws.settings import compact
from cloudenv.models import Json

__all__ = ["documents", "identities", "managed", "simulator"]


@reads(IAMBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    for role in backend.roles.values():
        config = {
            "policy": document(role.assume_role_policy_document),
            "boundary": role.permissions_boundary_arn,
            "tags": {tag["Key"]: tag["Value"] for tag in role.tags},
            "unique_id": role.id,
            "max_session": int(role.max_session_duration or 3600),
            "instance_profiles": [
                profile.name for profile in backend.instance_profiles.values() if role in profile.roles
            ],
            "settings": compact(description=role.description),
        }
        yield _holder("iam", role, config, f"arn:aws:iam::{ACCOUNT_ID}:role/{role.name}")
    for user in backend.users.values():
        config = {
            "groups": [group.name for group in backend.groups.values() if user in group.users],
            "boundary": getattr(user, "permissions_boundary", {}).get("PermissionsBoundaryArn"),
            "tags": backend.tagger.get_tag_dict_for_resource(user.arn),
            "unique_id": user.id,
            "access_keys": {key.access_key_id: key.status for key in user.access_keys},
            "settings": compact(password=bool(user.password)),
        }
        yield _holder("iam-user", user, config, f"arn:aws:iam::{ACCOUNT_ID}:user/{user.name}")
    for group in backend.groups.values():
        yield _holder("iam-group", group, {}, f"arn:aws:iam::{ACCOUNT_ID}:group/{group.name}")
    for policy in backend.managed_policies.values():
        if not isinstance(policy, AWSManagedPolicy):
            version = next(each for each in policy.versions if each.version_id == policy.default_version_id)
            config = {"inline_policies": {version.version_id: document(version.document)}}
            name = f"{policy.path}{policy.name}".removeprefix("/")
            yield Resource(f"iam-policy:{name}", "iam", name, policy.arn, DEFAULT_REGION, config)


def _holder(kind: str, holder: Any, config: Json, arn_without_path: str) -> Resource:
    config["inline_policies"] = {name: document(text) for name, text in holder.policies.items()}
    config["attached_policies"] = list(holder.managed_policies)
    id = f"{kind}:{holder.name}"
    return Resource(id, "iam", holder.name, holder.arn, DEFAULT_REGION, config, aliases=(arn_without_path,))
