"""Making a function, and changing its settings."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from moto.core.utils import iso_8601_datetime_with_nanoseconds

from cloudenv.aws import references
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import require_pattern, require_range
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.names import arn
from cloudenv.aws.services.awslambda import capacity, packages, revisions, vpcs
from cloudenv.aws.services.awslambda.descriptions import as_begun, configuration_of, extras_of
from cloudenv.aws.services.awslambda.destinations import require_reachable
from cloudenv.aws.services.awslambda.names import backend_of, to_change
from cloudenv.aws.services.awslambda.refusals import INVALID, invalid
from cloudenv.aws.services.awslambda.versions import publish
from cloudenv.models import Json

hooks = Hooks()

# The runtimes that AWS was recorded refusing, and older ones. An account whose clock is earlier may still use them.
_RETIRED = re.compile(
    r"nodejs((4\.3|6\.10|8\.10|1[024]\.x)(-edge)?)?|python(2\.7|3\.[67])|java8|dotnetcore.*|ruby2\.\d|go1\.x|provided"
)
_RETIRED_BY = datetime(2024, 3, 1, tzinfo=UTC).timestamp()
_TAKES_SNAPSHOTS = re.compile(r"java[1-9]\d.*|python3\.(1[2-9]|[2-9]\d)|dotnet(8|\d\d)")
_RESERVED_VARIABLES = re.compile(
    r"_HANDLER|_X_AMZN_TRACE_ID|LAMBDA_(TASK_ROOT|RUNTIME_DIR)"
    r"|AWS_((DEFAULT_)?REGION|EXECUTION_ENV|ACCESS_KEY(_ID)?|SECRET_ACCESS_KEY|SESSION_TOKEN)"
    r"|AWS_LAMBDA_(FUNCTION_(NAME|MEMORY_SIZE|VERSION)|LOG_(GROUP|STREAM)_NAME|RUNTIME_API|INITIALIZATION_TYPE)"
)
_MOST_ENVIRONMENT_BYTES = 4096
_LEVELS = {"ApplicationLogLevel": "INFO", "SystemLogLevel": "INFO"}


@hooks.instead("lambda", "CreateFunction")
def _create(call: Call) -> Json:
    params = call.params
    is_zip = params.get("PackageType", "Zip") == "Zip"
    if is_zip and not {"Runtime", "Handler"} <= params.keys():
        raise invalid("Runtime and Handler are mandatory for functions created with deployment packages.")
    _check(call, params["FunctionName"], params["Role"], is_zip)
    code = packages.checked(call, params["Code"], is_zip)
    ask_moto(call._replace(params=params | {"Code": code, "Publish": False}))
    latest = backend_of(call).get_function(params["FunctionName"])
    latest.revision_id = revisions.following(latest.policy.revision)
    _keep_what_moto_drops(call, latest)
    version = {"Version": str(publish(call, latest).version)} if _publishes(call) else {}
    return as_begun(configuration_of(latest) | version, is_new=True)


@hooks.instead("lambda", "UpdateFunctionConfiguration")
def _update(call: Call) -> Json:
    latest = to_change(call)
    _check(call, latest.function_name, call.params.get("Role", latest.role), latest.package_type == "Zip")
    ask_moto(call)
    _keep_what_moto_drops(call, latest)
    _note_the_change(latest)
    return as_begun(configuration_of(latest), is_new=False)


@hooks.instead("lambda", "UpdateFunctionCode")
def _update_code(call: Call) -> Json:
    latest = to_change(call)
    code = packages.checked(call, call.params, latest.package_type == "Zip")
    if call.params.get("DryRun"):
        return configuration_of(latest)
    ask_moto(call._replace(params=code | {"Publish": False}))
    latest.architectures = call.params.get("Architectures", latest.architectures)
    _note_the_change(latest)
    if _publishes(call):
        return as_begun(configuration_of(publish(call, latest)), is_new=True)
    return as_begun(configuration_of(latest), is_new=False)


def _publishes(call: Call) -> bool:
    return bool(
        call.params.get("Publish") or (call.params.get("PublishTo") and not call.account.is_being_built)
    )


def _note_the_change(latest: Any) -> None:
    latest.last_modified = iso_8601_datetime_with_nanoseconds()
    revisions.renew(latest)


def _check(call: Call, name: str, role: str, is_zip: bool) -> None:
    params = call.params
    # The model's own maximums are higher, since they cover functions on managed instances.
    require_range("MemorySize", params.get("MemorySize"), 128, 10_240, "ValidationException")
    storage = params.get("EphemeralStorage", {}).get("Size")
    require_range("EphemeralStorage", storage, 512, 10_240, "ValidationException")
    require_pattern("Runtime", params.get("Runtime"), packages.RUNTIME, INVALID)
    references.require_key(call, params.get("KMSKeyArn"), INVALID)
    for ids in ("SubnetIds", "SecurityGroupIds") if "VpcConfig" in params else ():
        params["VpcConfig"].setdefault(ids, [])
    if "Environment" in params:
        _check_variables(params["Environment"].setdefault("Variables", {}))
    if "Role" in params:
        require_pattern("Role", role, r"arn:[\w-]+:iam::\d{12}:role/.+", "ValidationException")
        service = references.service_for("lambda", arn("lambda", f"function:{name}", call.region))
        if not references.assumed(call.account, service, role):
            raise invalid("The role defined for the function cannot be assumed by Lambda.")
    require_reachable(call, role, params.get("DeadLetterConfig", {}).get("TargetArn"), "sqs sns")
    if not call.account.is_being_built:
        _check_todays_rules(call, is_zip)
        vpcs.check(call, role)


def _check_todays_rules(call: Call, is_zip: bool) -> None:
    """Not for a task's own functions, which may be older than these rules."""
    params = call.params
    require_range("Timeout", params.get("Timeout"), 1, 900, "ValidationException")
    if _RETIRED.fullmatch(params.get("Runtime", "")) and call.account.now >= _RETIRED_BY:
        raise invalid(f"The runtime {params['Runtime']} is no longer supported. Choose a newer one.")
    variables = params.get("Environment", {}).get("Variables", {})
    size = len(json.dumps(variables, separators=(",", ":"), ensure_ascii=False).encode(errors="replace"))
    if size > _MOST_ENVIRONMENT_BYTES:
        raise invalid(f"The environment variables exceed the 4KB limit: as JSON they take {size} bytes.")
    for name in ("ImageConfig",) if is_zip else ("Runtime", "Handler", "Layers"):
        if params.get(name):
            raise invalid(
                f"{name} is not for a function whose PackageType is {'Zip' if is_zip else 'Image'}."
            )
    logging = params.get("LoggingConfig", {})
    if logging.get("LogFormat") != "JSON" and logging.keys() & _LEVELS:
        raise invalid("A log level can only be set together with the LogFormat JSON.")
    if params.get("CodeSigningConfigArn"):
        raise AwsError("CodeSigningConfigNotFoundException", "There is no such code signing config.", 404)


