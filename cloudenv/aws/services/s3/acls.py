"""The ACLs of buckets and objects, and object ownership, which switches them off."""

import re
from typing import Any

from moto.s3.models import OWNER, FakeAcl, FakeGrant, FakeGrantee, FakeKey, get_canned_acl

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3 import notifications
from cloudenv.aws.services.s3.errors import invalid, invalid_request, malformed, no_such_key, no_such_version
from cloudenv.aws.services.s3.exposure import blocked, blocks
from cloudenv.aws.services.s3.objects import bucket_in
from cloudenv.models import Json

hooks = Hooks()

_GROUPS = "http://acs.amazonaws.com/groups/"
_PUBLIC = (f"{_GROUPS}global/AllUsers", f"{_GROUPS}global/AuthenticatedUsers")
LOG_DELIVERY = f"{_GROUPS}s3/LogDelivery"
_CANNED = (
    "private", "public-read", "public-read-write", "authenticated-read", "aws-exec-read", "bucket-owner-read",
    "bucket-owner-full-control", "log-delivery-write",
)  # fmt: skip
_PERMISSIONS = {
    "GrantFullControl": "FULL_CONTROL",
    "GrantRead": "READ",
    "GrantReadACP": "READ_ACP",
    "GrantWrite": "WRITE",
    "GrantWriteACP": "WRITE_ACP",
}
# A type of grantee: the field that names one, and its name in a header.
_TYPES = {
    "CanonicalUser": ("ID", "id"),
    "Group": ("URI", "uri"),
    "AmazonCustomerByEmail": ("EmailAddress", "emailaddress"),
}
_ENFORCED = "BucketOwnerEnforced"
OWNERSHIPS = (_ENFORCED, "BucketOwnerPreferred", "ObjectWriter")

_Grant = tuple[str, str]  # a canonical id or a group's URI, and a permission
_PRIVATE = [(OWNER, "FULL_CONTROL")]


def is_acl(parameter: str) -> bool:
    return parameter in _PERMISSIONS or parameter in ("ACL", "AccessControlPolicy")


def asked_for(params: Json) -> list[_Grant] | None:
    """The grants of a request, in whichever of the three ways it gives them."""
    headers = [name for name in _PERMISSIONS if params.get(name)]
    if (canned := params.get("ACL")) and headers:
        raise invalid_request("Specifying both Canned ACLs and Header Grants is not allowed")
    if "AccessControlPolicy" in params:
        if canned or headers:
            raise AwsError("UnexpectedContent", "Give the ACL in headers or as a policy, not both.")
        return _in_a_policy(params["AccessControlPolicy"])
    if canned:
        if canned not in _CANNED:
            raise invalid(f"A canned ACL is one of {', '.join(_CANNED)}.", "x-amz-acl", canned)
        return grants_in(get_canned_acl(canned))
    return [_in_a_header(name, each) for name in headers for each in params[name].split(",")] or None


def _in_a_header(name: str, text: str) -> _Grant:
    key, _, value = text.strip().partition("=")
    for kind, (_, spelling) in _TYPES.items():
        if key.lower() == spelling:
            return _grantee(kind, value.strip('"'), key), _PERMISSIONS[name]
    header = "x-amz-grant-" + _PERMISSIONS[name].lower().replace("_", "-")
    raise invalid('A grantee is given as id="..." or uri="...".', header, text)


def _in_a_policy(policy: Json) -> list[_Grant]:
    error = AwsError(
        "MalformedACLError", "An ACL needs an Owner, and Grants with a Grantee and a Permission."
    )
    if "ID" not in policy.get("Owner", {}) or "Grants" not in policy:
        raise error
    if _grantee("CanonicalUser", policy["Owner"]["ID"], "CanonicalUser/ID") != OWNER:
        raise AwsError("AccessDenied", "An ACL cannot change the owner.", 403)
    grants = []
    for grant in policy["Grants"]:
        grantee = grant.get("Grantee", {})
        field = _TYPES.get(grantee.get("Type"), [None])[0]
        if field not in grantee or grant.get("Permission") not in _PERMISSIONS.values():
            raise error
        kind = grantee["Type"]
        grants.append((_grantee(kind, grantee[field], f"{kind}/{field}"), grant["Permission"]))
    return grants


def _grantee(kind: str, value: str, argument: str) -> str:
    if kind == "AmazonCustomerByEmail":
        raise AwsError("MethodNotAllowed", "S3 no longer takes an email address as a grantee.", 405)
    if kind == "Group" and value not in (*_PUBLIC, LOG_DELIVERY):
        raise invalid("Invalid group uri", argument, value)
    if kind == "CanonicalUser" and not re.fullmatch("[0-9a-f]{64}", value):
        raise invalid("Invalid id", argument, value)
    return value


