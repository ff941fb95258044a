"""Reading and listing secrets. The day of a version's last reading is in no inventory, and so in no grade."""

from typing import Any

from cloudenv.aws.account import Call
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.fields import picked, without_empty
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.pages import page
from cloudenv.aws.services.secretsmanager import stored
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_SORTED_BY = {
    "created-date": "CreatedDate",
    "last-accessed-date": "LastAccessedDate",
    "last-changed-date": "LastChangedDate",
    "name": "Name",
}


def _read_on(secret: Any) -> dict[str, float]:
    return getattr(secret, "read_on", {})


@hooks.after("secretsmanager", "GetSecretValue")
def _note_the_day(call: Call, result: Json) -> None:
    secret = stored.find(call)
    secret.read_on = _read_on(secret) | {result["VersionId"]: call.account.now // DAY * DAY}
    if not result.get("VersionStages"):
        result.pop("VersionStages", None)


def _page(call: Call, name: str, items: list[Any], size: int = 100) -> Json:
    return page(
        call.params, name, items, call.params.get("MaxResults", size), code="InvalidNextTokenException"
    )


def _complete(described: Json, secret: Any) -> None:
    if days := _read_on(secret).values():
        described["LastAccessedDate"] = as_date(max(days))
    for name in described.keys() & {"VersionIdsToStages", "SecretVersionsToStages"}:
        described[name] = without_empty(described[name])
    source = getattr(secret, "source", secret)
    if source.replicas:
        described["PrimaryRegion"] = source.region
    if hasattr(source, "rotation_rules"):
        described["RotationRules"] = dict(source.rotation_rules)
    for name in ("RotationRules", "RotationLambdaARN"):
        if not described.get(name):
            described.pop(name, None)


@hooks.after("secretsmanager", "DescribeSecret")
def _describe(call: Call, result: Json) -> None:
    _complete(result, stored.find(call))


def _matching(call: Call) -> list[Json]:
    secrets = {each.arn: each for each in stored.secrets_of(call).values()}
    asked = picked(call.params, ("Filters", "IncludePlannedDeletion"))
    listing = call._replace(
        operation=find_operation("secretsmanager", "ListSecrets"), params=asked | {"MaxResults": len(secrets)}
    )
    found: list[Json] = ask_moto(listing)["SecretList"]
    for each in found:
        _complete(each, secrets[each["ARN"]])
    return found


@hooks.instead("secretsmanager", "ListSecrets")
def _list(call: Call) -> Json:
    found, by = _matching(call), _SORTED_BY[call.params.get("SortBy", "created-date")]
    found.sort(key=lambda each: each.get(by, as_date(0)))
    return _page(call, "SecretList", found[::-1] if call.params.get("SortOrder") == "desc" else found)


@hooks.instead("secretsmanager", "BatchGetSecretValue")
def _read_each(call: Call) -> Json:
    """Each is read as the caller, so that its own policy and key have their say."""
    params = call.params
    if ("SecretIdList" in params) == ("Filters" in params) or {"SecretIdList", "MaxResults"} <= params.keys():
        raise invalid_parameter("Give either SecretIdList, or Filters and MaxResults.")
    found = _page(call, "ids", params.get("SecretIdList") or [each["ARN"] for each in _matching(call)], 20)
    values, errors = [], []
    for id in found.pop("ids"):
        try:
            request = "secretsmanager", "GetSecretValue", {"SecretId": id}
            values.append(call.account.call(*request, region=call.region, caller=call.caller))
        except AwsError as error:
            errors.append({"SecretId": id, "ErrorCode": error.code, "Message": error.message})
    return {"SecretValues": values, "Errors": errors, **found}


@hooks.instead("secretsmanager", "ListSecretVersionIds")
def _list_versions(call: Call) -> Json:
    secret = stored.find(call)
    key, read_on = getattr(secret, "kms_key_id", None) or "alias/aws/", _read_on(secret)
    versions = [
        {
            "VersionId": id,
            **({"VersionStages": list(each["version_stages"])} if each["version_stages"] else {}),
            **({"LastAccessedDate": as_date(read_on[id])} if id in read_on else {}),
            "CreatedDate": as_date(each["createdate"]),
            "KmsKeyIds": ["DefaultEncryptionKey" if "alias/aws/" in key else key],
        }
        for id, each in secret.versions.items()
        if each["version_stages"] or call.params.get("IncludeDeprecated")
    ]
    return _page(call, "Versions", versions) | {"ARN": secret.arn, "Name": secret.name}
