"""Settings that every bucket has on AWS, and that tools such as Terraform read back."""

from cloudenv.aws.account import Call
from cloudenv.aws.hooks import Hooks, ask_moto
from cloudenv.aws.services.s3.objects import bucket_in
from cloudenv.models import Json

hooks = Hooks()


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
