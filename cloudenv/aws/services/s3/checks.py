"""What S3 refuses of uploads and of encryption."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks

hooks = Hooks()

_LONGEST_KEY = 1024


def _invalid(message: str) -> AwsError:
    return AwsError("InvalidArgument", message)


@hooks.before("s3", "PutObject", "CopyObject", "CreateMultipartUpload")
def _check_upload(call: Call) -> None:
    if len(call.params["Key"].encode()) > _LONGEST_KEY:
        raise AwsError("KeyTooLongError", "Your key is too long")
    _check_encryption(call.params.get("ServerSideEncryption", ""), call.params.get("SSEKMSKeyId"))


@hooks.before("s3", "PutBucketLifecycle", "PutBucketLifecycleConfiguration")
def _require_a_setting(call: Call) -> None:
    if not any(value for name, value in call.params.items() if name != "Bucket"):
        raise AwsError("MalformedXML", "The request has no configuration.")


@hooks.before("s3", "PutBucketEncryption")
def _check_default_encryption(call: Call) -> None:
    """As on AWS, the key itself is not looked at until an object needs it."""
    rules = call.params["ServerSideEncryptionConfiguration"]["Rules"]
    if len(rules) != 1:
        raise AwsError("MalformedXML", "The configuration takes exactly one rule.")
    default = rules[0].setdefault("ApplyServerSideEncryptionByDefault", {"SSEAlgorithm": "AES256"})
    if default.get("KMSMasterKeyID") and not default["SSEAlgorithm"].startswith("aws:kms"):
        message = "A KMS key is only applicable when the algorithm is aws:kms or aws:kms:dsse."
        raise AwsError("InvalidArgument", message, ArgumentName="ApplyServerSideEncryptionByDefault")


def _check_encryption(algorithm: str, key: str | None) -> None:
    if key and not algorithm.startswith("aws:kms"):
        raise _invalid("A KMS key is only applicable when the server-side encryption is aws:kms.")
