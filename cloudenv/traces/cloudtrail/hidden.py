"""Values that CloudTrail never logs and for which a placeholder will not do."""

import base64
import io
import zipfile
from collections.abc import Callable

from cloudenv.aws.catalog import find_operation
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.models import Json, OperationResult
from cloudenv.traces.cloudtrail.calls import RecordedCall
from cloudenv.traces.cloudtrail.events import LoggedEvent
from cloudenv.traces.cloudtrail.references import by_pattern
from cloudenv.traces.cloudtrail.shapes import fit, placeholder

# KMS checks these against the key, so the operation that makes them is called first.
_MADE_BY = {"CiphertextBlob": "Encrypt", "Signature": "Sign", "Mac": "GenerateMac"}


def _function_code() -> Json:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(zipfile.ZipInfo("index.py"), "def handler(event, context): ...\n")
    return {"ZipFile": {"base64": base64.b64encode(archive.getvalue()).decode()}}


FUNCTION_CODE = _function_code()
STATE_MACHINE = '{"StartAt": "End", "States": {"End": {"Type": "Succeed"}}}'
# Hidden values whose form is checked.
_WELL_FORMED = {
    "definition": STATE_MACHINE,
    "input": "{}",
    "output": "{}",
    "Endpoint": "redacted@example.com",
}


def complete(call: RecordedCall, event: LoggedEvent, region: str) -> None:
    """Adds what the parameters leave out and the rest of the event, or the model, implies."""
    shape = call.operation.model.input_shape
    members = shape.members if shape else {}
    payload, filled = call.arguments.payload, call.arguments.filled
    for arn in event.resources:
        # Decrypt names its key only there.
        reference = by_pattern(arn, region)
        if reference and reference.type.service == call.operation.service:
            member = next(iter(reference.type.members), "")
            if member in members and reference.type.assigns_id:
                given = payload.get(member, "")
                if (
                    not given
                    or member in filled
                    or (given.startswith("arn:") and not by_pattern(given, region))
                ):
                    payload[member] = arn
    payload.update({name: text for name, text in _WELL_FORMED.items() if name in filled and name in payload})
    if "DryRun" in members and (event.error_code or "").endswith("DryRunOperation"):
        payload["DryRun"] = True
    stores_secret = "SecretString" in members and call.operation.name != "UpdateSecret"
    if stores_secret and payload.keys().isdisjoint(("SecretString", "SecretBinary")):
        payload["SecretString"] = placeholder(members["SecretString"])
        filled.append("SecretString")
    if call.operation.service == "lambda":
        _replace_code(call)
    if (call.operation.service, call.operation.name) == ("s3", "CreateBucket"):
        _complete_bucket(call)


def _complete_bucket(call: RecordedCall) -> None:
    payload = call.arguments.payload
    if payload.get("CreateBucketConfiguration") == {"LocationConstraint": DEFAULT_REGION}:
        del payload["CreateBucketConfiguration"]  # it was another partition's region
    has_acl = payload.get("ACL", "private") != "private" or any(name.startswith("Grant") for name in payload)
    if has_acl and "ObjectOwnership" not in payload:
        payload["ObjectOwnership"] = "ObjectWriter"  # the default until 2023
        call.arguments.filled.append("ObjectOwnership")


def _replace_code(call: RecordedCall) -> None:
    """No code ever runs, and the bucket or registry that held it is not ours."""
    payload = call.arguments.payload
    holder = next((payload[name] for name in ("Code", "Content") if name in payload), payload)
    if "ImageUri" not in holder and (holder is not payload or call.operation.name == "UpdateFunctionCode"):
        for name in ("S3Bucket", "S3Key", "S3ObjectVersion"):
            holder.pop(name, None)
        holder.update(FUNCTION_CODE)
        call.arguments.filled.append("ZipFile")


def make_proofs(call: RecordedCall, payload: Json, kms: Callable[[str, Json], OperationResult]) -> None:
    """Puts a real ciphertext, signature or MAC where the log has none."""
    if call.operation.service != "kms":
        return
    for member, maker in _MADE_BY.items():
        if member in call.operation.model.input_shape.members:
            source = {name.removeprefix("Source"): value for name, value in payload.items()}
            made = kms(maker, fit(source, find_operation("kms", maker).model.input_shape).payload).result
            if made:
                payload[member] = made[member]
                if member not in call.arguments.filled:
                    call.arguments.filled.append(member)
