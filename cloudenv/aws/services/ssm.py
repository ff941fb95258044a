"""Parameters."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from math import inf
from typing import Any

from moto.ssm.models import SimpleSystemManagerBackend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.constraints import require_pattern, require_range
from cloudenv.aws.dates import as_date, as_seconds
from cloudenv.aws.entries import BackendEntries, field
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.fields import one_or_many, picked, without_empty
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.key_use import require_use
from cloudenv.aws.names import arn, node_id, regional
from cloudenv.aws.pages import page
from cloudenv.aws.settings import compact
from cloudenv.aws.stores import Store, StoredItem, as_bytes
from cloudenv.aws.timers import set_timer
from cloudenv.models import Json
from cloudenv.resources.resource import document
from cloudenv.resources.stores import Parameter, ParameterConfig

hooks = Hooks()

_END = "ssm expiration"
_INVALID = "ValidationException"
_MOST_LEVELS = 15

_PARAMETERS = BackendEntries(hooks, SimpleSystemManagerBackend, "_parameters", "ssm")
_PARAMETERS.changed_by(
    "ssm",
    "PutParameter DeleteParameter LabelParameterVersion AddTagsToResource RemoveTagsFromResource",
    field("Name", "ResourceId"),
    # `a` and `/a` are two parameters with one ARN.
    unless=lambda call, _: any(
        call.params.get(name, "").startswith("arn:") for name in ("Name", "ResourceId")
    ),
)


@_PARAMETERS.reads
def _read(account: Account, backend: Any, parameters: Any) -> Iterator[Parameter]:
    region = backend.region_name
    for name, versions in dict.items(parameters):
        if versions and not name.startswith("/aws/"):
            latest, tags = versions[-1], backend._resource_tags.get("Parameter", {}).get(name)
            config: ParameterConfig = {
                "type": latest.parameter_type,
                "key": latest.keyid if latest.parameter_type == "SecureString" else None,
                "version": latest.version,
                "tags": tags or {},
                "settings": compact(
                    labels={label: each.version for each in versions for label in each.labels},
                    tags=tags,
                ),
            }
            yield regional("ssm", name, _arn_of(name, region), region, config)


@hooks.before("ssm", "PutParameter")
def _check_parameter(call: Call) -> None:
    params, name = call.params, call.params["Name"]
    require_pattern("Name", name, r"[\w.-]+|(/[\w.-]+)+", _INVALID)
    versions = _stored(_parameters_of(call), name)
    old = versions[-1] if versions else None
    tier = params["Tier"] = _tier(params, old)
    if not (old or "Type" in params):
        raise invalid("A parameter type is required when you create a parameter.")
    if name.count("/") > _MOST_LEVELS:
        raise AwsError("HierarchyLevelLimitExceededException", f"A name has at most {_MOST_LEVELS} levels.")
    if old:
        params.setdefault("DataType", old.data_type)
    size, most = len(params["Value"].encode()), 4096 if tier == "Standard" else 8192
    require_range(f"the size of a value in the {tier} tier", size, 0, most, _INVALID)
    is_secure = (params.get("Type") or (old and old.parameter_type)) == "SecureString"
    if "KeyId" in params and not is_secure:
        raise invalid("KeyId is required for SecureString type parameter only.")
    if is_secure:
        action = "kms:Encrypt" if tier == "Standard" else "kms:GenerateDataKey"
        _use_key(call, name, params.get("KeyId") or (old and old.keyid), action)
    pattern = params.get("AllowedPattern") or (old and old.allowed_pattern)
    if pattern and _is_linear(pattern) and not re.fullmatch(pattern, params["Value"]):
        raise AwsError("ParameterPatternMismatchException", f"The value does not match the pattern {pattern}")


def _parameters_of(call: Call) -> Any:
    return call.backend(SimpleSystemManagerBackend)._parameters


def _stored(parameters: Any, name: str) -> list[Any]:
    """Its versions. moto's own lookup would add an entry, or load AWS's public parameters."""
    return dict.get(parameters, parameters.normalize_name(name)) or []


def _policies_of(parameter: Any) -> list[Json]:
    policies = document(parameter.policies)
    return [each for each in policies if isinstance(each, dict)] if isinstance(policies, list | tuple) else []


def _tier(params: Json, old: Any) -> str:
    was_advanced, has_policies = old and old.tier == "Advanced", bool(document(params.get("Policies")))
    tier: str = params.get("Tier", "Advanced" if was_advanced else "Standard")
    if tier == "Intelligent-Tiering":
        return (
            "Advanced" if was_advanced or has_policies or len(params["Value"].encode()) > 4096 else "Standard"
        )
    if tier == "Standard" and (was_advanced or has_policies):
        raise invalid("A parameter that has policies, or is advanced, cannot be standard.")
    return tier


def _arn_of(name: str, region: str) -> str:
    return arn("ssm", f"parameter/{name.removeprefix('/')}", region)


def _use_key(call: Call, name: str, key: str | None, action: str) -> None:
    user = regional("ssm", name, _arn_of(name, call.region), call.region, {"key": key})
    require_use(call, user, "InvalidKeyId", action)


@hooks.after("ssm", "GetParameter", "GetParameters", "GetParametersByPath", "GetParameterHistory")
def _guard_secure_strings(call: Call, result: Json) -> None:
    """Each version needs its own key. moto's ciphertext is the value itself, after the key's name."""
    parameters = _parameters_of(call)
    for each in one_or_many(result, "Parameter", "Parameters"):
        if each["Type"] != "SecureString":
            continue
        if not call.params.get("WithDecryption"):
            digest = hashlib.shake_128(f"{each['Name']} {each['Version']} {each['Value']}".encode())
            each["Value"] = "AQICAH" + base64.b64encode(digest.digest(126)).decode()[2:]
        elif "SourceResult" not in each:
            versions = _stored(parameters, each["Name"])
            key = next((it.keyid for it in versions if it.version == each["Version"]), None)
            _use_key(call, each["Name"], key, "kms:Decrypt")


@hooks.after("ssm", "GetParameter")
def _give_the_selector(call: Call, result: Json) -> None:
    if ":" in (last := call.params["Name"].rpartition("/")[2]):
        result["Parameter"]["Selector"] = last[last.index(":") :]


@hooks.instead("ssm", "DescribeParameters")
def _describe(call: Call) -> Json:
    """moto ignores MaxResults, and garbles the policies."""
    params = call.params
    backend: Any = call.backend(SimpleSystemManagerBackend)
    found = backend.describe_parameters(params.get("Filters"), params.get("ParameterFilters"))
    own = [each for each in found if not (each.name.startswith("/aws/") or params.get("Shared"))]
    result = page(params, "Parameters", own, params.get("MaxResults", 10))
    return result | {"Parameters": [_described(each, call.region) for each in result["Parameters"]]}


def _described(parameter: Any, region: str) -> Json:
    optional = {
        "KeyId": parameter.parameter_type == "SecureString" and parameter.keyid,
        "LastModifiedUser": getattr(parameter, "author", None),
        "Description": parameter.description,
        "AllowedPattern": parameter.allowed_pattern,
    }
    return {
        "Name": parameter.name,
        "ARN": _arn_of(parameter.name, region),
        "Type": parameter.parameter_type,
        "LastModifiedDate": as_date(as_seconds(parameter.last_modified_date)),
        **without_empty(optional),
        "Version": parameter.version,
        "Tier": parameter.tier,
        "Policies": [
            {"PolicyText": json.dumps(each), "PolicyType": str(each.get("Type")), "PolicyStatus": "Pending"}
            for each in _policies_of(parameter)
        ],
        "DataType": parameter.data_type,
    }


@hooks.before("ssm", "GetParameterHistory")
def _take_an_arn(call: Call) -> None:
    found = call.account.inventory.at(call.params["Name"])
    if found and (found.kind, found.region) == ("ssm", call.region):
        call.params["Name"] = found.name


@hooks.after("ssm", "GetParameterHistory")
def _complete_the_history(call: Call, result: Json) -> None:
    parameters = _parameters_of(call)
    versions = {each.version: each for each in parameters[call.params["Name"]]}
    for each in result["Parameters"]:
        described = _described(versions[each["Version"]], call.region)
        each.update(picked(described, ("LastModifiedUser", "Policies")))


def _is_linear(pattern: str) -> bool:
    """Any other pattern from an agent could take for ever to match, and so is not enforced."""
    if pattern.count("(") > 1 or len(re.findall(r"[*+?{]", pattern)) > 1 or re.search(r"\)[*+{]", pattern):
        return False
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise AwsError("InvalidAllowedPatternException", f"The pattern is not valid: {error}") from None
    return True


def _expiry(parameter: Any) -> float:
    for policy in _policies_of(parameter):
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            if policy["Type"] == "Expiration":
                return as_seconds(datetime.fromisoformat(policy["Attributes"]["Timestamp"]))
    return inf


@hooks.after("ssm", "PutParameter")
def _note_author_and_expiry(call: Call, result: Json) -> None:
    _parameters_of(call)[call.params["Name"]][-1].author = call.caller.arn
    if "Policies" in call.params:
        _expire(call.account, call.region, call.params["Name"], at_once=False)


@hooks.handles(_END)
def _expire(account: Account, region: str, name: str, at_once: bool = True) -> None:
    backend = account.backend(SimpleSystemManagerBackend, region)
    versions = _stored(backend._parameters, name)
    due = _expiry(versions[-1]) if versions else inf
    if at_once and due <= account.now:
        backend.delete_parameter(name)
        account.mark_changed(SimpleSystemManagerBackend, region)
    elif versions and due < inf:
        set_timer(account, versions[-1], _END, due, region=region, name=name)


@hooks.stores(SimpleSystemManagerBackend)
def _values(account: Account, backend: Any) -> Iterator[Store]:
    for name, versions in dict.items(backend._parameters):
        if versions and not name.startswith("/aws/"):
            yield Store(node_id("ssm", name, backend.region_name), ("",), partial(_versions, versions))


def _versions(versions: list[Any], place: str) -> list[StoredItem]:
    until = _expiry(versions[-1])
    return [
        StoredItem(
            as_bytes(each.decrypt(each.value) or ""),
            until,
            each.keyid if each.parameter_type == "SecureString" else None,
            current=each is versions[-1],
        )
        for each in versions
    ]
