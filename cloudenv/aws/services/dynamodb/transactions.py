"""What a transaction must look like, and that one sent twice is carried out once."""

import json
from hashlib import sha256

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.dynamodb.tables import NOT_FOUND, backend_of, find_table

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


def is_a_repeat(call: Call) -> bool:
    """A transaction that fails is undone, and so its token is forgotten."""
    if (token := call.params.get("ClientRequestToken")) is None:
        return False
    seen, now = vars(backend_of(call)).setdefault("tokens", {}), call.account.now
    while seen and seen[oldest := next(iter(seen))][0] <= now - _SECONDS_REMEMBERED:
        del seen[oldest]
    content = sha256(
        json.dumps(call.params["TransactItems"], sort_keys=True, default=repr).encode()
    ).hexdigest()
    if token not in seen:
        seen[token] = now, content
        return False
    if seen[token][1] != content:
        raise AwsError("IdempotentParameterMismatchException", "That token was used for another request.")
    return True
