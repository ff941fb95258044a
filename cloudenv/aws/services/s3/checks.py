"""What S3 refuses of uploads and of encryption."""

from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.s3.documents import invalid

hooks = Hooks()

_LONGEST_KEY = 1024


@hooks.before("s3", "PutObject", "CopyObject", "CreateMultipartUpload")
def _check_upload(call: Call) -> None:
    if len(call.params["Key"].encode()) > _LONGEST_KEY:
        raise AwsError("KeyTooLongError", "Your key is too long")
    algorithm = call.params.get("ServerSideEncryption", "")
    if call.params.get("SSEKMSKeyId") and not algorithm.startswith("aws:kms"):
        raise invalid("A KMS key is only applicable when the server-side encryption is aws:kms.")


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
        raise invalid(message, "ApplyServerSideEncryptionByDefault")