def grants_in(acl: Any) -> list[_Grant]:
    if acl is None:
        return _PRIVATE
    return [
        (grantee.uri or grantee.id, permission)
        for grant in acl.grants
        for grantee in grant.grantees
        for permission in grant.permissions
    ]


def _as_motos(grants: list[_Grant]) -> FakeAcl:
    return FakeAcl(
        [
            FakeGrant([FakeGrantee(uri=who) if who.startswith(_GROUPS) else FakeGrantee(who)], [permission])
            for who, permission in grants
        ]
    )


def _is_public(grants: list[_Grant]) -> bool:
    return any(who in _PUBLIC for who, _ in grants)


def _require_only_the_owner(grants: list[_Grant]) -> None:
    if any(who != OWNER for who, _ in grants):
        message = f"A bucket cannot have ACLs while its object ownership is {_ENFORCED}."
        raise AwsError("InvalidBucketAclWithObjectOwnership", message)


def for_a_new_bucket(bucket: Any, grants: list[_Grant] | None) -> FakeAcl:
    grants = grants or _PRIVATE
    if bucket.ownership_rule == _ENFORCED:
        _require_only_the_owner(grants)
    if _is_public(grants) and blocks(bucket, "block_public_acls"):
        message = "A bucket cannot have a public ACL while Block Public Access is on, as it is at first."
        raise AwsError("InvalidBucketAclWithBlockPublicAccessError", message)
    return _as_motos(grants)


@hooks.before("s3", "PutBucketOwnershipControls")
def _check_ownership(call: Call) -> None:
    rules = [each["ObjectOwnership"] for each in call.params["OwnershipControls"]["Rules"]]
    if len(rules) != 1 or rules[0] not in OWNERSHIPS:
        raise malformed(f"It takes one rule: {_ENFORCED}, BucketOwnerPreferred or ObjectWriter.")
    if rules == [_ENFORCED] and not call.account.is_being_built:
        _require_only_the_owner(grants_in(bucket_in(call).acl))


@hooks.before("s3", "PutBucketAcl", "PutObjectAcl", "PutObject", "CopyObject", "CreateMultipartUpload")
def _check_acl(call: Call) -> None:
    is_upload = not call.operation.name.endswith("Acl")
    if (grants := asked_for(call.params)) is None:
        if is_upload:
            return
        raise AwsError("MissingSecurityHeader", "The request has no ACL.", MissingHeaderName="x-amz-acl")
    bucket = bucket_in(call)
    if _is_public(grants) and blocks(bucket, "block_public_acls"):
        raise blocked("access control lists (ACLs)", "BlockPublicAcls")
    is_harmless = grants == _PRIVATE and (is_upload or call.account.is_being_built)
    if bucket.ownership_rule == _ENFORCED and not is_harmless:
        raise AwsError("AccessControlListNotSupported", "The bucket does not allow ACLs")


def of_an_upload(params: Json) -> FakeAcl | None:
    return _as_motos(grants) if (grants := asked_for(params)) else None


def _holder(call: Call) -> Any:
    """The bucket, or the version of an object, whose ACL the call is about."""
    bucket, key, id = bucket_in(call), call.params.get("Key"), call.params.get("VersionId")
    if key is None:
        return bucket
    found = notifications.version_of(bucket, key, id)
    method = call.operation.model.http["method"]
    if isinstance(found, FakeKey):
        return found
    if found is not None and (id or method == "PUT"):
        message = "A delete marker has no ACL."
        raise AwsError("MethodNotAllowed", message, 405, Method=method, ResourceType="DeleteMarker")
    if id:
        raise no_such_version(key, id)
    raise no_such_key(key)


@hooks.instead("s3", "PutBucketAcl", "PutObjectAcl")
def _put(call: Call) -> None:
    holder, grants = _holder(call), asked_for(call.params) or []
    if grants != grants_in(holder.acl):
        holder.acl = _as_motos(grants)
        if "Key" in call.params:
            notifications.announce(bucket_in(call), "ObjectAcl:Put", holder, call)


@hooks.instead("s3", "GetBucketAcl", "GetObjectAcl")
def _get(call: Call) -> Json:
    """It shows the grants that are in effect, which may be fewer than those that are kept."""
    bucket, grants = bucket_in(call), grants_in(_holder(call).acl)
    ignored = _PUBLIC if blocks(bucket, "ignore_public_acls") else ()
    shown = [
        {
            "Grantee": {"Type": "Group", "URI": who}
            if who.startswith(_GROUPS)
            else {"ID": who, "Type": "CanonicalUser"},
            "Permission": permission,
        }
        for who, permission in (_PRIVATE if bucket.ownership_rule == _ENFORCED else grants)
        if who not in ignored
    ]
    return {"Owner": {"ID": OWNER}, "Grants": shown}
