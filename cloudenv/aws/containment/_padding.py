"""Signatures and RSA ciphertexts that are the same in every run. Each function takes KMS's name for an algorithm.

OpenSSL cannot be given a salt or a seed, so PSS and OAEP are done here, as RFC 8017 has them.
"""

import hashlib
from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, utils

from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.meter import charge

_WORK_TO_VALIDATE = 20_000


def _hash(algorithm: str) -> Any:
    return getattr(hashes, f"SHA{algorithm.rpartition('_')[2]}")()


def _digest(algorithm: str, data: bytes) -> bytes:
    return bytes(hashlib.new(_hash(algorithm).name, data).digest())


def _mask(algorithm: str, seed: bytes, size: int) -> int:
    blocks = range(size // _hash(algorithm).digest_size + 1)
    return int.from_bytes(b"".join(_digest(algorithm, seed + n.to_bytes(4)) for n in blocks)[:size])


def _scheme(algorithm: str) -> tuple[Any, ...]:
    hash = _hash(algorithm)
    if algorithm.startswith("ECDSA"):
        return (ec.ECDSA(utils.Prehashed(hash), deterministic_signing=True),)
    pad = padding.PSS(padding.MGF1(hash), hash.digest_size) if "PSS" in algorithm else padding.PKCS1v15()
    return pad, utils.Prehashed(hash)


def sign(private: Any, digest: bytes, algorithm: str) -> bytes:
    if "PSS" not in algorithm:
        return bytes(private.sign(digest, *_scheme(algorithm)))
    size, salt = private.key_size // 8, ambient.draw().randbytes(len(digest))
    salted, block_size = _digest(algorithm, bytes(8) + digest + salt), size - len(digest) - 1
    masked = int.from_bytes(b"\x01" + salt) ^ _mask(algorithm, salted, block_size)
    masked %= 2 ** (8 * block_size - 1)
    encoded, key = int.from_bytes(masked.to_bytes(block_size) + salted + b"\xbc"), private.private_numbers()
    by_p, by_q = pow(encoded, key.dmp1, key.p), pow(encoded, key.dmq1, key.q)
    return int(by_q + (by_p - by_q) * key.iqmp % key.p * key.q).to_bytes(size)


def verify(public: Any, signature: bytes, digest: bytes, algorithm: str) -> None:
    public.verify(signature, digest, *_scheme(algorithm))


def room_in(public: Any, algorithm: str) -> int:
    return int(public.key_size // 8 - 2 * _hash(algorithm).digest_size - 2)


def encrypt(public: Any, plaintext: bytes, algorithm: str) -> bytes:
    label = _digest(algorithm, b"")
    block = label + bytes(room_in(public, algorithm) - len(plaintext)) + b"\x01" + plaintext
    seed = ambient.draw().randbytes(len(label))
    masked = (int.from_bytes(block) ^ _mask(algorithm, seed, len(block))).to_bytes(len(block))
    masked_seed = (int.from_bytes(seed) ^ _mask(algorithm, masked, len(seed))).to_bytes(len(seed))
    key = public.public_numbers()
    return int(pow(int.from_bytes(masked_seed + masked), key.e, key.n)).to_bytes(public.key_size // 8)


def decrypt(private: Any, ciphertext: bytes, algorithm: str) -> bytes:
    hash = _hash(algorithm)
    return bytes(private.decrypt(ciphertext, padding.OAEP(padding.MGF1(hash), hash, None)))


def validated(der: bytes) -> Any:
    """A private key from outside."""
    charge(_WORK_TO_VALIDATE)
    return serialization.load_der_private_key(der, None)
