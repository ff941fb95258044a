"""Service-linked roles, whose names and rights AWS fixes."""

import json
from functools import cache
from typing import Any

from cloudenv.aws import managed_policies
from cloudenv.aws.account import Call
from cloudenv.aws.data_files import rows_in
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, unsupported
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.iam.managed import load_managed
from cloudenv.aws.services.iam.stored import backend_of, no_such_entity
from cloudenv.models import Json
from cloudenv.resources.security import LINKED_PATH, is_service_linked

hooks = Hooks()

_TAKE_A_SUFFIX = ("autoscaling", "connect", "lexv2")


@cache
def _roles() -> dict[str, list[str]]:
    """By service: the end of its role's name, and its policy."""
    return {f"{service}.amazonaws.com": rest for service, *rest in rows_in("linked_roles.csv")}


@hooks.instead("iam", "CreateServiceLinkedRole")
def _create(call: Call) -> Json:
    service, suffix = call.params["AWSServiceName"], call.params.get("CustomSuffix")
    if not service.endswith(".amazonaws.com"):
        raise AwsError("InvalidInput", f"{service} is not the name of a service.")
    if call.account.is_being_built:  # a task may refer to its role by moto's name
        return ask_moto(call)
    if service not in _roles():
        raise unsupported(f"A service-linked role for {service}")
    if suffix and service.removesuffix(".amazonaws.com") not in _TAKE_A_SUFFIX:
        raise AwsError("InvalidInput", f"Custom suffix is not allowed for {service}")
    ending, policy = _roles()[service]
    name = f"AWSServiceRoleFor{ending}" + (f"_{suffix}" if suffix else "")
    if any(each.name.lower() == name.lower() for each in call.account.inventory.of_kind("iam")):
        raise AwsError("InvalidInput", f"Service role name {name} has been taken in this account.")
    backend = backend_of(call)
    grant = {"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"}
    trust = json.dumps({"Version": "2012-10-17", "Statement": [grant]})
    description = call.params.get("Description")
    role = backend.create_role(
        name, trust, f"{LINKED_PATH}{service}/", None, description, [], "3600", service
    )
    if policy in managed_policies.names():
        backend.attach_role_policy(load_managed(backend, policy), name)
    created = {"Path": role.path, "RoleName": name, "RoleId": role.id, "Arn": role.arn}
    when = as_date(call.account.now)
    return {"Role": created | {"CreateDate": when, "AssumeRolePolicyDocument": json.loads(trust)}}


@hooks.instead("iam", "DeleteServiceLinkedRole")
def _delete(call: Call) -> Json:
    backend, name = backend_of(call), call.params["RoleName"]
    if not (role := _linked_role(call)):
        raise no_such_entity(f"There is no service-linked role named {name}.")
    for policy in list(role.managed_policies):
        backend.detach_role_policy(policy, name)
    return {"DeletionTaskId": f"task{role.path}{name}/{ask_moto(call)['DeletionTaskId']}"}


@hooks.before(
    "iam",
    "AttachRolePolicy",
    "DetachRolePolicy",
    "PutRolePolicy",
    "DeleteRolePolicy",
    "UpdateAssumeRolePolicy",
    "PutRolePermissionsBoundary",
    "DeleteRole",
    "AddRoleToInstanceProfile",
)
def _protect(call: Call) -> None:
    if not call.account.is_being_built and _linked_role(call):
        raise AwsError("UnmodifiableEntity", "Only AWS can change a service-linked role.")


def _linked_role(call: Call) -> Any:
    role = call.account.inventory.get(f"iam:{call.params['RoleName']}")
    return role and is_service_linked(role) and backend_of(call).get_role(role.name)


@hooks.before("iam", "CreateRole")
def _keep_the_path_for_them(call: Call) -> None:
    if call.params.get("Path", "").startswith(LINKED_PATH) and not call.account.is_being_built:
        raise AwsError("InvalidInput", f"Only a service-linked role can have a path under {LINKED_PATH}.")
