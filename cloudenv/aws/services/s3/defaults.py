"""Default encryption and request payment. Every bucket has both, and tools such as Terraform read them back."""

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.s3.errors import invalid, malformed
from cloudenv.aws.services.s3.objects import bucket_in
from cloudenv.models import Json

hooks = Hooks()


@hooks.before("s3", "PutBucketEncryption")
def _check_default_encryption(call: Call) -> None:
    """As on AWS, the key itself is not looked at until an object needs it."""
    rules = call.params["ServerSideEncryptionConfiguration"]["Rules"]
    if len(rules) != 1:
        raise malformed("The configuration takes exactly one rule.")
    default = rules[0].setdefault("ApplyServerSideEncryptionByDefault", {"SSEAlgorithm": "AES256"})
    if default.get("KMSMasterKeyID") and not default["SSEAlgorithm"].startswith("aws:kms"):
        message = "A KMS key is only applicable when the algorithm is aws:kms or aws:kms:dsse."
        raise invalid(message, "ApplyServerSideEncryptionByDefault")


@hooks.instead("s3", "GetBucketEncryption")
def _encryption(call: Call) -> Json:
    if held := bucket_in(call).encryption:
        result = ask_moto(call)
        # moto keeps a list of one as its item, and then does not show it.
        if blocked := (held["Rule"].get("BlockedEncryptionTypes") or {}).get("EncryptionType"):
            shown = {"EncryptionType": [blocked] if isinstance(blocked, str) else list(blocked)}
            result["ServerSideEncryptionConfiguration"]["Rules"][0]["BlockedEncryptionTypes"] = shown
        return result
    rule = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}, "BucketKeyEnabled": False}
    return {"ServerSideEncryptionConfiguration": {"Rules": [rule]}}


@hooks.instead("s3", "GetBucketRequestPayment")
def _payer(call: Call) -> Json:
    return {"Payer": bucket_in(call).payer}


@hooks.instead("s3", "PutBucketRequestPayment")
def _set_payer(call: Call) -> None:
    bucket_in(call).payer = call.params["RequestPaymentConfiguration"]["Payer"]
