"""A user's passwords for CodeCommit and Keyspaces. Neither is emulated, so they open nothing here."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.iam.stored import backend_of, no_such_entity, user_of
from cloudenv.models import Json

hooks = Hooks()

_SERVICES = ("cassandra.amazonaws.com", "codecommit.amazonaws.com")
_MOST_FOR_A_SERVICE = 2
_ID = "ServiceSpecificCredentialId"


def credentials_of(user: Any) -> dict[str, Json]:
    """By id. Takes moto's record."""
    return dict(getattr(user, "service_credentials", {}))


def _service(call: Call) -> str | None:
    service: str | None = call.params.get("ServiceName")
    if service not in (None, *_SERVICES):
        raise no_such_entity(f"{service} has no service-specific credentials.")
    return service


def _with_a_password(call: Call, user: Any, credential: Json) -> Json:
    shown = {"UserName": user.name, "ServicePassword": call.account.new_id().replace("-", "")}
    return {"ServiceSpecificCredential": credential | shown}


@hooks.instead("iam", "CreateServiceSpecificCredential")
def _create(call: Call) -> Json:
    user, service = user_of(call), _service(call)
    taken = [
        each["ServiceUserName"] for each in credentials_of(user).values() if each["ServiceName"] == service
    ]
    if len(taken) >= _MOST_FOR_A_SERVICE:
        raise AwsError("LimitExceeded", f"A user has at most {_MOST_FOR_A_SERVICE} for a service.", 409)
    names = (f"{user.name}{mark}-at-{ACCOUNT_ID}" for mark in ("", "+1"))
    id = "ACCA" + call.account.new_id().replace("-", "")[-17:].upper()
    credential = {
        _ID: id,
        "ServiceName": service,
        "ServiceUserName": next(name for name in names if name not in taken),
        "Status": "Active",
        "CreateDate": as_date(call.account.now),
    }
    user.service_credentials = credentials_of(user) | {id: credential}
    return _with_a_password(call, user, credential)


@hooks.instead("iam", "ListServiceSpecificCredentials")
def _list(call: Call) -> Json:
    everyone = backend_of(call).users.values()
    users, service = everyone if call.params.get("AllUsers") else [user_of(call)], _service(call)
    found = [each | {"UserName": user.name} for user in users for each in credentials_of(user).values()]
    return {"ServiceSpecificCredentials": [each for each in found if service in (None, each["ServiceName"])]}


@hooks.instead("iam", *(f"{verb}ServiceSpecificCredential" for verb in ("Update", "Reset", "Delete")))
def _change(call: Call) -> Json:
    user, id = user_of(call), call.params[_ID]
    if id not in (credentials := credentials_of(user)):
        raise no_such_entity(f"No such credential {id} exists")
    if call.operation.name.startswith("Reset"):
        return _with_a_password(call, user, credentials[id])
    if "Status" in call.params:
        credentials[id] = credentials[id] | {"Status": call.params["Status"]}
    else:
        del credentials[id]
    user.service_credentials = credentials
    return {}
