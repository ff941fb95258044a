"""The checksums of objects and parts. One that arrives without any gets CRC64NVME."""

import hashlib
import zlib
from base64 import b64decode, b64encode
from typing import Any

from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.errors import AwsError
from cloudenv.aws.services.s3 import crc
from cloudenv.aws.services.s3.errors import invalid_request
from cloudenv.models import Json

DEFAULT = "CRC64NVME"
WHOLE, COMPOSITE = "FULL_OBJECT", "COMPOSITE"
_POLYNOMIALS = {"CRC32C": crc.CRC32C, "CRC64NVME": crc.CRC64NVME}
_ALGORITHMS = ("CRC32", *_POLYNOMIALS, "MD5", "SHA1", "SHA256", "SHA512", "XXHASH3", "XXHASH64", "XXHASH128")


def compute(algorithm: str, data: bytes) -> str:
    charge(len(data) // (50 if algorithm in _POLYNOMIALS else 500))
    if algorithm in _POLYNOMIALS:
        digest = crc.digest(_POLYNOMIALS[algorithm], data)
    elif algorithm == "CRC32":
        digest = zlib.crc32(data).to_bytes(4)
    elif algorithm.startswith("XX"):
        raise AwsError("NotImplemented", f"The checksum {algorithm} is not supported.", 501)
    else:
        digest = hashlib.new(algorithm.lower(), data, usedforsecurity=False).digest()
    return b64encode(digest).decode()


def decoded(text: str) -> bytes:
    """Empty unless it is base64."""
    try:
        return b64decode(text, validate=True)
    except ValueError:
        return b""


def given_in(params: Json) -> dict[str, str]:
    return {each: params[f"Checksum{each}"] for each in _ALGORITHMS if f"Checksum{each}" in params}


def algorithm_in(params: Json) -> str:
    return next(iter(given_in(params)), None) or str(params.get("ChecksumAlgorithm", "")).upper()


def verified(params: Json, algorithm: str) -> str:
    """The body's checksum, which must be the one that the request gives."""
    body, given = params.get("Body", b""), given_in(params)
    if len(given) > 1:
        raise invalid_request("A request may carry only one checksum.")
    if (md5 := params.get("ContentMD5")) is not None:
        _check_md5(md5, compute("MD5", body))
    value = compute(algorithm, body)
    claimed = given.get(algorithm, value)
    if len(decoded(claimed)) != len(decoded(value)):
        raise invalid_request(f"Value for x-amz-checksum-{algorithm.lower()} header is invalid.")
    if claimed != value:
        raise mismatch(algorithm)
    return value


def _check_md5(claimed: str, actual: str) -> None:
    if len(decoded(claimed)) != len(decoded(actual)):
        details: Json = {"Content-MD5": claimed}
        raise AwsError("InvalidDigest", "The Content-MD5 is not an MD5 digest in base64.", **details)
    if claimed != actual:
        message = "The Content-MD5 is not that of the body."
        raise AwsError("BadDigest", message, CalculatedDigest=actual, ExpectedDigest=claimed)


def mismatch(algorithm: str) -> AwsError:
    return AwsError("BadDigest", f"The {algorithm} you specified did not match the calculated checksum.")


def keep(stored: Any, algorithm: str, value: str, kind: str = WHOLE) -> None:
    stored.checksum_algorithm, stored.checksum_value, stored.checksum_type = algorithm, value, kind


def kind_of(stored: Any) -> tuple[str, str]:
    """The algorithm and the type. What moto's other services write comes with neither."""
    return stored.checksum_algorithm or DEFAULT, stored.checksum_type or WHOLE


def fields(stored: Any) -> Json:
    algorithm, kind = kind_of(stored)
    value = stored.checksum_value or compute(algorithm, stored.value)
    return {f"Checksum{algorithm}": value, "ChecksumType": kind}
