"""The policies of functions and layers. A version's or an alias's is the statements whose Resource it is."""

import json
from typing import Any

from moto.awslambda.policy import Policy

from cloudenv.aws import policies
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.awslambda import revisions
from cloudenv.aws.services.awslambda.layers import required_layer
from cloudenv.aws.services.awslambda.names import (
    qualified_function,
    qualifier_of,
    stored_aliases,
    stored_function,
    stored_version,
)
from cloudenv.aws.services.awslambda.refusals import INVALID, conflict, invalid, not_found
from cloudenv.models import Json
from cloudenv.resources.serverless import LATEST, Function, qualifier_in

hooks = Hooks()
patches = Patches()

_PRINCIPAL = r"\*|\d{12}|[a-z0-9.-]+\.amazonaws\.com|arn:[\w-]+:(iam|sts)::\d{12}:.+"
_MOST_POLICY_CHARACTERS = 20_480
_CONDITIONS = {
    "FunctionUrlAuthType": ("StringEquals", "lambda"),
    "InvokedViaFunctionUrl": ("Bool", "lambda"),
    "EventSourceToken": ("StringEquals", "lambda"),
    "PrincipalOrgID": ("StringEquals", "aws"),
}


@hooks.instead("lambda", "AddPermission")
def _add_permission(call: Call) -> Json:
    require_pattern("Action", call.params["Action"], r"\*|lambda:(\*|[a-zA-Z]+)", "ValidationException")
    require_pattern("Principal", call.params["Principal"], _PRINCIPAL, INVALID)
    require_pattern("SourceArn", call.params.get("SourceArn"), r"arn:([^:]*:){4}.*", "ValidationException")
    require_pattern("SourceAccount", call.params.get("SourceAccount"), r"\d{12}", "ValidationException")
    function = qualified_function(call)
    if qualifier_in(function.arn) == LATEST:
        raise invalid("We currently do not support adding policies for $LATEST.")
    _require_new(call, _statements(call, function))
    _require_revision(call, function)
    result = ask_moto(call._replace(params=without(call.params, "RevisionId")))
    _revise(call, function, stored_function(call, function).policy.revision)
    return result


def _statements(call: Call, function: Function) -> list[Json]:
    statements = stored_function(call, function).policy.statements
    return [each for each in statements if each["Resource"] == function.arn.removesuffix(f":{LATEST}")]


def _require_new(call: Call, statements: list[Json]) -> None:
    if any(each["Sid"] == call.params["StatementId"] for each in statements):
        raise conflict(f"The statement id ({call.params['StatementId']}) provided already exists.")


def _named(call: Call, statements: list[Json]) -> Json:
    for each in statements:
        if each["Sid"] == call.params["StatementId"]:
            return each
    raise not_found(f"Statement {call.params['StatementId']} is not found in resource policy.")


def _holder(call: Call, function: Function) -> Any:
    return stored_aliases(call, function).get(qualifier_of(function)) or stored_version(call, function)


def _policy_revisions(call: Call, function: Function) -> dict[str, str]:
    return dict(getattr(stored_function(call, function), "policy_revisions", {}))


def _require_revision(call: Call, function: Function) -> None:
    """A policy shares its holder's revision until that changes in some other way. Either will do."""
    own = _policy_revisions(call, function).get(qualifier_of(function))
    revisions.require_revision(call, own, _holder(call, function).revision_id)


def _revise(call: Call, function: Function, revision: str) -> None:
    _holder(call, function).revision_id = revision
    revised = _policy_revisions(call, function) | {qualifier_of(function): revision}
    stored_function(call, function).policy_revisions = revised


@hooks.instead("lambda", "GetPolicy")
def _get_policy(call: Call) -> Json:
    function = qualified_function(call)
    if not (statements := _statements(call, function)):
        raise not_found()
    policy = {"Version": "2012-10-17", "Id": "default", "Statement": statements}
    return {
        "Policy": json.dumps(policy),
        "RevisionId": _policy_revisions(call, function)[qualifier_of(function)],
    }


@hooks.instead("lambda", "RemovePermission")
def _remove_permission(call: Call) -> None:
    function = qualified_function(call)
    statement = _named(call, _statements(call, function))
    _require_revision(call, function)
    stored_function(call, function).policy.statements.remove(statement)
    _revise(call, function, revisions.following(_holder(call, function).revision_id))


@hooks.before("lambda", "AddLayerVersionPermission")
def _check_layer_permission(call: Call) -> None:
    layer = required_layer(call)
    _require_new(call, layer.policy.statements)
    revisions.require_revision(call, layer.policy.revision)
    call.params["LayerName"] = layer.name
    if "OrganizationId" in call.params and call.params["Principal"] != "*":
        raise invalid("With an OrganizationId, the Principal must be *.")


@hooks.instead("lambda", "RemoveLayerVersionPermission")
def _remove_layer_permission(call: Call) -> None:
    policy = required_layer(call).policy
    revisions.require_revision(call, policy.revision)
    policy.statements.remove(_named(call, policy.statements))
    policy.revision = revisions.following(policy.revision)


@hooks.instead("lambda", "GetLayerVersionPolicy")
def _get_layer_policy(call: Call) -> Json:
    if not (policy := required_layer(call).policy).statements:
        raise not_found("No policy is associated with the given resource.")
    return dict(json.loads(policy.wire_format()))


@patches.override(Policy, "add_statement")
def _as_a_statement(original: Any, self: Any, raw: str, qualifier: str | None = None) -> Any:
    """moto drops some conditions, and stores principals and extra fields in forms that are no policy."""
    request = json.loads(raw)
    if "OrganizationId" in request:  # as a layer's permission calls it
        request["PrincipalOrgID"] = request["OrganizationId"]
    statement, revision = original(self, raw, qualifier)
    principal = statement.get("Principal")
    if isinstance(principal, str) and principal != "*":
        statement["Principal"] = {
            "AWS": f"arn:aws:iam::{principal}:root" if principal.isdigit() else principal
        }
    for field, (operator, prefix) in _CONDITIONS.items():
        if field in request:
            statement.pop(field, None)
            keys = statement.setdefault("Condition", {}).setdefault(operator, {})
            keys[f"{prefix}:{field}"] = request[field]
    statement.pop("OrganizationId", None)
    if policies.size(json.dumps(self.statements)) > _MOST_POLICY_CHARACTERS:
        message = f"The final policy size is bigger than the limit ({_MOST_POLICY_CHARACTERS})."
        raise AwsError("PolicyLengthExceededException", message)
    return statement, revision
