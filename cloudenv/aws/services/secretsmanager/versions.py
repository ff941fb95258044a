"""A secret's versions. Each label is on one of them at most, and one with no label is deprecated."""

from typing import Any

from moto.secretsmanager.models import FakeSecret

from cloudenv.aws.account import Call
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_parameter
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.secretsmanager import stored
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_MOST_LABELS = 20


def _holder(secret: Any, label: str) -> str | None:
    return next((id for id, each in secret.versions.items() if label in each["version_stages"]), None)


def _move(secret: Any, label: str, to: str | None) -> None:
    if (old := _holder(secret, label)) == to:
        return
    if old:
        secret.versions[old]["version_stages"].remove(label)
    if to:
        secret.versions[to]["version_stages"].append(label)
    if label == "AWSCURRENT":
        secret.set_default_version_id(to)
        _move(secret, "AWSPREVIOUS", old)


@patches.override(FakeSecret, "reset_default_version")
def _make_current(_: Any, self: Any, version: Json, id: str) -> None:
    """moto takes every label off the version that was current, and leaves the new one's on other versions too."""
    if _holder(self, "AWSPENDING") == self.default_version_id:
        _move(self, "AWSPENDING", None)
    labels = version["version_stages"]
    self.versions[id] = version | {"version_stages": []}
    for label in labels:
        _move(self, label, id)


@hooks.before("secretsmanager", "PutSecretValue", "UpdateSecret")
def _keep_a_version_as_it_is(call: Call) -> None:
    """moto writes over one that is pending."""
    params = call.params
    if "VersionStages" in params:
        params["VersionStages"] = list(dict.fromkeys(params["VersionStages"]))
    version = stored.primary(call).versions.get(params["ClientRequestToken"])
    given = params.get("SecretString"), params.get("SecretBinary")
    is_pending = version and "AWSPENDING" in version["version_stages"]
    if is_pending and given != (version.get("secret_string"), version.get("secret_binary")):
        raise AwsError("ResourceExistsException", "A version with this ClientRequestToken has another value.")


@hooks.instead("secretsmanager", "UpdateSecretVersionStage")
def _move_a_label(call: Call) -> Json:
    secret, label = stored.primary(call), call.params["VersionStage"]
    old, new = call.params.get("RemoveFromVersionId"), call.params.get("MoveToVersionId")
    holder = _holder(secret, label)
    if not (old or new):
        raise invalid_parameter("Give RemoveFromVersionId, MoveToVersionId or both.")
    if unknown := [id for id in (old, new) if id and id not in secret.versions]:
        raise invalid_parameter(f"Not a valid version: {unknown[0]}")
    if old and old != holder:
        raise invalid_parameter(f"Version stage {label} not found in version {old}")
    if not old and holder not in (None, new):
        raise invalid_parameter(
            f"The parameter RemoveFromVersionId can't be empty. Staging label {label} is currently attached to "
            f"version {holder}, so you must explicitly reference that version in RemoveFromVersionId."
        )
    if label == "AWSCURRENT" and not new:
        raise invalid_parameter("AWSCURRENT can be moved to another version, but not removed.")
    _move(secret, label, new)
    secret.last_changed_date = int(call.account.now)
    return {"ARN": secret.arn, "Name": secret.name}


@hooks.after("secretsmanager", "PutSecretValue", "UpdateSecretVersionStage")
def _count_labels(call: Call, result: Json) -> None:
    if sum(len(each["version_stages"]) for each in stored.find(call).versions.values()) > _MOST_LABELS:
        raise AwsError("LimitExceededException", f"A secret can have at most {_MOST_LABELS} labels.")
