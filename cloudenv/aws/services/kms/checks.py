"""What KMS asks of a call before it acts: a key in the right state, and a sound policy and tags."""

from moto.kms.responses import KmsResponse

from cloudenv.aws import access, catalog, policies
from cloudenv.aws.account import Call
from cloudenv.aws.constraints import lower_camel, violation
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.aws.services.kms import stored
from cloudenv.iam import Request, evaluate
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_MOST_TAGS = 50
_USING = (
    "Encrypt", "GenerateDataKey", "GenerateDataKeyWithoutPlaintext", "GenerateDataKeyPair",
    "GenerateDataKeyPairWithoutPlaintext", "GenerateMac", "VerifyMac", "Sign", "Verify", "GetPublicKey",
    "DeriveSharedSecret",
)  # fmt: skip
_TAKING_AN_ALIAS = (*_USING, "Decrypt", "DescribeKey")
_ONLY_WHEN_ENABLED = (
    *_USING, "CreateGrant", "EnableKeyRotation", "DisableKeyRotation", "RotateKeyOnDemand", "ReplicateKey",
)  # fmt: skip
_NOT_WHILE_DELETING = (
    "EnableKey", "DisableKey", "ScheduleKeyDeletion", "UpdateKeyDescription", "TagResource", "CreateAlias",
    "UpdateAlias", "GetParametersForImport", "ImportKeyMaterial",
)  # fmt: skip


def _taking(*members: str) -> list[str]:
    model = catalog.service_model("kms")
    shapes = {name: model.operation_model(name).input_shape for name in model.operation_names}
    return [name for name, shape in shapes.items() if shape and shape.members.keys() & members]


@hooks.before("kms", *_taking("KeyId", "TargetKeyId"))
def _check_key(call: Call) -> None:
    name, operation = call.params.get("KeyId") or call.params.get("TargetKeyId"), call.operation.name
    if name is None:
        return
    if "alias/" in name and operation not in _TAKING_AN_ALIAS:
        code = "ValidationException" if "TargetKeyId" in call.params else "InvalidArnException"
        raise AwsError(code, f"{operation} takes a key's id or ARN, and not an alias.")
    key = stored.find(call, name)
    if stored.is_aws_managed(key) and call.operation.effect is catalog.Effect.CHANGE:
        raise AwsError("AccessDeniedException", f"{key.arn} is managed by AWS, and cannot be changed.", 403)
    if operation in _ONLY_WHEN_ENABLED:
        stored.require_enabled(key)
    is_deleting = key.key_state.endswith("Deletion")
    if operation == "CancelKeyDeletion" and not is_deleting:
        raise AwsError("KMSInvalidStateException", f"{key.arn} is not pending deletion.")
    if is_deleting and operation in _NOT_WHILE_DELETING:
        raise stored.wrong_state(key)
    if key.key_state == "PendingImport" and operation in ("EnableKey", "DisableKey"):
        raise stored.wrong_state(key)


patches.silence(
    KmsResponse,
    "_validate_cmk_id",
    "_validate_key_policy",
    reason="The key was already found, and its policy evaluated with the real caller.",
)


@hooks.before("kms", *_taking("Plaintext", "Message"))
def _refuse_empty_data(call: Call) -> None:
    """botocore does not check a blob's least length."""
    for name in (name for name, value in call.params.items() if value == b""):
        raise invalid(violation(lower_camel(name), "have length greater than or equal to 1"))


@hooks.after("kms", *_taking("DryRun"))
def _undo_a_dry_run(call: Call, result: Json) -> None:
    if call.params.get("DryRun"):
        raise AwsError("DryRunOperationException", "The call would have succeeded, but DryRun is set.", 412)


@hooks.before("kms", "CreateKey", "PutKeyPolicy", "ReplicateKey")
def _check_policy(call: Call) -> None:
    params, code = call.params, "MalformedPolicyDocumentException"
    if "Policy" not in params:
        return
    policy = policies.for_resource(call, params["Policy"], code, 32_768)
    if not params.get("BypassPolicyLockoutSafetyCheck"):
        inventory = call.account.inventory
        key_arn = stored.find(call).arn if "KeyId" in params else arn("kms", "key/new", call.region)
        context = {**access.ordinary_context(call.region, call.account.now), "kms:CallerAccount": ACCOUNT_ID}
        request = Request(call.caller, "kms:PutKeyPolicy", key_arn, context)
        identity = access.identity_of(inventory, access.holder_of(inventory, call.caller))
        if not evaluate(request, identity.policies, policy, identity.boundary).allowed:
            raise AwsError(
                code, "The new key policy will not allow you to update the key policy in the future."
            )


@hooks.before("kms", "CreateKey", "TagResource", "ReplicateKey")
def _check_tags(call: Call) -> None:
    names = [tag["TagKey"] for tag in call.params.get("Tags", ())]
    if len(set(names)) < len(names):
        raise AwsError("TagException", "A tag key is given twice.")
    if any(name.lower().startswith("aws:") for name in names):
        raise AwsError("TagException", "Tag keys that start with aws: are reserved.")
    if call.operation.name == "TagResource":
        tagger = stored.backend_of(call).tagger
        names += tagger.get_tag_dict_for_resource(stored.find(call).id)
    if len(set(names)) > _MOST_TAGS:
        raise AwsError("TagException", f"A key can have at most {_MOST_TAGS} tags.")
