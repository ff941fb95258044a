"""Who gets in, and what an error costs."""

import gzip
import http.client
import json
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import httpx
import pytest
from botocore.exceptions import ClientError

from cloudenv.aws.wire.http import MAX_BODY_BYTES

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"X-Amz-Target": "AmazonSQS.ListQueues"}
CBOR = {"smithy-protocol": "rpc-v2-cbor"}


def code_of(call, **arguments):
    with pytest.raises(ClientError) as caught:
        call(**arguments)
    return caught.value.response["Error"]["Code"]


def signed(endpoint, service):
    key = endpoint.variables["AWS_ACCESS_KEY_ID"]
    return {"Authorization": f"AWS4-HMAC-SHA256 Credential={key}/20260615/us-east-1/{service}/aws4_request"}


@pytest.fixture(scope="module")
def raw(sandbox):
    with httpx.Client(
        base_url=sandbox.variables["AWS_ENDPOINT_URL"], trust_env=False, verify=False
    ) as client:
        yield client


def test_assumed_credentials_act_as_the_role(sandbox):
    statement = {
        "Effect": "Allow",
        "Action": "sts:AssumeRole",
        "Principal": {"AWS": "arn:aws:iam::123456789012:root"},
    }
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    iam = sandbox.client("iam")
    arn = iam.create_role(RoleName="reader", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    iam.attach_role_policy(RoleName="reader", PolicyArn="arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess")
    credentials = sandbox.client("sts").assume_role(RoleArn=arn, RoleSessionName="me")["Credentials"]
    issued = sandbox.episode.observation.operation_result.result["Credentials"]

    s3 = sandbox.client("s3", credentials)
    assert s3.list_buckets()["Buckets"] == []
    assert code_of(s3.create_bucket, Bucket="mine") == "AccessDenied"
    assert sandbox.episode.history[-1].action["principal_arn"].endswith(":assumed-role/reader/me")
    assert credentials["Expiration"] > datetime.now(UTC) + timedelta(minutes=30)
    # The account's own key is the same in every run.
    assert code_of(sandbox.client("s3", issued).list_buckets) == "InvalidClientTokenId"
    iam.detach_role_policy(RoleName="reader", PolicyArn="arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess")
    iam.delete_role(RoleName="reader")
    assert code_of(s3.list_buckets) == "InvalidClientTokenId"


def test_a_users_key_is_listed_and_revoked_by_the_id_that_the_client_saw(sandbox):
    iam = sandbox.client("iam")
    iam.create_user(UserName="ann")
    key = iam.create_access_key(UserName="ann")["AccessKey"]
    sts = sandbox.client("sts", key)
    assert sts.get_caller_identity()["Arn"].endswith(":user/ann")
    assert iam.list_access_keys(UserName="ann")["AccessKeyMetadata"][0]["AccessKeyId"] == key["AccessKeyId"]
    iam.update_access_key(UserName="ann", AccessKeyId=key["AccessKeyId"], Status="Inactive")
    assert code_of(sts.get_caller_identity) == "InvalidClientTokenId"
    assert key["AccessKeyId"] not in repr(sandbox.episode.history)


def test_an_unknown_key_or_none_is_refused_and_costs_no_step(sandbox, raw):
    steps, stranger = sandbox.steps, {"AccessKeyId": "AKIAIOSFODNN7EXAMPLE"}
    calls = {"s3": "list_buckets", "iam": "list_roles", "sqs": "list_queues", "lambda": "list_functions"}
    for service, call in calls.items():
        assert code_of(getattr(sandbox.client(service, stranger), call)) == "InvalidClientTokenId"
    assert raw.put("/bucket").status_code == 403
    assert raw.post("/", data={"Action": "GetCallerIdentity"}).status_code == 403
    assert sandbox.steps == steps


def test_errors_are_the_exceptions_that_boto3_models(sandbox):
    sqs, functions = sandbox.client("sqs"), sandbox.client("lambda")
    with pytest.raises(sqs.exceptions.QueueDoesNotExist, match=r"AWS\.SimpleQueueService\.NonExistentQueue"):
        sqs.get_queue_url(QueueName="none")
    with pytest.raises(functions.exceptions.ResourceNotFoundException) as caught:
        functions.get_function(FunctionName="none")
    assert caught.value.response["ResponseMetadata"]["HTTPStatusCode"] == 404


def test_what_is_not_emulated_costs_one_step_and_is_not_retried(sandbox):
    steps = sandbox.steps
    assert code_of(sandbox.client("eks").list_clusters) == "UnknownService"
    assert code_of(sandbox.client("cloudformation").list_stacks) == "UnknownService"
    with pytest.raises(ClientError, match="NotImplemented") as caught:
        sandbox.client("s3").get_bucket_metadata_configuration(Bucket="any")
    assert caught.value.response["ResponseMetadata"]["RetryAttempts"] == 0
    assert sandbox.steps == steps + 3


def test_a_retry_gets_the_first_error_for_nothing(sandbox, raw):
    steps, headers = sandbox.steps, {**signed(sandbox, "s3"), "amz-sdk-invocation-id": "once"}
    answers = [raw.get("/missing", headers=headers) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [404] * 3
    assert sandbox.steps == steps + 1


@pytest.mark.parametrize(
    ("service", "request_line", "headers", "body", "said"),
    [
        ("sqs", "POST /", JSON, b"{", "could not be read"),
        ("sqs", "POST /", JSON, b"[]", "not an object"),
        ("sqs", "POST /", JSON, b"[" * 100_000, "nested too deeply"),
        ("sqs", "POST /", JSON, b'{"MaxResults": "many"}', "Invalid type"),
        ("sqs", "POST /", JSON, b'{"MaxResult": 1}', "Did you mean 'MaxResults'"),
        ("sqs", "POST /", {"X-Amz-Target": "AmazonSQS.ListQueue"}, b"", "Did you mean 'ListQueues'"),
        ("iam", "POST /", FORM, b"Action=ListRoles&MaxItems=many", "could not be read"),
        ("iam", "POST /", FORM, b"Action=ListRoles&" + b"a." * 1000, "nested deeper"),
        ("iam", "POST /", FORM, b"Action=ListRoles&PathPrefix=%ff", "could not be read"),
        ("monitoring", "POST /service/x/operation/ListMetrics", CBOR, b"\xbf\x61", "could not be read"),
        (
            "monitoring",
            "POST /",
            {**FORM, "Content-Encoding": "gzip"},
            gzip.compress(bytes(2**24), 1),
            "over the limit",
        ),
        ("s3", "PUT /b?tagging", {}, b"<Tagging>", "could not be read"),
        ("s3", "PUT /b?tagging", {}, b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE"),
        ("s3", "PUT /b/k", {"Content-Encoding": "aws-chunked"}, b"ff\r\nshort\r\n", "size that it declares"),
        ("s3", "PUT /b/k", {"Content-Encoding": "aws-chunked"}, b"-1\r\n\r\n", "size that it declares"),
        ("lambda", "GET /nowhere", {}, b"", "has no operation"),
        ("internal", "POST /", {"X-Amz-Target": "x.Submit"}, b"", "AWS's services only"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_a_step_that_names_the_cause(
    sandbox, raw, service, request_line, headers, body, said
):
    steps = sandbox.steps
    answer = raw.request(*request_line.split(), headers=signed(sandbox, service) | headers, content=body)
    assert (answer.status_code, sandbox.steps) == (400, steps + 1)
    assert said.encode() in answer.content


def test_a_body_over_the_limit_is_refused_before_it_is_sent(sandbox):
    connection = http.client.HTTPConnection(
        urlsplit(sandbox.variables["AWS_ENDPOINT_URL"]).netloc, timeout=30
    )
    connection.request(
        "PUT", "/b/k", headers={**signed(sandbox, "s3"), "Content-Length": str(MAX_BODY_BYTES + 1)}
    )
    answer = connection.getresponse()
    assert (answer.status, b"over the limit of 9 MiB" in answer.read()) == (413, True)
    connection.close()


def test_a_body_of_undeclared_length_is_refused_on_passing_the_limit(sandbox, raw):
    chunks = (bytes(2**20) for _ in range(10))
    assert raw.put("/b/k", headers=signed(sandbox, "s3"), content=chunks).status_code == 413
