"""A bucket's defaults, settings, ACLs and events."""

import json

import pytest

from cloudenv.aws import access
from cloudenv.aws.account import BUILD_SEED
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.engine import new_account
from cloudenv.iam import Principal

DATA = {"Bucket": "data"}
OBJECT = DATA | {"Key": "k"}
OBJECTS = "arn:aws:s3:::data/*"
JOBS = f"arn:aws:sqs:us-east-1:{ACCOUNT_ID}:jobs"
JOBS_URL = f"https://sqs.us-east-1.amazonaws.com/{ACCOUNT_ID}/jobs"
VERSIONED = {"VersioningConfiguration": {"Status": "Enabled"}}
EXPIRING = {"ID": "old", "Status": "Enabled", "Filter": {}, "Expiration": {"Days": 7}}
COPYING = {
    "ID": "copy",
    "Status": "Enabled",
    "Filter": {"Prefix": "img/"},
    "DeleteMarkerReplication": {"Status": "Disabled"},
    "Destination": {"Bucket": "arn:aws:s3:::spare"},
}
REPORT = {"S3BucketDestination": {"Bucket": "arn:aws:s3:::data", "Format": "CSV"}}


def lifecycle(**changes):
    return "s3 PutBucketLifecycleConfiguration", {"LifecycleConfiguration": {"Rules": [EXPIRING | changes]}}


def notifying(*events, arn=JOBS, **affixes):
    rules = [{"Name": name, "Value": value} for name, value in affixes.items()]
    entry = {"QueueArn": arn, "Events": list(events), "Filter": {"Key": {"FilterRules": rules}}}
    return "s3 PutBucketNotificationConfiguration", {
        "NotificationConfiguration": {"QueueConfigurations": [entry]}
    }


def open_up(aws):
    aws("s3 DeletePublicAccessBlock", **DATA)
    aws("s3 DeleteBucketOwnershipControls", **DATA)


def listen(aws, *events, **affixes):
    policy = aws.policy("sqs:SendMessage", JOBS, Principal="*")
    aws("sqs SetQueueAttributes", QueueUrl=JOBS_URL, Attributes={"Policy": policy})
    if events:
        call, payload = notifying(*events, **affixes)
        aws(call, **DATA, **payload, SkipDestinationValidation=True)


def heard(aws):
    messages = aws("sqs ReceiveMessage", QueueUrl=JOBS_URL, MaxNumberOfMessages=10).get("Messages", [])
    return [json.loads(each["Body"]) for each in messages]