def _check_variables(variables: dict[str, str]) -> None:
    for name in variables:
        require_pattern("an environment variable's name", name, r"[a-zA-Z_]\w*", "ValidationException")
        if _RESERVED_VARIABLES.fullmatch(name):
            raise invalid(f"The environment variables contain a reserved key: {name}")


def _keep_what_moto_drops(call: Call, latest: Any) -> None:
    params, extras = call.params, extras_of(latest) | capacity.setting_for(call, latest)
    latest.kms_key_arn = params.get("KMSKeyArn", latest.kms_key_arn) or None
    latest.tracing_config = params.get("TracingConfig") or latest.tracing_config
    latest.ephemeral_storage = params.get("EphemeralStorage", {}).get("Size", latest.ephemeral_storage)
    if "DeadLetterConfig" in params:
        extras["DeadLetterConfig"] = (
            params["DeadLetterConfig"] if any(params["DeadLetterConfig"].values()) else None
        )
    if "Environment" in params:
        extras["Environment"] = params["Environment"]
    if "ImageConfig" in params:
        extras["ImageConfigResponse"] = (
            {"ImageConfig": params["ImageConfig"]} if params["ImageConfig"] else None
        )
    if "LoggingConfig" in params:
        levels = _LEVELS if params["LoggingConfig"].get("LogFormat") == "JSON" else {}
        usual = {"LogFormat": "Text", "LogGroup": latest.logs_group_name}
        extras["LoggingConfig"] = usual | levels | params["LoggingConfig"]
    if "SnapStart" in params:
        extras["SnapStart"] = {"ApplyOn": "None", "OptimizationStatus": "Off"} | params["SnapStart"]
    if "VpcConfig" in params:
        extras["VpcConfig"] = vpcs.described(call)
    takes_snapshots = extras.get("SnapStart", {}).get("ApplyOn", "None") != "None"
    if takes_snapshots and not (
        _TAKES_SNAPSHOTS.fullmatch(latest.run_time or "") or call.account.is_being_built
    ):
        raise invalid(f"SnapStart is not available for {latest.run_time or 'an image'}.")
    latest.extras = extras
