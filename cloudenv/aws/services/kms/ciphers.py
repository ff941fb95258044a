"""Encrypting, decrypting and data keys. A symmetric ciphertext is the key's id, a nonce, a tag and the data."""

import json
from contextlib import suppress
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from moto.kms.utils import generate_data_key, generate_private_key

from cloudenv.aws import targets
from cloudenv.aws.account import Call
from cloudenv.aws.containment import _padding
from cloudenv.aws.errors import AwsError, invalid
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.kms import stored
from cloudenv.aws.services.kms.stored import SYMMETRIC
from cloudenv.models import Json

hooks = Hooks()

_NONCE, _TAG = 12, 16


def _bound_to(context: Json | None) -> bytes:
    return json.dumps(context, sort_keys=True).encode() if context else b""


def seal(secret: bytes, plaintext: bytes, context: Json | None = None) -> bytes:
    nonce: bytes = generate_data_key(_NONCE)
    sealed = AESGCM(secret).encrypt(nonce, plaintext, _bound_to(context))
    return nonce + sealed[-_TAG:] + sealed[:-_TAG]


def unseal(secret: bytes, sealed: bytes, context: Json | None = None) -> bytes | None:
    nonce, tag, data = sealed[:_NONCE], sealed[_NONCE : _NONCE + _TAG], sealed[_NONCE + _TAG :]
    with suppress(InvalidTag, ValueError):
        return AESGCM(secret).decrypt(nonce, data + tag, _bound_to(context))
    return None


def _check(key: Any, algorithm: str, context: Json | None) -> None:
    stored.require_enabled(key)
    stored.require_algorithm(key, "Encryption", algorithm)
    if context and algorithm != SYMMETRIC:
        raise invalid("An asymmetric key takes no encryption context.")


def _encrypted(key: Any, plaintext: bytes, context: Json | None, algorithm: str = SYMMETRIC) -> bytes:
    _check(key, algorithm, context)
    if algorithm == SYMMETRIC:
        return bytes(
            key.id.encode() + seal(stored.ring_of(key).materials[-1].secret or b"", plaintext, context)
        )
    public = key.private_key.private_key.public_key()
    if len(plaintext) > (most := _padding.room_in(public, algorithm)):
        raise invalid(f"{algorithm} with {key.key_spec} encrypts at most {most} bytes.")
    return _padding.encrypt(public, plaintext, algorithm)


def _decrypted(call: Call, prefix: str = "") -> tuple[bytes, Json]:
    """The plaintext, and how it was encrypted. ReEncrypt has a prefix on the names of both."""
    params, ciphertext = call.params, call.params.get("CiphertextBlob")
    algorithm = params.get(f"{prefix}EncryptionAlgorithm", SYMMETRIC)
    context, name = params.get(f"{prefix}EncryptionContext"), params.get(f"{prefix}KeyId")
    key, id = name and stored.find(call, name), targets.key_of(ciphertext or b"")
    if ciphertext is None or not (key or algorithm == SYMMETRIC):
        raise invalid("Give a CiphertextBlob, and the key if it is asymmetric.")
    if id and key and key.id != id:
        raise AwsError("IncorrectKeyException", f"{key.arn} is not the key that made this ciphertext.")
    if id and not (key := stored.backend_of(call).keys.get(id)):
        message = "The ciphertext's key does not exist in this region, or you may not use it."
        raise AwsError("AccessDeniedException", message)
    if key:
        _check(key, algorithm, context)
        how = {f"{prefix}KeyId": key.arn, f"{prefix}EncryptionAlgorithm": algorithm}
        if algorithm != SYMMETRIC:
            with suppress(ValueError):
                return _padding.decrypt(key.private_key.private_key, ciphertext, algorithm), how
        for each in reversed(stored.ring_of(key).materials) if id else ():
            if plaintext := unseal(each.secret or b"", ciphertext[len(key.id) :], context):
                return plaintext, how | {f"{prefix}KeyMaterialId": each.id}
    raise AwsError("InvalidCiphertextException", "The ciphertext or its encryption context is not valid.")


def _current_material(key: Any, prefix: str = "") -> Json:
    is_symmetric = key.key_spec == SYMMETRIC
    return {f"{prefix}KeyMaterialId": stored.ring_of(key).materials[-1].id} if is_symmetric else {}


@hooks.instead("kms", "Encrypt")
def _encrypt(call: Call) -> Json:
    params, key = call.params, stored.find(call)
    algorithm = params.get("EncryptionAlgorithm", SYMMETRIC)
    ciphertext = _encrypted(key, params["Plaintext"], params.get("EncryptionContext"), algorithm)
    return {"CiphertextBlob": ciphertext, "KeyId": key.arn, "EncryptionAlgorithm": algorithm}


@hooks.instead("kms", "Decrypt")
def _decrypt(call: Call) -> Json:
    plaintext, how = _decrypted(call)
    return how | {"Plaintext": plaintext}


@hooks.instead("kms", "ReEncrypt")
def _encrypt_again(call: Call) -> Json:
    params, key = call.params, stored.find(call, call.params["DestinationKeyId"])
    algorithm = params.get("DestinationEncryptionAlgorithm", SYMMETRIC)
    plaintext, how = _decrypted(call, "Source")
    return how | {
        "CiphertextBlob": _encrypted(key, plaintext, params.get("DestinationEncryptionContext"), algorithm),
        "KeyId": key.arn,
        "DestinationEncryptionAlgorithm": algorithm,
        **_current_material(key, "Destination"),
    }


@hooks.instead("kms", "GenerateDataKey", "GenerateDataKeyWithoutPlaintext")
def _data_key(call: Call) -> Json:
    params = call.params
    if ("KeySpec" in params) == ("NumberOfBytes" in params):
        raise invalid("Give either NumberOfBytes or KeySpec.")
    return _handed_out(
        call, generate_data_key(params.get("NumberOfBytes") or int(params["KeySpec"][-3:]) // 8)
    )


@hooks.instead("kms", "GenerateDataKeyPair", "GenerateDataKeyPairWithoutPlaintext")
def _data_key_pair(call: Call) -> Json:
    stored.require_known_spec(spec := call.params["KeyPairSpec"])
    pair: Any = generate_private_key(spec)
    return _handed_out(call, as_der(pair.private_key), "PrivateKey") | {
        "PublicKey": pair.public_key(),
        "KeyPairSpec": spec,
    }


def as_der(private_key: Any) -> bytes:
    form = serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return bytes(private_key.private_bytes(*form))


def _handed_out(call: Call, plaintext: bytes, prefix: str = "") -> Json:
    key = stored.find(call)
    return {
        f"{prefix}CiphertextBlob": _encrypted(key, plaintext, call.params.get("EncryptionContext")),
        **({} if call.operation.name.endswith("WithoutPlaintext") else {f"{prefix}Plaintext": plaintext}),
        "KeyId": key.arn,
        **_current_material(key),
    }


@hooks.before("kms", "GenerateRandom")
def _require_a_size(call: Call) -> None:
    if "NumberOfBytes" not in call.params:
        raise invalid("NumberOfBytes is required.")
