"""moto's records of the users, groups and roles that a call names."""

from collections import Counter
from typing import Any

from moto.iam.models import IAMBackend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, validation_error
from cloudenv.resources.security import Role, User


def backend_of(call: Call) -> Any:
    return call.account.backend(IAMBackend, "aws")


def no_such_entity(message: str) -> AwsError:
    return AwsError("NoSuchEntity", message, 404)


def find_holder(call: Call, kind: str) -> Any:
    """`kind` is User, Group or Role."""
    holders = getattr(backend_of(call), f"{kind.lower()}s").values()
    return next((each for each in holders if each.name == call.params[f"{kind}Name"]), None)


def user_name(call: Call) -> str:
    """By default the caller's own."""
    if name := call.params.get("UserName") or (call.caller.kind == "user" and call.caller.name):
        return str(name)
    raise validation_error("Must specify userName when calling with non-User credentials")


def user_of(call: Call) -> Any:
    if user := backend_of(call).users.get(name := user_name(call)):
        return user
    raise no_such_entity(f"The user with name {name} cannot be found.")


def boundaries(call: Call) -> Counter[str | None]:
    """How many roles and users each policy is the boundary of."""
    inventory = call.account.inventory
    holders: tuple[Role | User, ...] = (*inventory.of_kind("iam"), *inventory.of_kind("iam-user"))
    return Counter(each.config["boundary"] for each in holders)
