"""Signatures, MACs and shared secrets."""

import hashlib
import hmac
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import load_der_public_key

from cloudenv.aws.account import Call
from cloudenv.aws.containment import _padding
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.kms import stored
from cloudenv.models import Json

hooks = Hooks()


def _key_for(call: Call, kind: str) -> tuple[Any, str]:
    key, algorithm = stored.find(call), call.params[f"{kind}Algorithm"]
    stored.require_algorithm(key, kind, algorithm)
    return key, algorithm


@hooks.instead("kms", "Sign", "Verify")
def _sign_or_verify(call: Call) -> Json:
    key, algorithm = _key_for(call, "Signing")
    message, kind = call.params["Message"], call.params.get("MessageType", "RAW")
    digest = hashlib.new(f"sha{algorithm[-3:]}", message).digest()
    if kind != "RAW":
        if kind != "DIGEST" or len(message) != len(digest):
            raise invalid(f"The message is not a digest for {algorithm}.")
        digest = message
    private, result = key.private_key.private_key, {"KeyId": key.arn, "SigningAlgorithm": algorithm}
    if call.operation.name == "Sign":
        return result | {"Signature": _padding.sign(private, digest, algorithm)}
    try:
        _padding.verify(private.public_key(), call.params["Signature"], digest, algorithm)
    except InvalidSignature:
        raise AwsError("KMSInvalidSignatureException", "The signature is not valid.") from None
    return result | {"SignatureValid": True}


@hooks.instead("kms", "GenerateMac", "VerifyMac")
def _make_or_verify_mac(call: Call) -> Json:
    key, algorithm = _key_for(call, "Mac")
    secret = stored.ring_of(key).materials[-1].secret or b""
    mac = hmac.digest(secret, call.params["Message"], f"sha{algorithm[-3:]}")
    if call.params.get("Mac", mac) != mac:
        raise AwsError("KMSInvalidMacException", "The MAC is not valid.")
    outcome: Json = {"MacValid": True} if "Mac" in call.params else {"Mac": mac}
    return outcome | {"KeyId": key.arn, "MacAlgorithm": algorithm}


@hooks.instead("kms", "DeriveSharedSecret")
def _derive(call: Call) -> Json:
    key, algorithm = _key_for(call, "KeyAgreement")
    try:
        secret = key.private_key.private_key.exchange(
            ec.ECDH(), load_der_public_key(call.params["PublicKey"])
        )
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise invalid(f"PublicKey is not a DER public key on the curve {key.key_spec}.") from None
    return {
        "KeyId": key.arn,
        "SharedSecret": secret,
        "KeyAgreementAlgorithm": algorithm,
        "KeyOrigin": key.origin,
    }


@hooks.instead("kms", "GetPublicKey")
def _public_key(call: Call) -> Json:
    key = stored.find(call)
    if key.private_key is None:
        raise stored.unsuited(key, "is not an asymmetric key")
    return {
        "KeyId": key.arn,
        "PublicKey": key.private_key.public_key(),
        "CustomerMasterKeySpec": key.key_spec,
        "KeySpec": key.key_spec,
        "KeyUsage": key.key_usage,
        **stored.algorithms(key),
    }
