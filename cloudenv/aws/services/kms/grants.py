"""A key's grants. Each is read as the statements that would say the same in the key's policy."""

from collections.abc import Iterator
from typing import Any

from cloudenv.aws import access, policies, references
from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ROOT_ARN
from cloudenv.aws.services.kms import stored
from cloudenv.iam.principal import Naming
from cloudenv.models import Json

hooks = Hooks()

_NOT_FOR_A_SYMMETRIC_KEY = {
    "Sign",
    "Verify",
    "GetPublicKey",
    "GenerateMac",
    "VerifyMac",
    "DeriveSharedSecret",
}


def statements_of(grant: Any) -> Iterator[Json]:
    """RetireGrant is left out, since it is about this grant alone. DescribeKey has no encryption context."""
    constraints = grant.constraints or {}
    operations = [each for each in grant.operations if each != "RetireGrant"]
    kind, grantee = _principal(grant.grantee_principal)
    source = {"ArnLike": {"aws:SourceArn": constraints["SourceArn"]}} if "SourceArn" in constraints else {}
    for condition, allowed in (
        (source | _on_the_context(constraints), [each for each in operations if each != "DescribeKey"]),
        (source, [each for each in operations if each == "DescribeKey"]),
    ):
        if allowed:
            yield {
                "Sid": grant.id,
                "Effect": "Allow",
                "Principal": {kind: grantee},
                "Action": [f"kms:{each}" for each in allowed],
                "Resource": "*",
                "Condition": condition,
            }


def _principal(name: str) -> tuple[str, str]:
    return "Service" if name.endswith(".amazonaws.com") and ":" not in name else "AWS", name


def _on_the_context(constraints: Json) -> Json:
    exactly = constraints.get("EncryptionContextEquals", {})
    pairs = {**constraints.get("EncryptionContextSubset", {}), **exactly}
    condition: Json = {
        "StringEquals": {f"kms:EncryptionContext:{key}": value for key, value in pairs.items()},
        "ForAllValues:StringEqualsIgnoreCase": {"kms:EncryptionContextKeys": list(exactly)}
        if exactly
        else {},
    }
    return without_empty(condition)


@hooks.before("kms", "CreateGrant")
def _check_grant(call: Call) -> None:
    """moto has no place for a service as a grantee, so it is given as a principal like any other."""
    params = call.params
    if ("GranteePrincipal" in params) == ("GranteeServicePrincipal" in params):
        raise invalid("Specify either GranteePrincipal or GranteeServicePrincipal, but not both.")
    if "GranteeServicePrincipal" in params and not (
        "SourceArn" in params.get("Constraints", {})
        and params.keys() & {"RetiringPrincipal", "RetiringServicePrincipal"}
    ):
        raise invalid("A grant to a service needs a SourceArn constraint and a retiring principal.")
    for party in ("Grantee", "Retiring"):
        if name := params.pop(f"{party}ServicePrincipal", params.get(f"{party}Principal")):
            params[f"{party}Principal"] = name
            if not policies.could_be_a_principal(call.account.inventory, *_principal(name)):
                raise AwsError("InvalidArnException", f"{name} is not a valid principal.")
    key = stored.find(call)
    unsuited = _NOT_FOR_A_SYMMETRIC_KEY.intersection(params["Operations"])
    if key.key_spec == stored.SYMMETRIC and unsuited:
        raise invalid(f"A symmetric encryption key does not support {min(unsuited)}.")


@hooks.after("kms", "CreateGrant")
def _make_a_named_grant_once(call: Call, result: Json) -> None:
    grants = stored.find(call).grants
    new = grants[result["GrantId"]]
    new.created = call.account.now
    terms = new.to_json() | {"GrantId": None}
    same = (each for each in grants.values() if each.to_json() | {"GrantId": None} == terms)
    if new.name and (first := next(same)) is not new:
        del grants[new.id]
        result.update(GrantId=first.id, GrantToken=first.token)


@hooks.before("kms", "RetireGrant")
def _check_who_retires(call: Call) -> None:
    """Those whom the grant names may retire it. Anybody else but the root needs kms:RetireGrant."""
    grant = _grant_to_retire(call)
    names = [grant.retiring_principal, *[grant.grantee_principal] * ("RetireGrant" in grant.operations)]
    is_named = call.caller.naming_in(map(_principal, filter(None, names))) >= Naming.ROLE
    if not (is_named or call.caller == access.ROOT):
        key = stored.find(call, grant.key_id)
        references.require_allowed(call.account, call.caller, key.arn, call.region, "kms:RetireGrant")


def _grant_to_retire(call: Call) -> Any:
    params = call.params
    if "GrantToken" in params:
        for each in _grants(call).values():
            if each.token == params["GrantToken"]:
                return each
        raise AwsError("InvalidGrantTokenException", "The grant token is not valid.")
    if not {"KeyId", "GrantId"} <= params.keys():
        raise invalid("Give a GrantToken, or a KeyId and a GrantId.")
    if grant := stored.find(call).grants.get(params["GrantId"]):
        return grant
    raise AwsError("NotFoundException", f"Grant ID {params['GrantId']} not found")


def _grants(call: Call) -> dict[str, Any]:
    keys = stored.backend_of(call).keys.values()
    return {id: grant for key in keys for id, grant in key.grants.items()}


@hooks.before("kms", "ListRetirableGrants")
def _name_who_retires(call: Call) -> None:
    params = call.params
    if ("RetiringPrincipal" in params) == ("RetiringServicePrincipal" in params):
        raise invalid("Give either RetiringPrincipal or RetiringServicePrincipal.")
    params.setdefault("RetiringPrincipal", params.get("RetiringServicePrincipal"))


@hooks.after("kms", "ListGrants", "ListRetirableGrants")
def _complete(call: Call, result: Json) -> None:
    grants = _grants(call)
    for each in result["Grants"]:
        each.update(
            KeyId=stored.find(call, each["KeyId"]).arn,
            CreationDate=as_date(grants[each["GrantId"]].created),
            IssuingAccount=ROOT_ARN,
        )
