"""Athena stores its queries, and runs none."""

from typing import Any

from moto.athena.models import AthenaBackend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks

hooks = Hooks()


@hooks.before("athena", "GetPreparedStatement")
def _require_statement(call: Call) -> None:
    backend: Any = call.account.backend(AthenaBackend, call.region)
    if not backend.get_prepared_statement(name := call.params["StatementName"], call.params["WorkGroup"]):
        raise AwsError("ResourceNotFoundException", f"The work group has no prepared statement {name}.")
