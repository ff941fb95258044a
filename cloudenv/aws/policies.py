"""What AWS checks of a policy before it stores one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.iam import Policy, PolicyError
from cloudenv.iam.public import is_public as is_public
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory

_PRINCIPAL = re.compile(r"\*|\d{12}|arn:aws[\w-]*:(iam|sts)::(\d{12}|cloudfront):[^*]+")


def readable(text: str, error_code: str) -> Policy:
    """Refuses a policy that could not be evaluated, rather than store one that has no effect."""
    try:
        return Policy.parse(text)
    except PolicyError as error:
        raise AwsError(error_code, str(error)) from None


def size(text: str) -> int:
    """AWS's quotas do not count white space."""
    return len("".join(text.split()))


def for_resource(call: Call, text: str, error_code: str, most: int | None = None) -> Policy:
    """A resource's own policy, of at most `most` characters, in which each statement says whom it is for."""
    policy = readable(text, error_code)
    if most and size(text) > most:
        raise AwsError(error_code, f"The policy exceeds the maximum allowed size of {most} bytes.")
    for statement in policy.statements:
        principals = (*statement.principals, *statement.not_principals)
        if not principals:
            raise AwsError(error_code, f"Missing required field Principal in {statement.describe()}.")
        for kind, value in principals:
            if not could_be_a_principal(call.account.inventory, kind, value):
                raise AwsError(error_code, f'Invalid principal in policy: "{kind}":"{value[:200]}"')
    return policy


def could_be_a_principal(inventory: Inventory, kind: str, value: str) -> bool:
    if kind == "Service":
        return re.fullmatch(r"[a-z0-9.-]+\.(com|cn|internal)", value) is not None
    if kind == "AWS" and value.startswith(f"arn:aws:iam::{ACCOUNT_ID}:") and not value.endswith(":root"):
        found = inventory.at(value)
        return found is not None and found.kind in ("iam", "iam-user")
    return kind != "AWS" or _PRINCIPAL.fullmatch(value) is not None


@contextmanager
def labelled(document: Json) -> Iterator[None]:
    """moto's AddPermission and RemovePermission need a list of statements that all have a Sid."""
    if isinstance(document["Statement"], dict):
        document["Statement"] = [document["Statement"]]
    unlabelled = [each for each in document["Statement"] if "Sid" not in each]
    for each in unlabelled:
        each["Sid"] = None
    yield
    for each in unlabelled:
        del each["Sid"]