@pytest.mark.parametrize(
    ("call", "payload", "code"),
    [
        ("s3 PutBucketAcl", {"ACL": "public-read"}, "AccessDenied"),
        ("s3 PutBucketAcl", {"ACL": "private"}, "AccessControlListNotSupported"),
        ("s3 PutBucketAcl", {}, "MissingSecurityHeader"),
        ("s3 PutBucketAcl", {"GrantRead": "id=me"}, "InvalidArgument"),
        ("s3 PutBucketAcl", {"AccessControlPolicy": {}}, "MalformedACLError"),
        ("s3 PutObject", {"Key": "k", "ACL": "bucket-owner-full-control"}, None),
        ("s3 PutObject", {"Key": "k", "ExpectedBucketOwner": "444455556666"}, "AccessDenied"),
        ("s3 DeleteBucket", {"ExpectedBucketOwner": "me"}, "InvalidBucketOwnerAWSAccountID"),
        ("s3 HeadBucket", {"ExpectedBucketOwner": "444455556666"}, "403"),
        ("s3 HeadBucket", {"ExpectedBucketOwner": ACCOUNT_ID}, None),
        ("s3 CreateBucket", {}, None),
        (
            "s3 CreateBucket",
            {"CreateBucketConfiguration": {"LocationConstraint": "EU"}},
            "BucketAlreadyOwnedByYou",
        ),
        ("s3 CreateBucket", {"Bucket": "new", "ACL": "public-read"}, "InvalidBucketAclWithObjectOwnership"),
        (
            "s3 CreateBucket",
            {"Bucket": "new", "ACL": "public-read", "ObjectOwnership": "ObjectWriter"},
            "InvalidBucketAclWithBlockPublicAccessError",
        ),
        ("s3 PutBucketTagging", {"Tagging": {"TagSet": [{"Key": "a", "Value": "b,c"}]}}, "InvalidTag"),
        ("s3 PutBucketVersioning", {"VersioningConfiguration": {"Status": "enabled"}}, "MalformedXML"),
        (
            "s3 PutBucketWebsite",
            {"WebsiteConfiguration": {"IndexDocument": {"Suffix": "/a"}}},
            "InvalidArgument",
        ),
        ("s3 PutBucketCors", {"CORSConfiguration": {"CORSRules": []}}, "MalformedXML"),
        ("s3 GetBucketMetricsConfiguration", {"Id": "x"}, "NoSuchConfiguration"),
        (*lifecycle(Filter={"Prefix": "a", "ObjectSizeLessThan": 5}), "MalformedXML"),
        (*lifecycle(Expiration={"Date": "2030-01-01T02:00:00Z"}), "InvalidArgument"),
        (*lifecycle(Transitions=[{"Days": 7, "StorageClass": "GLACIER"}]), "InvalidArgument"),
        (*notifying("s3:ObjectCreated:*", arn="jobs"), "InvalidArgument"),
        (*notifying("s3:ObjectCreated:*", infix="a"), "InvalidArgument"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_new_bucket_refuses(shop, call, payload, code):
    assert shop.error(call, **DATA | payload) == code


def test_a_tasks_bucket_has_the_older_defaults():
    account = new_account(seed=BUILD_SEED)
    account.call("s3", "CreateBucket", DATA)
    config = account.inventory.get("s3:data").config
    assert not config["blocks_public_access"] and not config["settings"]


def test_a_restricted_bucket_keeps_strangers_out(shop):
    def is_open():
        return access.decide(shop.account.inventory, Principal.anonymous(), "s3:GetObject", OBJECTS).allowed

    open_up(shop)
    shop("s3 PutBucketPolicy", **DATA, Policy=shop.policy("s3:GetObject", OBJECTS, Principal="*"))
    assert is_open()
    shop("s3 PutPublicAccessBlock", **DATA, PublicAccessBlockConfiguration={"RestrictPublicBuckets": True})
    assert not is_open()


def test_an_acl_is_one_versions_and_shows_in_the_bucket(shop):
    open_up(shop)
    shop("s3 PutBucketVersioning", **DATA, **VERSIONED)
    shop("s3 PutBucketAcl", **DATA, ACL="log-delivery-write")
    old, new = (shop("s3 PutObject", **OBJECT)["VersionId"] for _ in range(2))
    shop("s3 PutObjectAcl", **OBJECT, VersionId=old, ACL="public-read")
    assert [len(shop("s3 GetObjectAcl", **OBJECT, VersionId=id)["Grants"]) for id in (old, new)] == [2, 1]
    assert shop.config("s3:data")["acl_grantees"]
    shop("s3 PutPublicAccessBlock", **DATA, PublicAccessBlockConfiguration={"IgnorePublicAcls": True})
    assert len(shop("s3 GetObjectAcl", **OBJECT, VersionId=old)["Grants"]) == 1


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        ("Metrics", {"Filter": {"Prefix": "a"}}),
        ("Analytics", {"StorageClassAnalysis": {}}),
        (
            "IntelligentTiering",
            {"Status": "Enabled", "Tierings": [{"Days": 90, "AccessTier": "ARCHIVE_ACCESS"}]},
        ),
        (
            "Inventory",
            {
                "Destination": REPORT,
                "IsEnabled": True,
                "IncludedObjectVersions": "All",
                "Schedule": {"Frequency": "Daily"},
            },
        ),
    ],
)
def test_configurations_with_ids(shop, kind, document):
    name, before = f"{kind}Configuration", shop.config("s3:data")
    for id in "ba":
        shop(f"s3 PutBucket{name}", **DATA, Id=id, **{name: {"Id": id, **document}})
    assert shop.config("s3:data") != before
    assert shop(f"s3 GetBucket{name}", **DATA, Id="b") == {name: {"Id": "b", **document}}
    assert [each["Id"] for each in shop(f"s3 ListBucket{name}s", **DATA)[f"{name}List"]] == ["a", "b"]
    for id in "ab":
        shop(f"s3 DeleteBucket{name}", **DATA, Id=id)
    assert shop.config("s3:data") == before


def test_replication_needs_versions_at_both_ends(shop):
    given = {"ReplicationConfiguration": {"Role": "arn:aws:iam::123456789012:role/bare", "Rules": [COPYING]}}
    shop("s3 CreateBucket", Bucket="spare")
    for bucket in ("data", "spare"):
        assert shop.error("s3 PutBucketReplication", **DATA, **given) == "InvalidRequest"
        shop("s3 PutBucketVersioning", Bucket=bucket, **VERSIONED)
    shop("s3 PutBucketReplication", **DATA, **given)
    assert shop("s3 GetBucketReplication", **DATA) == given
    assert "replication" in shop.config("s3:data")["settings"]


def test_a_page_of_buckets_follows_the_last_name(shop):
    for name in ("logs-b", "logs-a"):
        shop("s3 CreateBucket", Bucket=name)
    first = shop("s3 ListBuckets", Prefix="logs", MaxBuckets=1)
    shop("s3 DeleteBucket", Bucket="logs-a")
    second = shop("s3 ListBuckets", Prefix="logs", ContinuationToken=first["ContinuationToken"])
    assert [each["Name"] for each in first["Buckets"] + second["Buckets"]] == ["logs-a", "logs-b"]
    assert "ContinuationToken" not in second


def test_lifecycle_rules_date_objects_and_abort_uploads(shop):
    call, payload = lifecycle(AbortIncompleteMultipartUpload={"DaysAfterInitiation": 1})
    shop(call, **DATA, **payload)
    assert shop("s3 PutObject", **OBJECT)["Expiration"].endswith('00:00:00 GMT", rule-id="old"')
    shop("s3 CreateMultipartUpload", **OBJECT)
    shop.account.advance(2 * 86_400)
    assert not shop("s3 ListMultipartUploads", **DATA).get("Uploads")


@pytest.mark.parametrize(
    ("affixes", "keys"),
    [
        ({"Prefix": "dt%3D1/"}, ["dt%3D1/a+b.csv"]),
        ({"SUFFIX": "+b.csv", "prefix": ""}, ["dt%3D1/a+b.csv"]),
        ({"prefix": "dt=1/"}, []),
    ],
)
def test_keys_and_filters_are_encoded(shop, affixes, keys):
    listen(shop, "s3:ObjectCreated:*", **affixes)
    shop("s3 PutObject", **DATA, Key="dt=1/a b.csv")
    assert [each["Records"][0]["s3"]["object"]["key"] for each in heard(shop)] == keys


def test_each_call_is_announced_once(shop):
    listen(shop, "s3:ObjectCreated:*", "s3:ObjectRemoved:*", "s3:ObjectTagging:*")
    shop("s3 PutBucketVersioning", **DATA, **VERSIONED)
    version = shop("s3 PutObject", **OBJECT)["VersionId"]
    upload = OBJECT | {"UploadId": shop("s3 CreateMultipartUpload", **OBJECT)["UploadId"]}
    part = {"PartNumber": 1, "ETag": shop("s3 UploadPart", **upload, PartNumber=1, Body="x")["ETag"]}
    shop("s3 CompleteMultipartUpload", **upload, MultipartUpload={"Parts": [part]})
    shop("s3 DeleteObject", **OBJECT)
    shop("s3 DeleteObject", **OBJECT, VersionId=version)
    records = sorted(
        (each["Records"][0] for each in heard(shop)), key=lambda it: it["s3"]["object"]["sequencer"]
    )
    assert [each["eventName"].partition(":")[2] for each in records] == [
        *("Put", "CompleteMultipartUpload", "DeleteMarkerCreated", "Delete")
    ]
    assert records[0]["s3"]["object"]["versionId"] == records[3]["s3"]["object"]["versionId"] == version


def test_the_bus_hears_why_an_object_went(shop):
    listen(shop)
    shop(
        "s3 PutBucketNotificationConfiguration",
        **DATA,
        NotificationConfiguration={"EventBridgeConfiguration": {}},
    )
    shop("events PutRule", Name="gone", EventPattern='{"detail-type": ["Object Deleted"]}')
    shop("events PutTargets", Rule="gone", Targets=[{"Id": "jobs", "Arn": JOBS}])
    call, payload = lifecycle(Expiration={"Days": 1})
    shop(call, **DATA, **payload)
    shop("s3 PutObject", **DATA, Key="a b")
    shop.account.advance(2 * 86_400)
    [detail] = [each["detail"] for each in heard(shop)]
    assert (detail["object"]["key"], detail["reason"]) == ("a b", "Lifecycle Expiration")
    assert detail["deletion-type"] == "Permanently Deleted"
