"""What a transaction must look like, and that one sent twice is carried out once."""

import json
from collections.abc import Callable
from hashlib import sha256

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.dynamodb.tables import NOT_FOUND, backend_of, find_table
from cloudenv.models import Json

hooks = Hooks()

_SECONDS_REMEMBERED = 600


@hooks.before("dynamodb", "TransactWriteItems")
def _check(call: Call) -> None:
    for item in call.params["TransactItems"]:
        if len(item) != 1:
            raise invalid("TransactItems can only contain one of Check, Put, Update or Delete")
        [request] = item.values()
        if (table := find_table(call, request["TableName"])) is None:
            raise AwsError(NOT_FOUND, "Requested resource not found")
        request["TableName"] = table.name  # by which moto tells whether an item is named twice


def once_for_its_token(call: Call, write: Callable[[Call], Json]) -> Json:
    """A token is remembered only after a success, so that a transaction which failed can be tried again."""
    if (token := call.params.get("ClientRequestToken")) is None:
        return write(call)
    seen, now = vars(backend_of(call)).setdefault("tokens", {}), call.account.now
    while seen and seen[oldest := next(iter(seen))][0] <= now - _SECONDS_REMEMBERED:
        del seen[oldest]
    content = sha256(
        json.dumps(call.params["TransactItems"], sort_keys=True, default=repr).encode()
    ).hexdigest()
    if token not in seen:
        result = write(call)
        seen[token] = now, content
        return result
    if seen[token][1] != content:
        raise AwsError("IdempotentParameterMismatchException", "That token was used for another request.")
    return {}
