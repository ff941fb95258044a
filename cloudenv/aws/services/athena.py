"""Athena stores its queries. Each fails, unless it only makes or drops a database."""

import re
from functools import partial
from typing import Any

from moto.athena.models import AthenaBackend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.models import Json

hooks = Hooks()

_invalid = partial(AwsError, "InvalidRequestException")
_IS_RUN = re.compile(r"(?i)\s*(CREATE|DROP)\s+(DATABASE|SCHEMA)\s")
_NOT_RUN = "NOT_SUPPORTED: cloudenv does not run queries."
# In Athena's catalog of errors, the user's query that is not supported.
_ERROR = {"ErrorCategory": 2, "ErrorType": 1200, "Retryable": False, "ErrorMessage": _NOT_RUN}


@hooks.after("athena", "GetQueryExecution")
def _fail(call: Call, result: Json) -> None:
    execution = result["QueryExecution"]
    if not _IS_RUN.match(execution["Query"]):
        execution["Status"].update(State="FAILED", StateChangeReason=_NOT_RUN, AthenaError=dict(_ERROR))


@hooks.before("athena", "GetQueryResults")
def _require_results(call: Call) -> None:
    backend: Any = call.backend(AthenaBackend)
    if not _IS_RUN.match(backend.get_query_execution(call.params["QueryExecutionId"]).query):
        raise _invalid(f"The query's final state is FAILED. {_NOT_RUN}")


@hooks.before("athena", "GetPreparedStatement")
def _require_statement(call: Call) -> None:
    backend: Any = call.backend(AthenaBackend)
    if not backend.get_prepared_statement(name := call.params["StatementName"], call.params["WorkGroup"]):
        raise AwsError("ResourceNotFoundException", f"The work group has no prepared statement {name}.")


@hooks.before("athena", "GetWorkGroup")
def _work_group(call: Call) -> Any:
    groups = call.backend(AthenaBackend).work_groups
    if (name := call.params["WorkGroup"]) not in groups:
        raise _invalid(f"WorkGroup {name} is not found.")
    return groups[name]


@hooks.instead("athena", "UpdateWorkGroup")
def _update_work_group(call: Call) -> None:
    group = _work_group(call)
    group.description = call.params.get("Description", group.description)
    group.state = call.params.get("State", group.state)
    group.configuration = _updated(group.configuration, call.params.get("ConfigurationUpdates", {}))


def _updated(settings: Json, updates: Json) -> Json:
    """`RemoveX` removes the setting X, and `XUpdates` changes some of it."""
    new = dict(settings)
    for name, value in updates.items():
        if name.endswith("Updates"):
            new[name.removesuffix("Updates")] = _updated(new.get(name.removesuffix("Updates"), {}), value)
        elif not name.startswith("Remove"):
            new[name] = value
    return {name: value for name, value in new.items() if not updates.get(f"Remove{name}")}


@hooks.before("athena", "StartQueryExecution")
def _refuse_a_disabled_work_group(call: Call) -> None:
    name = call.params.get("WorkGroup", "primary")
    group = call.backend(AthenaBackend).work_groups.get(name)
    if group and group.state == "DISABLED":
        raise _invalid(f"WorkGroup {name} is disabled.")


@hooks.instead("athena", "DeleteNamedQuery")
def _delete_named_query(call: Call) -> None:
    queries = call.backend(AthenaBackend).named_queries
    if not queries.pop(id := call.params["NamedQueryId"], None):
        raise _invalid(f"NamedQuery {id} does not exist")
