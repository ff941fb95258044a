"""Machines and their versions."""

from itertools import islice
from uuid import NAMESPACE_URL, uuid5

from moto.logs.models import LogsBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_pattern
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.fields import picked, without, without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import arn
from cloudenv.aws.references import require_key
from cloudenv.aws.services.stepfunctions import records, tags
from cloudenv.aws.services.stepfunctions.language.definitions import variables_read
from cloudenv.aws.services.stepfunctions.language.gaps import gaps_in
from cloudenv.aws.services.stepfunctions.language.validation import problems
from cloudenv.aws.services.stepfunctions.language.values import UNSUPPORTED
from cloudenv.aws.services.stepfunctions.records import StoredMachine, Version, required_machine
from cloudenv.models import Json

hooks = Hooks()

_DEFAULTS: dict[str, Json] = {
    "loggingConfiguration": {"level": "OFF", "includeExecutionData": False},
    "tracingConfiguration": {"enabled": False},
    "encryptionConfiguration": {"type": "AWS_OWNED_KEY"},
}
_MOST_VERSIONS = 1000


def log_group_of(account: Account, region: str, logging: Json) -> str | None:
    """The name of the one destination, if it exists."""
    group: str = logging["destinations"][0].get("cloudWatchLogsLogGroup", {}).get("logGroupArn", "")
    name = group.removesuffix(":*").partition(arn("logs", "log-group:", region))[2]
    return name if name in account.backend(LogsBackend, region).groups else None


def checked_encryption(call: Call) -> Json:
    given: Json = call.params.get("encryptionConfiguration", _DEFAULTS["encryptionConfiguration"])
    key, code = given.get("kmsKeyId"), "InvalidEncryptionConfiguration"
    if (given["type"] == "AWS_OWNED_KEY") == bool(key):
        raise AwsError(code, "Invalid Encryption Configuration: a kmsKeyId goes with a customer's key.")
    require_key(call, key, code)
    return {"kmsDataKeyReusePeriodSeconds": 300} | given if key else given


def _check_logging(call: Call, logging: Json) -> None:
    problem, count = None, len(logging.get("destinations", ()))
    if count > 1 or (logging["level"] != "OFF" and not count):
        problem = "there must be exactly one destination"
    elif count and logging["level"] != "OFF" and not log_group_of(call.account, call.region, logging):
        problem = "the log group does not exist"
    if problem:
        raise AwsError("InvalidLoggingConfiguration", f"Invalid Logging Configuration: {problem}.")


def _refuse_gaps(call: Call) -> None:
    """Sooner than an execution would, so that nobody leaves behind a machine that cannot run."""
    for name, why in gaps_in(call.params["definition"]).items():
        if not call.account.is_being_built:
            raise AwsError(UNSUPPORTED, f"In the state {name}: {why}", 501)


def _settings_given(call: Call, kind: str) -> Json:
    params = call.params
    given: Json = picked(params, ("definition", "roleArn"))
    given |= {name: usual | params[name] for name, usual in _DEFAULTS.items() if name in params}
    require_pattern("roleArn", params.get("roleArn"), r"arn:[\w-]+:iam::\d{12}:role/.+", "InvalidArn")
    if "definition" in given:
        charge(len(given["definition"]))
        if found := next(problems(given["definition"], express=kind == "EXPRESS"), None):
            text = f"{found.code}: {found.message[:300]} at {(found.location or '/')[:300]}"
            raise AwsError("InvalidDefinition", f"Invalid State Machine Definition: '{text}'")
        _refuse_gaps(call)
    if "loggingConfiguration" in given:
        _check_logging(call, given["loggingConfiguration"])
    if "encryptionConfiguration" in given:
        given["encryptionConfiguration"] = checked_encryption(call)
    if "versionDescription" in params and not params.get("publish"):
        raise invalid("Version description can only be set when publish is true")
    return given


def _already_published(machine: StoredMachine, description: str | None) -> str | None:
    """The latest version, if publishing again would add nothing to it."""
    for name, (settings, about) in islice(reversed(machine.published.items()), 1):
        if settings == machine.settings and description in (None, about.get("description")):
            return name
    return None


def _publish(call: Call, machine: StoredMachine, description: str | None) -> str:
    if latest := _already_published(machine, description):
        return latest
    if len(machine.published) >= _MOST_VERSIONS:
        raise AwsError("ServiceQuotaExceededException", f"A machine may have {_MOST_VERSIONS} versions.", 402)
    machine.latest_version_number += 1
    about = {
        "creationDate": as_date(call.account.now),
        **({"description": description} if description else {}),
    }
    machine.published[name := f"{machine.arn}:{machine.latest_version_number}"] = Version(
        machine.settings, about
    )
    return name


def _publish_if_asked(call: Call, machine: StoredMachine) -> Json:
    if not call.params.get("publish"):
        return {}
    return {"stateMachineVersionArn": _publish(call, machine, call.params.get("versionDescription"))}


