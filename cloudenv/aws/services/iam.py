"""Roles, users, groups and policies, with AWS's managed policies loaded on demand, and the simulator."""

from collections.abc import Iterator
from typing import Any

from moto.iam.models import AWSManagedPolicy, IAMBackend

from cloudenv.aws import access, managed_policies
from cloudenv.aws.account import Account
from cloudenv.aws.catalog import operation_names
from cloudenv.aws.errors import AwsError
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.aws.rules import Call, after, before, instead
from cloudenv.aws.services import reads
from cloudenv.iam import Policy, PolicyError, Principal, simulation
from cloudenv.models import Json


@reads(IAMBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    for role in backend.roles.values():
        config = {
            "policy": document(role.assume_role_policy_document),
            "boundary": role.permissions_boundary_arn,
            "tags": {key: tag["Value"] for key, tag in role.tags.items()},
        }
        yield _holder("iam", role, config, f"arn:aws:iam::{ACCOUNT_ID}:role/{role.name}")
    for user in backend.users.values():
        config = {
            "groups": [group.name for group in backend.groups.values() if user in group.users],
            "boundary": getattr(user, "permissions_boundary", {}).get("PermissionsBoundaryArn"),
            "tags": backend.tagger.get_tag_dict_for_resource(user.arn),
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


def _backend(call: Call) -> Any:
    return call.account.backend(IAMBackend, "aws")


def _load_managed(backend: Any, name: str) -> str:
    policy = AWSManagedPolicy.from_data(name, ACCOUNT_ID, DEFAULT_REGION, managed_policies.describe(name))
    policy.id = "ANPA" + name.upper().ljust(17, "X")[-17:]
    backend.managed_policies.setdefault(policy.arn, policy)
    return str(policy.arn)


@before("iam", *operation_names("iam"))
def _load_named_policy(call: Call) -> None:
    for field in ("PolicyArn", "PermissionsBoundary"):
        if name := managed_policies.name_in(call.params.get(field, "")):
            if field == "PolicyArn" and not call.operation.name.startswith(
                ("Get", "List", "Attach", "Detach")
            ):
                raise AwsError("AccessDenied", "Cannot change a policy that AWS manages.", 403)
            _load_managed(_backend(call), name)


@instead("iam", "ListPolicies")
def _list_policies(call: Call) -> Json:
    if call.params.get("Scope") == "Local" or call.params.get("OnlyAttached"):
        return call.moto()
    # All of AWS's policies are there for this call only: they would make every later snapshot large.
    backend = _backend(call)
    kept = dict(backend.managed_policies)
    try:
        for name in managed_policies.names():
            _load_managed(backend, name)
        return call.moto()
    finally:
        backend.managed_policies = kept


@instead("iam", "PutUserPermissionsBoundary", "DeleteUserPermissionsBoundary")
def _set_user_boundary(call: Call) -> Json:
    backend = _backend(call)
    name, boundary = call.params["UserName"], call.params.get("PermissionsBoundary")
    if name not in backend.users:
        raise AwsError("NoSuchEntity", f"The user with name {name} cannot be found.", 404)
    vars(backend.users[name]).pop("permissions_boundary", None)
    if boundary:
        description = {"PermissionsBoundaryType": "Policy", "PermissionsBoundaryArn": boundary}
        backend.users[name].permissions_boundary = description
    return {}


@before("iam", "CreateRole", "CreateUser", "PutRolePermissionsBoundary", "PutUserPermissionsBoundary")
def _require_boundary_policy(call: Call) -> None:
    boundary = call.params.get("PermissionsBoundary")
    if boundary and not (managed_policies.name_in(boundary) or call.account.inventory.at(boundary)):
        raise AwsError("NoSuchEntity", f"Scope ARN: {boundary} does not exist or is not attachable.", 404)


@after("iam", "CreateUser")
def _keep_user_boundary(call: Call, result: Json) -> None:
    if "PermissionsBoundary" in call.params:
        _set_user_boundary(call)
        result["User"]["PermissionsBoundary"] = dict(
            _backend(call).users[call.params["UserName"]].permissions_boundary
        )


@before("iam", *(name for name in operation_names("iam") if name.startswith(("Put", "Create", "Update"))))
def _require_readable_policy(call: Call) -> None:
    for field in ("PolicyDocument", "AssumeRolePolicyDocument"):
        if field in call.params:
            access.require_policy(call.params[field], "MalformedPolicyDocument")


@instead("iam", "SimulateCustomPolicy", "SimulatePrincipalPolicy")
def _simulate(call: Call) -> Json:
    try:
        if "PolicySourceArn" not in call.params:
            return simulation.simulate(call.params)
        holder = _policy_source(call)
        identity = access.identity_of(call.account.inventory, holder)
        return simulation.simulate(
            call.params,
            caller=None if holder.kind == "iam-group" else Principal.of_arn(holder.arn),
            identity=identity.policies,
            boundary=identity.boundary,
            context={f"aws:PrincipalTag/{key}": value for key, value in identity.tags.items()},
        )
    except PolicyError as error:
        raise AwsError("InvalidInput", str(error)) from None


@instead("iam", "GetContextKeysForCustomPolicy", "GetContextKeysForPrincipalPolicy")
def _context_keys(call: Call) -> Json:
    policies: list[Policy] = [
        access.require_policy(text, "InvalidInput") for text in call.params.get("PolicyInputList", ())
    ]
    if "PolicySourceArn" in call.params:
        policies += access.identity_of(call.account.inventory, _policy_source(call)).policies
    return {"ContextKeyNames": simulation.context_keys(policies)}


def _policy_source(call: Call) -> Resource:
    holder = call.account.inventory.at(call.params["PolicySourceArn"])
    if holder is None or "attached_policies" not in holder.config:
        raise AwsError(
            "NoSuchEntity", f"No user, group or role has the ARN {call.params['PolicySourceArn']}.", 404
        )
    return holder
