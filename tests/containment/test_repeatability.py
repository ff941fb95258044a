"""Keys are the same in every run, and are real: other code can load and verify them."""

import base64
import os
import subprocess
import sys
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding

from cloudenv.aws.containment._keys import primes

ROOT = Path(__file__).parents[2]
AUTHORITY = (
    "arn:aws:acm-pca:us-east-1:123456789012:certificate-authority/12345678-1234-1234-1234-123456789012"
)


def twice(aws, call, **payload):
    twin = aws.fork()
    result = aws(call, **payload)
    assert twin(call, **payload) == result
    return result


@pytest.mark.parametrize(
    ("spec", "algorithm", "checks"),
    [
        ("RSA_2048", "RSASSA_PSS_SHA_256", (padding.PSS(padding.MGF1(hashes.SHA256()), 32), hashes.SHA256())),
        ("RSA_3072", "RSASSA_PSS_SHA_512", (padding.PSS(padding.MGF1(hashes.SHA512()), 64), hashes.SHA512())),
        ("RSA_4096", "RSASSA_PKCS1_V1_5_SHA_256", (padding.PKCS1v15(), hashes.SHA256())),
        ("ECC_NIST_P384", "ECDSA_SHA_384", (ec.ECDSA(hashes.SHA384()),)),
    ],
)
def test_kms_signatures(aws, spec, algorithm, checks):
    key = twice(aws, "kms CreateKey", KeySpec=spec, KeyUsage="SIGN_VERIFY")["KeyMetadata"]["KeyId"]
    request = {"KeyId": key, "Message": "m", "SigningAlgorithm": algorithm}
    signature = twice(aws, "kms Sign", **request)["Signature"]
    assert aws("kms Verify", **request, Signature=signature)["SignatureValid"]
    public = base64.b64decode(aws("kms GetPublicKey", KeyId=key)["PublicKey"]["base64"])
    serialization.load_der_public_key(public).verify(base64.b64decode(signature["base64"]), b"m", *checks)


@pytest.mark.parametrize(
    ("kind", "load"),
    [("rsa", serialization.load_pem_private_key), ("ed25519", serialization.load_ssh_private_key)],
)
def test_ec2_key_pairs(aws, kind, load):
    first, second = (
        twice(aws, "ec2 CreateKeyPair", KeyName=name, KeyType=kind)["KeyMaterial"] for name in "ab"
    )
    assert load(first.encode(), None).public_key() != load(second.encode(), None).public_key()


def test_an_exported_certificate(aws):
    arn = twice(aws, "acm RequestCertificate", DomainName="example.com", CertificateAuthorityArn=AUTHORITY)
    exported = twice(aws, "acm ExportCertificate", **arn, Passphrase="passphrase")
    key = serialization.load_pem_private_key(exported["PrivateKey"].encode(), b"passphrase")
    assert x509.load_pem_x509_certificate(exported["Certificate"].encode()).public_key() == key.public_key()


@pytest.mark.parametrize("key_size", [2048, 3072, 4096])
def test_the_known_primes_have_no_small_factor(key_size):
    assert len(set(primes(key_size))) == 128
    assert all(prime % small for prime in primes(key_size) for small in range(2, 300))
    assert pow(2, primes(key_size)[-1] - 1, primes(key_size)[-1]) == 1


def test_a_slice_of_the_sweep():
    command = [sys.executable, ROOT / "scripts" / "sweep", "cognito-idp", "ses", "--extremes", "1"]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.endswith(" 0 problems\n")
    assert " 0 succeeded" not in run.stdout
