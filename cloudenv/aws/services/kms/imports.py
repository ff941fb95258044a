"""Key material that its owner brings. The token holds the wrapping key, so asking for one stores nothing."""

import json
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import keywrap
from cryptography.hazmat.primitives.serialization import load_der_private_key
from moto.kms.utils import generate_private_key

from cloudenv.aws.account import Call
from cloudenv.aws.containment import _padding
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid, unsupported
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.kms import ciphers, stored
from cloudenv.aws.timers import DAY
from cloudenv.models import Json

hooks = Hooks()

_INCORRECT = "IncorrectKeyMaterialException"


def _external(call: Call) -> Any:
    key = stored.find(call)
    if key.origin != "EXTERNAL":
        raise stored.unsuited(key, f"has the origin {key.origin}, and so takes no imported material")
    return key


@hooks.instead("kms", "GetParametersForImport")
def _parameters(call: Call) -> Json:
    key, algorithm, spec = _external(call), call.params["WrappingAlgorithm"], call.params["WrappingKeySpec"]
    stored.require_known_spec(spec)
    if "SHA" not in algorithm or (key.key_spec.startswith("RSA") and "KEY_WRAP" not in algorithm):
        raise stored.unsuited(key, f"takes no material that is wrapped with {algorithm}")
    pair: Any = generate_private_key(spec)
    until = call.account.now + DAY
    token = json.dumps([algorithm, until]).encode() + b"\n" + ciphers.as_der(pair.private_key)
    return {
        "KeyId": key.arn,
        "ImportToken": ciphers.seal(key.key_material, token),
        "PublicKey": pair.public_key(),
        "ParametersValidTo": as_date(until),
    }


def _unwrapped(call: Call, key: Any) -> bytes:
    if not (token := ciphers.unseal(key.key_material, call.params["ImportToken"])):
        raise AwsError("InvalidImportTokenException", f"The token is not one for {key.arn}.")
    terms, _, der = token.partition(b"\n")
    algorithm, until = json.loads(terms)
    if until < call.account.now:
        raise AwsError("ExpiredImportTokenException", "The token has expired.")
    private: Any = load_der_private_key(der, None, unsafe_skip_rsa_key_validation=True)
    wrapped, size = call.params["EncryptedKeyMaterial"], private.key_size // 8
    try:
        if "KEY_WRAP" not in algorithm:
            return _padding.decrypt(private, wrapped, algorithm)
        wrapping_key = _padding.decrypt(private, wrapped[:size], algorithm)
        return keywrap.aes_key_unwrap_with_padding(wrapping_key, wrapped[size:])
    except (ValueError, keywrap.InvalidUnwrap):
        raise AwsError("InvalidCiphertextException", "The material was not wrapped for this token.") from None


def _fit(key: Any, secret: bytes) -> None:
    """Checks the material against the key's spec, and makes it an asymmetric key's private half."""
    if key.private_key is None:
        least, most = (32, 32) if key.key_spec == stored.SYMMETRIC else (int(key.key_spec[-3:]) // 8, 128)
        if least <= len(secret) <= most:
            return
    else:
        try:
            # Validating an RSA key is slow, so its size is looked at first.
            unchecked = load_der_private_key(secret, None, unsafe_skip_rsa_key_validation=True)
            if _kind(unchecked) == _kind(key.private_key.private_key):
                key.private_key.private_key = _padding.validated(secret)
                return
        except (ValueError, TypeError, UnsupportedAlgorithm):
            pass
    raise AwsError(_INCORRECT, f"The material is not a {key.key_spec} key.")


def _kind(private: Any) -> Any:
    return type(private), getattr(private, "key_size", None), type(getattr(private, "curve", None))


@hooks.instead("kms", "ImportKeyMaterial")
def _import(call: Call) -> Json:
    params, key = call.params, _external(call)
    expires = params.get("ExpirationModel", "KEY_MATERIAL_EXPIRES") == "KEY_MATERIAL_EXPIRES"
    if expires != ("ValidTo" in params):
        raise invalid("ValidTo is needed for material that expires, and for no other.")
    if expires:
        raise unsupported("Key material that expires")
    ring = key.ring = stored.ring_of(key)
    new = stored.new_material(key, secret := _unwrapped(call, key))
    _fit(key, secret)
    known = next((each for each in (*ring.materials, ring.waiting) if each and each.id == new.id), None)
    is_new = params["ImportType"] == "NEW_KEY_MATERIAL" if "ImportType" in params else not ring.materials
    if is_new == bool(known) or params.get("KeyMaterialId", new.id) != new.id:
        raise AwsError(_INCORRECT, f"{key.arn} has {'had' if known else 'never had'} this material.")
    if known:
        known.secret, new = secret, known
    elif not ring.materials:
        ring.materials.append(new)
    elif key.key_spec != stored.SYMMETRIC:
        raise stored.unsuited(key, "can have only one material")
    elif ring.waiting:
        raise AwsError("KMSInvalidStateException", f"{key.arn} has material that is pending rotation.")
    else:
        ring.waiting = new
    new.description = params.get("KeyMaterialDescription", new.description)
    if key.key_state == "PendingImport" and stored.has_material(key):
        stored.set_state(key, "Enabled")
    return _naming(key, new.id)


@hooks.instead("kms", "DeleteImportedKeyMaterial")
def _delete(call: Call) -> Json:
    key = _external(call)
    ring = stored.ring_of(key)
    if not ring.materials:
        return {"KeyId": key.arn}
    id = call.params.get("KeyMaterialId", ring.materials[-1].id)
    if ring.waiting and ring.waiting.id == id:
        ring.waiting = None
    elif material := next((each for each in ring.materials if each.id == id), None):
        material.secret = None
        if key.key_state != "PendingDeletion":
            stored.set_state(key, "PendingImport")
    else:
        raise AwsError("NotFoundException", f"{key.arn} has no material {id}.")
    return _naming(key, id)


def _naming(key: Any, id: str) -> Json:
    return {"KeyId": key.arn} | ({"KeyMaterialId": id} if key.key_spec == stored.SYMMETRIC else {})