@hooks.instead("stepfunctions", "CreateStateMachine")
def _create(call: Call) -> Json:
    params, now, backend = call.params, call.account.now, records.backend_of(call)
    records.check_name(params["name"])
    name, kind = arn("states", f"stateMachine:{params['name']}", call.region), params.get("type", "STANDARD")
    settings = _DEFAULTS | _settings_given(call, kind)
    if (machine := records.machine_at(call.account, call.region, name)) is None:
        machine = StoredMachine(backend, name, kind, settings | {"updateDate": as_date(now)}, now)
        backend.state_machines.append(machine)
        tags.add(call, name)
    # Another role or other tags make no difference, and are ignored.
    elif (
        machine.type != kind
        or (params.get("publish") and not _already_published(machine, params.get("versionDescription")))
        or any(machine.settings[key] != settings[key] for key in ("definition", *_DEFAULTS))
    ):
        raise AwsError("StateMachineAlreadyExists", f"State Machine Already Exists: '{name}'")
    return {"stateMachineArn": name, "creationDate": machine.created, **_publish_if_asked(call, machine)}


@hooks.instead("stepfunctions", "UpdateStateMachine")
def _update(call: Call) -> Json:
    if records.split(name := call.params["stateMachineArn"], "stateMachine")[1]:
        raise records.no_machine(name)
    machine, now = required_machine(call), as_date(call.account.now)
    if not (given := _settings_given(call, machine.type)):
        raise AwsError(
            "MissingRequiredParameter", "The definition, the role or a configuration must be given."
        )
    result: Json = {"updateDate": now}
    if machine.settings | given != machine.settings:
        # Not from the account's randomness, so that an update changes no id that comes after it.
        revision = uuid5(NAMESPACE_URL, f"{name} {now} {machine.settings.get('revisionId')}")
        result["revisionId"] = str(revision)
        machine.settings = machine.settings | given | result
    elif "revisionId" in machine.settings:
        result["revisionId"] = machine.settings["revisionId"]
    return result | _publish_if_asked(call, machine)


def described(call: Call, settings: Json) -> Json:
    if call.params.get("includedData") == "METADATA_ONLY":
        return settings | {"definition": "{}"}
    variables = variables_read(settings["definition"])
    return settings | ({"variableReferences": variables} if variables else {})


def _summary(machine: StoredMachine) -> Json:
    about = {"stateMachineArn": machine.arn, "name": machine.name, "type": machine.type}
    return about | {"creationDate": machine.created}


@hooks.instead("stepfunctions", "DescribeStateMachine")
def _describe(call: Call) -> Json:
    machine, name = required_machine(call, qualified=True), call.params["stateMachineArn"]
    if name in machine.routings:
        raise AwsError("InvalidArn", f"Invalid Arn: '{name}' is that of an alias.")
    settings, about = machine.published.get(name, (machine.settings, {}))
    shown = without(described(call, settings), "updateDate")
    return _summary(machine) | shown | about | {"stateMachineArn": name, "status": "ACTIVE"}


@hooks.instead("stepfunctions", "ListStateMachines")
def _list(call: Call) -> Json:
    machines = sorted(records.machines_in(call.account, call.region), key=lambda each: each.name)
    return records.page(call, "stateMachines", list(map(_summary, machines)))


@hooks.instead("stepfunctions", "DeleteStateMachine")
def _delete(call: Call) -> None:
    name, qualifier = records.split(call.params["stateMachineArn"], "stateMachine")
    if qualifier:
        raise invalid("A version or an alias is deleted by its own operation.")
    if machine := records.machine_at(call.account, call.region, name):
        records.backend_of(call).state_machines.remove(machine)
        records.backend_of(call).tagger.delete_all_tags_for_resource(name)


@hooks.instead("stepfunctions", "PublishStateMachineVersion")
def _publish_version(call: Call) -> Json:
    machine = required_machine(call)
    revision = machine.settings.get("revisionId", "INITIAL")
    if call.params.get("revisionId", revision) != revision:
        raise AwsError("ConflictException", f"The state machine's current revision is {revision}.", 409)
    name = _publish(call, machine, call.params.get("description"))
    return {"stateMachineVersionArn": name, "creationDate": machine.published[name].about["creationDate"]}


@hooks.instead("stepfunctions", "ListStateMachineVersions")
def _list_versions(call: Call) -> Json:
    versions = [
        {"stateMachineVersionArn": name, "creationDate": each.about["creationDate"]}
        for name, each in required_machine(call).published.items()
    ]
    return records.page(call, "stateMachineVersions", versions, newest_first=True)


@hooks.instead("stepfunctions", "DeleteStateMachineVersion")
def _delete_version(call: Call) -> None:
    plain, number = records.split(name := call.params["stateMachineVersionArn"], "stateMachine")
    if not (number and number.isdecimal()):
        raise invalid(f"{name} is not the ARN of a version.")
    if machine := records.machine_at(call.account, call.region, plain):
        for alias in machine.routings.values():
            if any(each["stateMachineVersionArn"] == name for each in alias["routingConfiguration"]):
                raise AwsError("ConflictException", f"The alias {alias['name']} routes to that version.", 409)
        machine.published.pop(name, None)


@hooks.instead("stepfunctions", "ValidateStateMachineDefinition")
def _validate(call: Call) -> Json:
    params, most = call.params, call.params.get("maxResults") or 100
    charge(len(params["definition"]))
    found = islice(problems(params["definition"], express=params.get("type") == "EXPRESS"), most + 1)
    listed = [{"severity": "ERROR"} | without_empty(each._asdict()) for each in found]
    if not listed:
        _refuse_gaps(call)
    return {
        "result": "FAIL" if listed else "OK",
        "diagnostics": listed[:most],
        "truncated": len(listed) > most,
    }
