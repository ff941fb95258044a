"""How each object is encrypted: by S3, with a KMS key, or with a key that its reader must bring."""

from hashlib import md5
from typing import Any, NamedTuple

from botocore import handlers

from cloudenv.aws import access
from cloudenv.aws.account import Call
from cloudenv.aws.encryption import key_named
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import arn
from cloudenv.aws.services.s3 import checksums, objects
from cloudenv.aws.services.s3.errors import invalid, invalid_request
from cloudenv.models import Json

_HEADER = "x-amz-server-side-encryption"
_AES = "AES256"
_KEY_BYTES = 32
_S3S_OWN_KEY = "alias/aws/s3"


class Encryption(NamedTuple):
    algorithm: str | None
    key: str | None = None
    bucket_key: bool = False
    customer_key: str | None = None  # its MD5 digest


def of(stored: Any) -> Encryption:
    if customer_key := getattr(stored, "customer_key", None):
        return Encryption(None, customer_key=customer_key)
    return _by_aws(stored.encryption or _AES, stored.kms_key_id, stored.bucket_key_enabled)


def _by_aws(algorithm: str, key: str | None, bucket_key: object) -> Encryption:
    if not algorithm.startswith("aws:kms"):
        return Encryption(algorithm)
    return Encryption(algorithm, key or _S3S_OWN_KEY, str(bucket_key).lower() == "true")


def apply(encryption: Encryption, stored: Any) -> None:
    stored.encryption, stored.kms_key_id, stored.bucket_key_enabled, customer_key = encryption
    if customer_key:
        stored.customer_key = customer_key
    if (encryption.key or customer_key) and "-" not in stored.etag:  # such an ETag is not the content's MD5
        salted = f"{stored.etag} {stored.name} {stored.last_modified}".encode()
        stored._etag = md5(salted, usedforsecurity=False).hexdigest()


def chosen(params: Json, bucket: Any) -> Encryption:
    """A write that names an algorithm does not get its bucket's key."""
    rule = (bucket.encryption or {}).get("Rule", {})
    algorithm, key = params.get("ServerSideEncryption"), params.get("SSEKMSKeyId")
    if algorithm and "SSECustomerKey" in params:
        raise invalid("A customer's key cannot go with another encryption.", _HEADER, algorithm)
    if customer_key := customer_key_in(params):
        if "SSE-C" in str(rule.get("BlockedEncryptionTypes")):
            raise AwsError("AccessDenied", "This bucket blocks uploads that are encrypted with SSE-C.", 403)
        return Encryption(None, customer_key=customer_key)
    if not algorithm:
        default = rule.get("ApplyServerSideEncryptionByDefault", {})
        algorithm, key = default.get("SSEAlgorithm", _AES), default.get("KMSMasterKeyID")
    elif algorithm not in (_AES, "aws:kms", "aws:kms:dsse"):
        raise invalid("The encryption method specified is not supported", _HEADER, algorithm)
    return _by_aws(algorithm, key, params.get("BucketKeyEnabled", rule.get("BucketKeyEnabled")))


def customer_key_in(params: Json, prefix: str = "") -> str | None:
    """The digest of the key that the request brings."""
    names = [f"SSECustomer{each}" for each in ("Algorithm", "Key", "KeyMD5")]
    given = {name: params[prefix + name] for name in names if prefix + name in params}
    if not given:
        return None
    handlers.sse_md5(given)  # boto3 takes a key that comes without its digest as not yet encoded
    algorithm, key, digest = map(given.get, names)
    if not (algorithm and key):
        raise invalid("A customer's key takes both the algorithm and the key.", _HEADER)
    if algorithm != _AES:
        message = "The only algorithm for a customer's key is AES256."
        code = "InvalidEncryptionAlgorithmError"
        raise AwsError(code, message, ArgumentName=_HEADER, ArgumentValue=algorithm)
    if len(secret := checksums.decoded(key)) != _KEY_BYTES or checksums.compute("MD5", secret) != digest:
        raise invalid("The key must be 256 bits long, and match its MD5 digest.", _HEADER)
    return str(digest)


def check_reader(params: Json, stored: Any, prefix: str = "") -> None:
    given, needed = customer_key_in(params, prefix), of(stored).customer_key
    if given and needed and given != needed:
        raise AwsError("AccessDenied", "This is not the key that the object was written with.", 403)
    if given != needed:
        message = "A read must bring a customer's key if, and only if, the object was written with one."
        raise invalid_request(message)


def require_key(call: Call, bucket: Any, name: str, encryption: Encryption, *actions: str) -> None:
    """For a key that authorising the call cannot know of: an upload's, or an older version's."""
    inventory, context = call.account.inventory, access.ordinary_context(call.region, call.account.now)
    resource = inventory.at(bucket.arn)
    if resource and encryption.key:
        for action in actions:
            request = call.caller, action, f"{bucket.arn}/{name}", context
            if refusal := access.refuse_use_of_key(inventory, resource, encryption.key, *request):
                raise refusal


def fields(call: Call, bucket: Any, encryption: Encryption) -> Json:
    if encryption.customer_key:
        return {"SSECustomerAlgorithm": _AES, "SSECustomerKeyMD5": encryption.customer_key}
    name, region = encryption.key, bucket.region_name
    if name and (key := key_named(call.account.inventory, name, region)):
        name = key.arn
    elif name and not name.startswith("arn:"):
        name = arn("kms", name if name.startswith("alias/") else f"key/{name}", region)
    return objects.present(
        ServerSideEncryption=encryption.algorithm,
        SSEKMSKeyId=name,
        SSEKMSEncryptionContext=name and call.params.get("SSEKMSEncryptionContext"),
        BucketKeyEnabled=encryption.bucket_key or None,
    )
