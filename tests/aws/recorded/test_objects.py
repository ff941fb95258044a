import base64
import hashlib
import random

import pytest

from cloudenv.aws.errors import AwsError
from cloudenv.aws.services.s3 import crc

DAY = 86_400
LATER, LATEST = "2031-01-10T00:00:00Z", "2031-01-20T00:00:00Z"
OWN_KEY = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": "k" * 32}
COPY = {"Key": "copy", "CopySource": "files/a"}


class Bucket:
    """Calls on the bucket `files`, and on its key `a` where they take one."""

    def __init__(self, aws):
        self.aws = aws

    def __call__(self, operation, **params):
        is_on_the_bucket = "Bucket" in operation or operation.endswith(
            ("Objects", "V2", "Versions", "Uploads")
        )
        key = {} if is_on_the_bucket or "Configuration" in operation else {"Key": "a"}
        return self.aws(f"s3 {operation}", **{"Bucket": "files", **key, **params})

    def error(self, operation, **params):
        try:
            self(operation, **params)
        except AwsError as error:
            return error.code
        return None

    def versioning(self, status):
        self("PutBucketVersioning", VersioningConfiguration={"Status": status})

    def bodies(self):
        versions = self("ListObjectVersions").get("Versions", ())
        return [self("GetObject", VersionId=each["VersionId"])["Body"] for each in versions]


@pytest.fixture
def s3(aws):
    bucket = Bucket(aws)
    bucket("CreateBucket")
    bucket("PutObject", Body="0123456789")
    return bucket


@pytest.fixture
def locking(s3):
    s3.versioning("Enabled")
    s3("PutObjectLockConfiguration", ObjectLockConfiguration={"ObjectLockEnabled": "Enabled"})
    return s3


@pytest.mark.parametrize(
    ("operation", "params", "code"),
    [
        ("GetObject", {"Key": "none"}, "NoSuchKey"),
        ("HeadObject", {"Key": "none"}, "404"),
        ("GetObject", {"VersionId": "what"}, "InvalidArgument"),
        ("GetObject", {"Range": "bytes=10-"}, "InvalidRange"),
        ("GetObject", {"PartNumber": 2}, "InvalidPartNumber"),
        ("GetObject", {"IfMatch": "other"}, "PreconditionFailed"),
        ("GetObject", {"IfNoneMatch": "*"}, "304"),
        ("GetObject", {"IfModifiedSince": LATER}, None),
        ("GetObject", OWN_KEY, "InvalidRequest"),
        ("PutObject", {"IfNoneMatch": "*"}, "PreconditionFailed"),
        ("PutObject", {"Key": "none", "IfMatch": "other"}, "NoSuchKey"),
        ("PutObject", {"ChecksumCRC32": "AAAAAQ=="}, "BadDigest"),
        ("PutObject", {"ContentMD5": "short"}, "InvalidDigest"),
        ("PutObject", {"ChecksumAlgorithm": "XXHASH3"}, "NotImplemented"),
        ("PutObject", {"StorageClass": "OUTPOSTS"}, "InvalidStorageClass"),
        ("PutObject", {"Tagging": "a=1&a=2"}, "InvalidArgument"),
        ("PutObject", {"Tagging": "aws:a=1"}, "InvalidTag"),
        ("PutObject", {"Metadata": {"a": "x" * 2048}}, "MetadataTooLarge"),
        ("PutObject", {"ObjectLockLegalHoldStatus": "ON"}, "InvalidRequest"),
        ("CopyObject", {"CopySource": "files/a"}, "InvalidRequest"),
        ("CopyObject", {"CopySource": "files/a", "StorageClass": "STANDARD"}, None),
        ("CopyObject", COPY | {"CopySourceIfMatch": "other"}, "PreconditionFailed"),
        ("DeleteObject", {"IfMatch": "other"}, "PreconditionFailed"),
        ("DeleteObject", {"BypassGovernanceRetention": True}, "InvalidArgument"),
        ("RestoreObject", {"RestoreRequest": {"Days": 1}}, "InvalidObjectState"),
        ("UploadPart", {"UploadId": "none", "PartNumber": 1}, "NoSuchUpload"),
        (
            "CreateMultipartUpload",
            {"ChecksumAlgorithm": "SHA1", "ChecksumType": "FULL_OBJECT"},
            "InvalidRequest",
        ),
        ("ListObjectsV2", {"ContinuationToken": "made up"}, "InvalidArgument"),
    ],
)
def test_refusals(s3, operation, params, code):
    assert s3.error(operation, **params) == code


@pytest.mark.parametrize(
    ("span", "body"), [("2-3", "23"), ("8-", "89"), ("-3", "789"), ("7-99", "789"), ("3-2", "0123456789")]
)
def test_ranges(s3, span, body):
    found = s3("GetObject", Range=f"bytes={span}", ChecksumMode="ENABLED")
    assert (found["Body"], "ChecksumCRC64NVME" in found) == (body, len(body) == 10)


@pytest.mark.parametrize(
    ("polynomial", "check"), [(crc.CRC32C, "e3069283"), (crc.CRC64NVME, "ae8b14860a799888")]
)
def test_cyclic_checks(polynomial, check):
    assert crc.digest(polynomial, b"123456789").hex() == check
    # Whatever the data, following it with its own check gives one constant.
    samples = [random.Random(size).randbytes(size) for size in (0, 6143, 6144, 20_001)]
    assert len({crc.digest(polynomial, each + crc.digest(polynomial, each)[::-1]) for each in samples}) == 1


