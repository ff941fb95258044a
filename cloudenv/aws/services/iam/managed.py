"""AWS's managed policies, which are put into moto only when a call names them."""

from collections.abc import Callable
from typing import Any

from moto.iam.models import AWSManagedPolicy

from cloudenv.aws import managed_policies
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import one_or_many
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.aws.services.iam.stored import backend_of, boundaries
from cloudenv.models import Json

hooks = Hooks()


def load_managed(backend: Any, name: str, read: Callable[[str], Json] = managed_policies.describe) -> str:
    policy = AWSManagedPolicy.from_data(name, ACCOUNT_ID, DEFAULT_REGION, read(name))
    policy.id = "ANPA" + name.upper().ljust(17, "X")[-17:]
    backend.managed_policies.setdefault(policy.arn, policy)
    return str(policy.arn)


@hooks.before_every("iam")
def _load_named_policy(call: Call) -> None:
    for field in ("PolicyArn", "PermissionsBoundary"):
        if name := managed_policies.name_in(call.params.get(field, "")):
            if field == "PolicyArn" and not call.operation.name.startswith(
                ("Get", "List", "Attach", "Detach")
            ):
                raise AwsError("AccessDenied", "Cannot change a policy that AWS manages.", 403)
            load_managed(backend_of(call), name)


@hooks.instead("iam", "ListPolicies")
def _list_policies(call: Call) -> Json:
    if call.params.get("Scope") == "Local" or call.params.get("OnlyAttached"):
        return ask_moto(call)
    # All of AWS's policies are there for this call only: they would make every later snapshot large.
    backend = backend_of(call)
    kept = dict(backend.managed_policies)
    try:
        for name in managed_policies.names():
            load_managed(backend, name, managed_policies.summary)
        return ask_moto(call)
    finally:
        backend.managed_policies = kept


@hooks.after("iam", "GetAccountAuthorizationDetails")
def _name_policies(call: Call, result: Json) -> None:
    for policy in result.get("Policies", ()):
        stored = backend_of(call).managed_policies[policy["Arn"]]
        policy.update(PolicyName=stored.name, PolicyId=stored.id)


@hooks.after("iam", "CreatePolicy", "GetPolicy", "ListPolicies")
def _count_boundaries(call: Call, result: Json) -> None:
    counts = boundaries(call)
    for policy in one_or_many(result, "Policy", "Policies"):
        policy["PermissionsBoundaryUsageCount"] = counts[policy["Arn"]]
