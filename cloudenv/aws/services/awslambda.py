"""Functions. No uploaded code ever runs: cloudenv.graph answers Invoke from what the task declares."""

import json
from collections.abc import Iterator
from typing import Any

from moto.awslambda.models import LambdaBackend, LambdaFunction
from moto.awslambda.policy import Policy
from moto.dynamodb.models import DynamoDBBackend
from moto.kinesis.models import KinesisBackend
from moto.sqs.models import SQSBackend

from cloudenv.aws import access
from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import override, silence
from cloudenv.aws.errors import AwsError
from cloudenv.aws.inventory import Inventory, Resource
from cloudenv.aws.names import ACCOUNT_ID, arn, node_id
from cloudenv.aws.rules import Call, after, before
from cloudenv.aws.services import reads
from cloudenv.iam import Principal
from cloudenv.models import Json

_DEFAULT_RETRIES = 2


@reads(LambdaBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for name, stored in backend._lambdas._functions.items():
        if (function := stored["latest"]) is None:
            continue
        own_arn = arn("lambda", f"function:{name}", region)
        versions = [version.version for version in stored["versions"]]
        qualified = [
            f"{own_arn}:{each}"
            for each in ("$LATEST", *versions, *backend._lambdas._aliases.get(own_arn, ()))
        ]
        asynchronous = function.event_invoke_config[0].config if function.event_invoke_config else {}
        statements = function.policy.statements
        config = {
            "role": function.role,
            "handler": function.handler,
            "runtime": function.run_time,
            "code_sha256": function.code_sha_256,
            "timeout": function.timeout,
            "memory": function.memory_size,
            "environment": function.environment_vars,
            "concurrency": function.reserved_concurrency,
            "retry_attempts": asynchronous.get("MaximumRetryAttempts", _DEFAULT_RETRIES),
            "on_failure": asynchronous.get("DestinationConfig", {}).get("OnFailure", {}).get("Destination"),
            "dead_letter": getattr(function, "dead_letter_arn", None),
            "policy": {"Version": "2012-10-17", "Statement": statements} if statements else None,
            "mappings": [
                _mapping(mapping)
                for mapping in backend._event_source_mappings.values()
                if mapping.function_arn in (own_arn, *qualified)
            ],
            "tags": function.tags,
        }
        yield Resource(
            node_id("lambda", name, region), "lambda", name, own_arn, region, config, aliases=tuple(qualified)
        )


def _mapping(mapping: Any) -> Json:
    return {
        "uuid": mapping.uuid,
        "source": mapping.event_source_arn,
        "enabled": bool(mapping.enabled),
        "batch_size": mapping.batch_size,
        "starting_position": mapping.starting_position,
        "max_retries": mapping.max_retry_attempts,
        "filters": [each.get("Pattern") for each in (mapping.filter_criteria or {}).get("Filters", [])],
    }


def function_named(inventory: Inventory, name: str, region: str) -> Resource | None:
    """Takes a name, a partial ARN or a full one, with or without a version or alias."""
    if not name.startswith("arn:"):
        name = arn("lambda", "function:" + name.removeprefix(f"{ACCOUNT_ID}:function:"), region)
    found = inventory.at(name)
    return found if found and found.kind == "lambda" else None


@before("lambda", "CreateFunction", "UpdateFunctionConfiguration")
def _require_assumable_role(call: Call) -> None:
    role = call.params.get("Role")
    if role and role.startswith(f"arn:aws:iam::{ACCOUNT_ID}:"):
        function_arn = arn(
            "lambda", f"function:{call.params['FunctionName'].rpartition(':')[2]}", call.region
        )
        service = Principal.service("lambda.amazonaws.com", function_arn)
        if not access.decide(call.account.inventory, service, "sts:AssumeRole", role).allowed:
            message = "The role defined for the function cannot be assumed by Lambda."
            raise AwsError("InvalidParameterValueException", message)
    elif role is not None and call.operation.name != "CreateFunction":
        raise AwsError("InvalidParameterValueException", f"{role} is not a role of this account.")


@after("lambda", "CreateFunction", "UpdateFunctionConfiguration")
def _keep_dead_letter_queue(call: Call, result: Json) -> None:
    if "DeadLetterConfig" in call.params:
        function = call.account.backend(LambdaBackend, call.region).get_function(call.params["FunctionName"])
        function.dead_letter_arn = call.params["DeadLetterConfig"].get("TargetArn") or None
        result["DeadLetterConfig"] = call.params["DeadLetterConfig"]


@override(LambdaFunction, "get_configuration")
def _show_dead_letter_queue(original: Any, self: Any, *args: Any, **kwargs: Any) -> Any:
    configuration = original(self, *args, **kwargs)
    if getattr(self, "dead_letter_arn", None):
        configuration["DeadLetterConfig"] = {"TargetArn": self.dead_letter_arn}
    return configuration


@override(LambdaBackend, "put_function_event_invoke_config")
def _replace_invoke_config(original: Any, self: Any, function_name: str, config: Json) -> Any:
    """moto adds a second configuration and goes on showing the first."""
    self.get_function(function_name).event_invoke_config = []
    return original(self, function_name, config)


@override(LambdaBackend, "update_function_event_invoke_config")
def _merge_invoke_config(original: Any, self: Any, function_name: str, config: Json) -> Any:
    existing = self.get_function(function_name).event_invoke_config
    return original(self, function_name, {**(existing[0].config if existing else {}), **config})


@override(Policy, "add_statement")
def _add_permission(original: Any, self: Any, raw: str, qualifier: str | None = None) -> Any:
    """moto takes a repeated id, and stores principals and extra fields in forms that are no policy."""
    request = json.loads(raw)
    if any(each["Sid"] == request.get("StatementId") for each in self.statements):
        message = f"The statement id ({request['StatementId']}) provided already exists."
        raise AwsError("ResourceConflictException", message, 409)
    statement, revision = original(self, raw, qualifier)
    principal = statement.get("Principal")
    if isinstance(principal, str) and principal != "*":
        statement["Principal"] = {
            "AWS": f"arn:aws:iam::{principal}:root" if principal.isdigit() else principal
        }
    for field, operator in (("FunctionUrlAuthType", "StringEquals"), ("InvokedViaFunctionUrl", "Bool")):
        if field in statement:
            statement.setdefault("Condition", {}).setdefault(operator, {})[f"lambda:{field}"] = statement.pop(
                field
            )
    statement.pop("OrganizationId", None)
    return statement, revision


@after("lambda", "CreateEventSourceMapping")
def _unhook_from_source(call: Call, result: Json) -> None:
    """moto's sources invoke the mappings that they hold, whatever their state or the role's rights."""
    account, region = call.account, call.region
    for source in (
        *account.backend(SQSBackend, region).queues.values(),
        *account.backend(DynamoDBBackend, region).tables.values(),
        *account.backend(KinesisBackend, region).streams.values(),
    ):
        source.lambda_event_source_mappings.clear()
    account.mark_changed(LambdaBackend, region)  # now, because the poller starts before this call ends


silence(LambdaFunction, "invoke", "_invoke_lambda")
