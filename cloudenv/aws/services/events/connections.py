"""Connections and API destinations. They are kept, and never called."""

import json
from typing import Any

from moto.core.utils import camelcase_to_underscores
from moto.secretsmanager.models import SecretsManagerBackend

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.services.events.buses import NOT_FOUND, backend_of
from cloudenv.aws.services.events.listings import paged
from cloudenv.models import Json

hooks = Hooks()

_PARAMETERS_OF = {
    "API_KEY": "ApiKeyAuthParameters",
    "BASIC": "BasicAuthParameters",
    "OAUTH_CLIENT_CREDENTIALS": "OAuthParameters",
}
_SECONDS_FOR_A_TOKEN = 5


def _connection(call: Call) -> Json:
    name = call.params["Name"]
    if (found := backend_of(call).connections.get(name)) is None:
        raise AwsError(NOT_FOUND, f"Connection '{name}' does not exist.")
    connection: Json = found
    return connection


def _secrets(call: Call) -> Any:
    return call.backend(SecretsManagerBackend)


def _shown(shape: Any, value: Any) -> Any:
    """A response has no place for a password or a key, and leaves out a value that is marked as secret."""
    if isinstance(value, list):
        return [_shown(shape.member, each) for each in value]
    if not isinstance(value, dict):
        return value
    names = (
        name
        for name in value
        if name in shape.members and not (name == "Value" and value.get("IsValueSecret"))
    )
    return {name: _shown(shape.members[name], value[name]) for name in names}


def _with_state(call: Call, connection: Json) -> Json:
    """An endpoint that would have to give a token is never asked, and is taken to have given one."""
    age = call.account.now - connection["LastModifiedTime"].timestamp()
    waits = "OAuthParameters" in connection["AuthParameters"] and age < _SECONDS_FOR_A_TOKEN
    return connection | {"ConnectionState": "AUTHORIZING" if waits else "AUTHORIZED"}


def _set(call: Call, connection: Json) -> str:
    """Returns the text of its secret."""
    now, earlier = as_date(call.account.now), connection.get("AuthParameters", {})
    connection |= call.params | {"LastModifiedTime": now, "LastAuthorizedTime": now}
    kind, given = _PARAMETERS_OF[connection["AuthorizationType"]], earlier | connection["AuthParameters"]
    if kind not in given:
        raise invalid(f"Parameter AuthParameters is not valid. Reason: it lacks {kind}.")
    others = {name: value for name, value in given.items() if name not in _PARAMETERS_OF.values()}
    own = earlier.get(kind, {}) | given[kind]
    connection["AuthParameters"] = {kind: own, **others}
    secret = {**own.get("ClientParameters", {}), **own, **others}
    secret.pop("ClientParameters", None)
    return json.dumps(_in_snake_case(secret))


def _in_snake_case(value: Any) -> Any:
    if isinstance(value, dict):
        return {camelcase_to_underscores(name): _in_snake_case(each) for name, each in value.items()}
    return list(map(_in_snake_case, value)) if isinstance(value, list) else value


@hooks.before("events", "CreateConnection", "CreateApiDestination")
def _require_a_new_name(call: Call) -> None:
    backend, name = backend_of(call), call.params["Name"]
    if name in (backend.connections if call.operation.name == "CreateConnection" else backend.destinations):
        raise AwsError("ResourceAlreadyExistsException", f"'{name}' already exists.")


@hooks.after("events", "ListApiDestinations")
def _show_rates(call: Call, result: Json) -> None:
    for shown in result["ApiDestinations"]:
        found = backend_of(call).destinations[shown["Name"]]
        shown["InvocationRateLimitPerSecond"] = found.invocation_rate_limit_per_second


@hooks.instead("events", "CreateConnection")
def _create(call: Call) -> Json:
    id, secret_id = (f"connection/{call.params['Name']}/{call.account.new_id()}" for _ in range(2))
    connection: Json = {"ConnectionArn": arn("events", id, call.region)}
    text = _set(call, connection)
    secret = _secrets(call).create_managed_secret("events", f"events!{secret_id}", secret_string=text)
    connection |= {"SecretArn": secret.arn, "CreationTime": connection["LastModifiedTime"]}
    backend_of(call).connections[call.params["Name"]] = connection
    return _describe(call)


@hooks.instead("events", "UpdateConnection")
def _update(call: Call) -> Json:
    connection = _connection(call)
    _secrets(call).put_secret_value(
        connection["SecretArn"], _set(call, connection), None, call.account.new_id(), ["AWSCURRENT"]
    )
    return _describe(call)


@hooks.instead("events", "DescribeConnection")
def _describe(call: Call) -> Json:
    return dict(_shown(call.operation.model.output_shape, _with_state(call, _connection(call))))


@hooks.instead("events", "DeleteConnection")
def _delete(call: Call) -> Json:
    shown = _describe(call) | {"ConnectionState": "DELETING"}
    secret = backend_of(call).connections.pop(call.params["Name"])["SecretArn"]
    _secrets(call).delete_secret(secret, recovery_window_in_days=None, force_delete_without_recovery=True)
    return shown


@hooks.instead("events", "ListConnections")
def _list(call: Call) -> Json:
    shape = call.operation.model.output_shape.members["Connections"]
    connections = [_with_state(call, each) for each in backend_of(call).connections.values()]
    return paged(call.params, "Connections", _shown(shape, connections))
