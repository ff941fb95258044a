"""Functions. No uploaded code ever runs: cloudenv.simulation answers Invoke from what the task declares."""

from collections.abc import Iterator, Mapping
from typing import Any

from moto.awslambda.models import LambdaBackend, LambdaFunction, lambda_backends
from moto.awslambda.responses import LambdaResponse
from moto.iam.models import IAMBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.fields import without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn, regional
from cloudenv.aws.services.awslambda.aliases import weights_of
from cloudenv.aws.services.awslambda.asynchronous import invoke_configs
from cloudenv.aws.services.awslambda.descriptions import extras_of
from cloudenv.aws.services.awslambda.names import function_named, qualified_function, shorten_name
from cloudenv.aws.services.awslambda.refusals import check_parameters
from cloudenv.aws.services.awslambda.urls import urls_of
from cloudenv.aws.services.awslambda.versions import version_to_run
from cloudenv.aws.settings import compact
from cloudenv.models import Json
from cloudenv.resources.serverless import (
    LATEST,
    Function,
    FunctionConfig,
    MappingConfig,
    QualifiedConfig,
    qualifier_in,
)

hooks = Hooks()
patches = Patches()

__all__ = ["function_named", "qualified_function", "version_to_run"]

_DEFAULT_RETRIES = 2


@hooks.before_every("lambda")
def _check_any_call(call: Call) -> None:
    """A package's own hooks go ahead of its modules', which count on this."""
    check_parameters(call)
    if "FunctionName" in call.params:
        shorten_name(call)


_FUNCTIONS = BackendEntries(hooks, LambdaBackend, "_lambdas._functions", "lambda")
_FUNCTIONS.changed_by(
    "lambda",
    "CreateFunction DeleteFunction UpdateFunctionConfiguration UpdateFunctionCode TagResource "
    "UntagResource AddPermission RemovePermission PutFunctionConcurrency DeleteFunctionConcurrency "
    "PublishVersion CreateAlias UpdateAlias DeleteAlias PutFunctionEventInvokeConfig",
    field("FunctionName", "Resource"),
    consults=IAMBackend,
)


def _in_full(function: Any) -> Json:
    """The settings that it runs with. Giving it no subnets takes it out of its VPC."""
    given = function._vpc_config or {}
    vpc = {name: list(given.get(name, ())) for name in ("SubnetIds", "SecurityGroupIds")}
    log_group = extras_of(function).get("LoggingConfig", {}).get("LogGroup")
    found = {
        "key": function.kms_key_arn,
        "vpc": vpc["SubnetIds"] and vpc,
        "logging": log_group != function.logs_group_name and log_group,
    }
    return without_empty(found)


@_FUNCTIONS.reads
def _read(account: Account, backend: Any, functions: Any) -> Iterator[Function]:
    region = backend.region_name
    for name, stored in functions.items():
        function = stored["latest"]
        own_arn = arn("lambda", f"function:{name}", region)
        versions = [version.version for version in stored["versions"]]
        aliases = backend._lambdas._aliases.get(own_arn, {})
        qualified = [f"{own_arn}:{each}" for each in (LATEST, *versions, *aliases)]
        statements, urls = function.policy.statements, urls_of(function)
        shared = compact(
            url=LATEST in urls and urls[LATEST].config,
            versions=len(versions),
            aliases={key: each.function_version for key, each in aliases.items()},
        )
        latest = _qualified(function, invoke_configs(function).get(LATEST, {}), shared)
        config: FunctionConfig = {
            **latest,
            "concurrency": function.reserved_concurrency,
            "policy": {"Version": "2012-10-17", "Statement": statements} if statements else None,
            "mappings": [
                _mapping(mapping)
                for mapping in backend._event_source_mappings.values()
                if mapping.function_arn in (own_arn, *qualified)
            ],
            "versions": _published(stored, aliases, latest, shared) if versions or aliases else {},
            "urls": {qualifier: url.config["AuthType"] for qualifier, url in urls.items()},
            "tags": function.tags,
        }
        yield regional("lambda", name, own_arn, region, config, aliases=tuple(qualified))


def _qualified(function: Any, asynchronous: Json, shared: Json) -> QualifiedConfig:
    """`shared` has the settings that are the whole function's."""
    destinations = asynchronous.get("DestinationConfig", {})
    settings = compact(
        description=function.description,
        layers=function.layers,
        traced=function.tracing_config.get("Mode") == "Active",
        storage=function.ephemeral_storage,
        event_age=asynchronous.get("MaximumEventAgeInSeconds"),
        on_success=destinations.get("OnSuccess"),
    )
    return {
        "role": function.role,
        "handler": function.handler,
        "runtime": function.run_time,
        "code_sha256": function.code_sha_256,
        "timeout": function.timeout,
        "memory": function.memory_size,
        "environment": function.environment_vars,
        "dead_letter": (extras_of(function).get("DeadLetterConfig") or {}).get("TargetArn"),
        "retry_attempts": asynchronous.get("MaximumRetryAttempts", _DEFAULT_RETRIES),
        "on_failure": destinations.get("OnFailure", {}).get("Destination"),
        "settings": settings | shared | _in_full(function),
    }


def _published(stored: Json, aliases: Json, latest: QualifiedConfig, shared: Json) -> dict[str, Json]:
    asynchronous = invoke_configs(stored["latest"])
    versions = {str(each.version): each for each in stored["versions"]}

    def config(version: str, qualifier: str) -> Json:
        record = versions.get(version, stored["latest"])
        return {"version": version, **_qualified(record, asynchronous.get(qualifier, {}), shared)}

    found = {version: _differing(config(version, version), latest) for version in versions}
    for name, alias in aliases.items():
        usual = config(alias.function_version, name)
        found[name] = _differing(usual, latest)
        for version, weight in weights_of(alias).items():
            found[name]["weighted"] = {"share": weight, "config": _differing(config(version, name), usual)}
    return found


def _differing(config: Json, other: Mapping[str, Any]) -> Json:
    return {name: value for name, value in config.items() if name not in other or value != other[name]}


def _mapping(mapping: Any) -> MappingConfig:
    return {
        "uuid": mapping.uuid,
        "qualifier": qualifier_in(mapping.function_arn),
        "source": mapping.event_source_arn,
        "enabled": bool(mapping.enabled),
        "batch_size": mapping.batch_size,
        "starting_position": mapping.starting_position,
        "max_retries": mapping.max_retry_attempts,
        "filters": [each.get("Pattern") for each in (mapping.filter_criteria or {}).get("Filters", [])],
        "on_failure": (mapping.destination_config or {}).get("OnFailure", {}).get("Destination"),
        "settings": compact(
            window=mapping.max_batch_window,
            most_at_once=(mapping.scaling_config or {}).get("MaximumConcurrency"),
            parallelism=mapping.parallelization_factor,
            record_age=mapping.max_record_age,
            bisects=mapping.bisect_on_error,
            reports_failures=bool(mapping.function_response_types),
        ),
    }


@patches.override(LambdaResponse, "backend")
def _whatever_the_hosts_moto_config(_: Any, self: Any) -> Any:
    """moto picks another backend when the host's own `mock_aws` has Docker switched off."""
    return lambda_backends[self.current_account][self.region]


patches.silence(
    LambdaFunction,
    "invoke",
    "_invoke_lambda",
    reason="We own invocation: moto would run the uploaded code in Docker.",
)