def test_suspending_keeps_every_version_but_the_null_one(s3):
    s3.versioning("Enabled")
    s3("PutObject", Body="kept")
    s3.versioning("Suspended")
    s3("PutObject", Body="new")
    assert s3.bodies() == ["new", "kept"]
    assert s3("DeleteObject") == {"DeleteMarker": True, "VersionId": "null"}
    assert (s3.bodies(), s3.error("GetObject")) == (["kept"], "NoSuchKey")


def test_expiry_brings_back_no_older_version(s3):
    s3.versioning("Enabled")
    s3("PutObject", Body="old")
    s3.versioning("Suspended")
    s3("PutObject", Body="new")
    rule = {"ID": "all", "Status": "Enabled", "Filter": {"Prefix": ""}, "Expiration": {"Days": 1}}
    s3("PutBucketLifecycleConfiguration", LifecycleConfiguration={"Rules": [rule]})
    s3.aws.account.advance(2 * DAY)
    assert (s3.bodies(), s3.error("GetObject")) == (["old"], "NoSuchKey")


def test_tags_follow_a_copy_and_not_an_overwrite(s3):
    s3("PutObject", Tagging="stage=raw")
    s3("CopyObject", **COPY)
    s3("PutObject")
    assert [len(s3("GetObjectTagging", Key=key)["TagSet"]) for key in ("copy", "a")] == [1, 0]


@pytest.mark.parametrize(
    ("mode", "change", "bypass", "code"),
    [
        ("COMPLIANCE", {"Mode": "COMPLIANCE", "RetainUntilDate": LATEST}, False, None),
        ("COMPLIANCE", {"Mode": "GOVERNANCE", "RetainUntilDate": LATEST}, True, "AccessDenied"),
        ("COMPLIANCE", {}, True, "AccessDenied"),
        ("GOVERNANCE", {}, False, "AccessDenied"),
        ("GOVERNANCE", {}, True, None),
    ],
)
def test_changing_a_retention(locking, mode, change, bypass, code):
    version = locking("PutObject", ObjectLockMode=mode, ObjectLockRetainUntilDate=LATER)["VersionId"]
    assert locking.error("DeleteObject", VersionId=version) == "AccessDenied"
    assert locking.error("PutObjectRetention", Retention=change, BypassGovernanceRetention=bypass) == code


def test_a_restore_takes_time_and_lapses(s3):
    s3("PutObject", StorageClass="GLACIER")
    s3("RestoreObject", RestoreRequest={"Days": 1})
    assert s3.error("RestoreObject", RestoreRequest={"Days": 1}) == "RestoreAlreadyInProgress"
    for wait, code in ((60, "InvalidObjectState"), (DAY / 4, None), (2 * DAY, "InvalidObjectState")):
        s3.aws.account.advance(wait)
        assert s3.error("GetObject") == code


def test_a_customers_key_is_needed_to_read(s3):
    s3("CopyObject", CopySource="files/a", **OWN_KEY)
    other = OWN_KEY | {"SSECustomerKey": "x" * 32}
    assert [s3.error("GetObject", **key) for key in ({}, other, OWN_KEY)] == [
        "InvalidRequest",
        "AccessDenied",
        None,
    ]
    account = s3.aws.account
    assert account.inspect(lambda: account.stores("s3")["s3:files"].at("a"))[0].obstacle


def test_an_older_version_needs_its_own_key(s3):
    key = s3.aws("kms CreateKey")["KeyMetadata"]
    s3.versioning("Enabled")
    written = s3("PutObject", ServerSideEncryption="aws:kms", SSEKMSKeyId=key["KeyId"])
    assert written["SSEKMSKeyId"] == key["Arn"]
    assert s3("PutObject")["ETag"] != written["ETag"]
    s3.aws("kms DisableKey", KeyId=key["KeyId"])
    assert s3.error("GetObject", VersionId=written["VersionId"]) == "KMS.DisabledException"


def test_an_upload_in_parts(s3):
    upload = {"UploadId": s3("CreateMultipartUpload", ChecksumAlgorithm="SHA256")["UploadId"]}
    part = s3("UploadPartCopy", CopySource="files/a", CopySourceRange="bytes=0-2", PartNumber=4, **upload)
    named = {"PartNumber": 4, "ETag": part["CopyPartResult"]["ETag"]}
    assert (
        s3.error("CompleteMultipartUpload", MultipartUpload={"Parts": [named]}, **upload) == "InvalidRequest"
    )
    named["ChecksumSHA256"] = part["CopyPartResult"]["ChecksumSHA256"]
    done = s3("CompleteMultipartUpload", MultipartUpload={"Parts": [named]}, **upload)
    twice = hashlib.sha256(hashlib.sha256(b"012").digest()).digest()
    assert done["ChecksumSHA256"] == f"{base64.b64encode(twice).decode()}-1"
    assert (s3("GetObject", PartNumber=1)["Body"], s3("ListMultipartUploads").get("Uploads")) == ("012", None)


def test_pages_pass_each_key_and_prefix_once(s3):
    for key in ("b/1", "b/2", "c", "d/1"):
        s3("PutObject", Key=key)
    seen, token = [], {}
    for _ in range(4):
        page = s3("ListObjectsV2", Delimiter="/", MaxKeys=1, **token)
        seen += [each.get("Key") or each["Prefix"] for each in page.get("Contents") or page["CommonPrefixes"]]
        token = {"ContinuationToken": page.get("NextContinuationToken")}
    assert (seen, page["IsTruncated"]) == (["a", "b/", "c", "d/"], False)
