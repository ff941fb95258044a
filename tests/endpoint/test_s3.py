import gzip
import io
import random

import httpx
import pytest
from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError

ODD_KEYS = ["a b+c", "100%25", "folder/", "//doubled//", "é/日本?x=1&y#z", "<tag>\r\n", "dots/../up"]


@pytest.fixture(scope="module")
def s3(sandbox):
    client = sandbox.client("s3")
    client.create_bucket(Bucket="files")
    return client


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, verify=False) as client:
        yield client


def status_of(call, **arguments):
    with pytest.raises(ClientError) as caught:
        call(**arguments)
    return caught.value.response["ResponseMetadata"]["HTTPStatusCode"], caught.value.response["Error"]["Code"]


def test_odd_keys_are_stored_listed_and_copied(s3):
    s3.create_bucket(Bucket="odd")
    for key in ODD_KEYS:
        s3.put_object(Bucket="odd", Key=key, Body=key.encode())
        s3.copy_object(Bucket="files", Key="copy", CopySource={"Bucket": "odd", "Key": key})
        assert s3.get_object(Bucket="files", Key="copy")["Body"].read() == key.encode()
    for listing in (s3.list_objects, s3.list_objects_v2):
        assert [each["Key"] for each in listing(Bucket="odd")["Contents"]] == sorted(ODD_KEYS)
    assert s3.list_objects_v2(Bucket="odd", Prefix="a b")["Prefix"] == "a b"
    assert "a%20b%2Bc" in [
        each["Key"] for each in s3.list_objects_v2(Bucket="odd", EncodingType="url")["Contents"]
    ]


def test_heads_ranges_and_conditions_have_their_statuses(s3):
    stored = {"Bucket": "files", "Key": "digits"}
    tag = s3.put_object(**stored, Body=b"0123456789", Metadata={"owner": "me"}, ContentType="text/csv")[
        "ETag"
    ]
    head = s3.head_object(**stored)
    assert (head["ContentLength"], head["Metadata"], head["ContentType"]) == (10, {"owner": "me"}, "text/csv")
    part = s3.get_object(**stored, Range="bytes=2-4")
    assert (part["ResponseMetadata"]["HTTPStatusCode"], part["Body"].read()) == (206, b"234")
    assert status_of(s3.head_object, Bucket="files", Key="none") == (404, "404")
    assert status_of(s3.get_object, Bucket="files", Key="none") == (404, "NoSuchKey")
    assert status_of(s3.get_object, **stored, IfNoneMatch=tag) == (304, "304")
    assert status_of(s3.get_object, **stored, IfMatch='"other"') == (412, "PreconditionFailed")


def test_a_managed_transfer_works_with_parts_that_fit_an_action(served):
    data = random.Random(0).randbytes(8 * 2**20) + bytes(1000)
    with served(view="blind") as endpoint:
        s3, downloaded = endpoint.client("s3"), io.BytesIO()
        s3.create_bucket(Bucket="large")
        s3.upload_fileobj(
            io.BytesIO(data), "large", "blob", Config=TransferConfig(multipart_chunksize=5 * 2**20)
        )
        s3.download_fileobj("large", "blob", downloaded)
        assert [step.action["operation"] for step in endpoint.episode.history].count("UploadPart") == 2
    assert downloaded.getvalue() == data


def test_a_chunked_body_is_joined_and_a_gzipped_object_is_left_alone(sandbox, s3):
    chunking, packed = sandbox.client("s3"), gzip.compress(b"text" * 100)

    def as_over_https(params, **_):
        params["context"]["checksum"]["request_algorithm"]["in"] = "trailer"

    sent = []
    chunking.meta.events.register("before-call.s3.PutObject", as_over_https)
    chunking.meta.events.register("before-send", lambda request, **_: sent.append(request.headers))
    chunking.put_object(Bucket="files", Key="packed", Body=packed, ContentEncoding="gzip")

    assert "aws-chunked" in str(sent[0]["Content-Encoding"])
    fetched = s3.get_object(Bucket="files", Key="packed")
    assert (fetched["Body"].read(), fetched["ContentEncoding"]) == (packed, "gzip")
    assert fetched["ChecksumCRC32"]


@pytest.mark.parametrize("signature", ["s3", "s3v4"])
def test_presigned_urls_work_in_both_addressing_styles(sandbox, s3, http, signature):
    s3.put_object(Bucket="files", Key="shared", Body=b"hello")
    signer = sandbox.client("s3", signature_version=signature)
    url = signer.generate_presigned_url("get_object", {"Bucket": "files", "Key": "shared"})
    assert http.get(url).content == b"hello"
    assert http.get(url.replace("/files/", "/"), headers={"Host": "files.localhost"}).content == b"hello"


def test_metadata_stays_inside_its_header(sandbox, s3):
    payload = {"Bucket": "files", "Key": "meta", "Body": "", "Metadata": {"note": "a\x01b"}}
    assert (
        sandbox.episode.step(
            {"service": "s3", "operation": "PutObject", "payload": payload}
        ).operation_result.error
        is None
    )
    assert s3.head_object(Bucket="files", Key="meta")["Metadata"] == {"note": "a b"}


def test_a_buckets_location_and_acl(sandbox, s3):
    place = {"LocationConstraint": "eu-west-1"}
    sandbox.client("s3", region="eu-west-1").create_bucket(Bucket="abroad", CreateBucketConfiguration=place)
    assert s3.get_bucket_location(Bucket="abroad")["LocationConstraint"] == "eu-west-1"
    assert s3.get_bucket_location(Bucket="files")["LocationConstraint"] is None
    acl = s3.get_bucket_acl(Bucket="files")
    policy = {"Owner": acl["Owner"], "Grants": acl["Grants"]}
    s3.delete_bucket_ownership_controls(Bucket="files")
    s3.put_bucket_acl(Bucket="files", AccessControlPolicy=policy)
    assert policy["Grants"][0]["Grantee"]["Type"] == "CanonicalUser"
    assert sandbox.episode.history[-1].action["payload"]["AccessControlPolicy"] == policy
