"""What moto leaves out of users, groups and roles."""

import json

from cloudenv.aws import managed_policies, targets
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import ACCOUNT_ID, ROOT_ARN, START_TIME
from cloudenv.aws.services.iam.service_credentials import credentials_of
from cloudenv.aws.services.iam.stored import (
    backend_of,
    boundaries,
    find_holder,
    no_such_entity,
    user_name,
    user_of,
)
from cloudenv.models import Json
from cloudenv.resources.security import Role, User

hooks = Hooks()


@hooks.instead("iam", "PutUserPermissionsBoundary", "DeleteUserPermissionsBoundary")
def _set_user_boundary(call: Call) -> None:
    user = user_of(call)
    vars(user).pop("permissions_boundary", None)
    if boundary := call.params.get("PermissionsBoundary"):
        user.permissions_boundary = {"PermissionsBoundaryType": "Policy", "PermissionsBoundaryArn": boundary}


@hooks.before("iam", "CreateRole", "CreateUser", "PutRolePermissionsBoundary", "PutUserPermissionsBoundary")
def _require_boundary_policy(call: Call) -> None:
    boundary = call.params.get("PermissionsBoundary")
    if boundary and not (managed_policies.name_in(boundary) or call.account.inventory.at(boundary)):
        raise no_such_entity(f"Scope ARN: {boundary} does not exist or is not attachable.")


@hooks.after("iam", "CreateUser")
def _keep_user_boundary(call: Call, result: Json) -> None:
    if "PermissionsBoundary" in call.params:
        _set_user_boundary(call)
        result["User"]["PermissionsBoundary"] = dict(user_of(call).permissions_boundary)


@hooks.after("iam", "ListUsers")
def _list_without_boundaries(call: Call, result: Json) -> None:
    for user in result["Users"]:
        user.pop("PermissionsBoundary", None)


@hooks.after("iam", "ListRoles")
def _list_trust_as_written(call: Call, result: Json) -> None:
    """moto does not encode it here, so a % in it would be decoded once too often."""
    roles = backend_of(call).roles
    for role in result["Roles"]:
        role["AssumeRolePolicyDocument"] = json.loads(roles[role["RoleId"]].assume_role_policy_document)


@hooks.instead("iam", *targets.ABOUT_THE_CALLER)
def _default_to_the_caller(call: Call) -> Json:
    if call.caller.kind == "root" and "UserName" not in call.params:
        if call.operation.name == "GetUser":
            created = as_date(START_TIME)
            return {"User": {"UserId": ACCOUNT_ID, "Arn": ROOT_ARN, "CreateDate": created}}
        if call.operation.name == "ListAccessKeys":
            return {"AccessKeyMetadata": [], "IsTruncated": False}
    call.params["UserName"] = user_name(call)
    return ask_moto(call)


@hooks.before("iam", "CreateRole", "CreateUser", "CreateGroup", "UpdateUser")
def _require_unused_name(call: Call) -> None:
    """Names that differ only in letter case are the same name."""
    kind = call.operation.name.removeprefix("Create").removeprefix("Update")
    name = call.params.get("NewUserName" if call.operation.name == "UpdateUser" else f"{kind}Name", "")
    own = call.params["UserName"] if call.operation.name == "UpdateUser" else ""
    existing = call.account.inventory.of_kind("iam" if kind == "Role" else f"iam-{kind.lower()}")
    if name.lower() != own.lower() and any(each.name.lower() == name.lower() for each in existing):
        raise AwsError("EntityAlreadyExists", f"{kind} with name {name} already exists.", 409)


@hooks.before("iam", "CreateRole", "CreateUser", "CreateGroup", "CreatePolicy", "CreateInstanceProfile")
@hooks.before("iam", "UpdateUser", "UpdateGroup")
def _check_path(call: Call) -> None:
    require_pattern(
        "Path", call.params.get("Path") or call.params.get("NewPath"), "/([!-~]+/)?", "ValidationError"
    )


@hooks.before("iam", "UpdateGroup")
def _move_without_renaming(call: Call) -> None:
    """moto refuses a group its own name, and changes its path only together with its name."""
    if not (group := find_holder(call, "Group")):
        raise no_such_entity(f"The group with name {call.params['GroupName']} cannot be found.")
    group.path = call.params.get("NewPath", group.path)
    if call.params.get("NewGroupName") == group.name:
        del call.params["NewGroupName"]


@hooks.instead("iam", "UpdateUser")
def _rename_with_tags_and_keys(call: Call) -> Json:
    """moto keeps its tags under its old ARN, and its keys under its old name."""
    user, tags = user_of(call), backend_of(call).tagger.tags
    held = tags.pop(user.arn, None)
    result = ask_moto(call)
    if held:
        tags[user.arn] = held
    for key in user.access_keys:
        key.user_name = user.name
    return result


@hooks.before("iam", "UpdateRole")
def _keep_what_is_not_given(call: Call) -> None:
    if role := find_holder(call, "Role"):
        call.params.setdefault("Description", role.description or "")
        call.params.setdefault("MaxSessionDuration", int(role.max_session_duration))


@hooks.before("iam", "RemoveRoleFromInstanceProfile")
def _require_role_in_profile(call: Call) -> None:
    role: Role | None = call.account.inventory.get(f"iam:{call.params['RoleName']}")
    profile = call.params["InstanceProfileName"]
    if role and profile not in role.config["instance_profiles"]:
        raise no_such_entity(f"The role {role.name} is not in the instance profile {profile}.")


@hooks.before("iam", "DeleteUser")
def _require_bare_user(call: Call) -> None:
    user: User | None = call.account.inventory.get(f"iam-user:{call.params['UserName']}")
    if user and user.config["access_keys"]:
        raise _conflict("delete access keys")
    if user and user.config["groups"]:
        raise _conflict("remove users from group")
    if user and "password" in user.config["settings"]:
        raise _conflict("delete login profile")
    if user and credentials_of(user_of(call)):
        raise _conflict("delete service-specific credentials")


@hooks.before("iam", "DeleteGroup")
def _require_bare_group(call: Call) -> None:
    group = find_holder(call, "Group")
    if group and group.users:
        raise _conflict("remove users from group")
    if group and (group.policies or group.managed_policies):
        raise _conflict("delete and detach all policies")


@hooks.before("iam", "DeletePolicy")
def _require_no_boundary(call: Call) -> None:
    if call.params["PolicyArn"] in boundaries(call):
        raise _conflict("remove it as a permissions boundary")


def _conflict(step: str) -> AwsError:
    return AwsError("DeleteConflict", f"Cannot delete entity, must {step} first.", 409)
