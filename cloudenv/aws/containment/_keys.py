"""Key pairs drawn from the episode's generator. They work, and they are no secret.

Searching for RSA's primes would take seconds, so a key is two of 128 known primes for its size.
"""

import hashlib
import json
from functools import cache
from importlib.resources import files
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.pickling import REDUCERS
from cloudenv.aws.emulator.stand_ins import Module, either

_DER = serialization.Encoding.DER


@cache
def primes(key_size: int) -> list[int]:
    """The first prime after each of a series of hashes. The file holds how far after."""
    offsets = json.loads(files("cloudenv.aws").joinpath("data/prime_offsets.json").read_bytes())
    hashes = (hashlib.shake_128(f"{key_size} {n}".encode()).digest(key_size // 16) for n in range(128))
    top_bits = 3 << key_size // 2 - 2
    pairs = zip(hashes, offsets[str(key_size)], strict=True)
    return [(int.from_bytes(digest) | top_bits) + offset for digest, offset in pairs]


def _rsa_key(public_exponent: int, key_size: int, backend: Any = None) -> rsa.RSAPrivateKey:
    p, q = ambient.draw().sample(primes(key_size), 2)
    d = pow(public_exponent, -1, (p - 1) * (q - 1))
    public = rsa.RSAPublicNumbers(public_exponent, p * q)
    numbers = rsa.RSAPrivateNumbers(p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), public)
    return numbers.private_key(unsafe_skip_rsa_key_validation=True)


def _ec_key(curve: ec.EllipticCurve) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(1 + ambient.draw().getrandbits(curve.key_size - 2), curve)


def ed25519_key() -> ed25519.Ed25519PrivateKey:
    return ed25519.Ed25519PrivateKey.from_private_bytes(ambient.draw().randbytes(32))


seeded_rsa = Module(rsa, generate_private_key=either(rsa.generate_private_key, _rsa_key))
seeded_ec = Module(ec, generate_private_key=either(ec.generate_private_key, _ec_key))


def _reduce_key(key: Any) -> Any:
    plain = serialization.NoEncryption()
    return _load_key, (key.private_bytes(_DER, serialization.PrivateFormat.PKCS8, plain),)


def _load_key(der: bytes) -> Any:
    return serialization.load_der_private_key(der, None, unsafe_skip_rsa_key_validation=True)


def _load_certificate(der: bytes) -> x509.Certificate:
    return x509.load_der_x509_certificate(der)


def _register_reducers() -> None:
    from cryptography.hazmat.bindings import _rust

    kinds: Any = _rust.openssl
    for kind in (kinds.rsa.RSAPrivateKey, kinds.ec.ECPrivateKey, kinds.ed25519.Ed25519PrivateKey):
        REDUCERS[kind] = _reduce_key
    REDUCERS[_rust.x509.Certificate] = lambda each: (_load_certificate, (each.public_bytes(_DER),))


_register_reducers()
