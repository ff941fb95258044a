"""KMS, Secrets Manager, parameters, Kinesis and Firehose, as AWS answers."""

import base64
import hashlib
import json

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from cloudenv.aws.names import arn

DAY = 86_400
THERE = "eu-west-1"
INVALID, USAGE = "ValidationException", "InvalidKeyUsageException"
TOKEN, CLICKS = {"SecretId": "token"}, {"StreamName": "clicks"}
FIRST_SHARD = "shardId-000000000000"


def new_key(aws, **settings):
    return {"KeyId": aws("kms CreateKey", **settings)["KeyMetadata"]["KeyId"]}


def described(aws, key):
    return aws("kms DescribeKey", **key)["KeyMetadata"]


def tags(*names):
    return [{"TagKey": name, "TagValue": "v"} for name in names]


@pytest.mark.parametrize(
    ("kind", "operation", "payload", "code"),
    [
        ({}, "TagResource", {"Tags": tags("a", "a")}, "TagException"),
        ({"Tags": tags("first")}, "TagResource", {"Tags": tags(*map(str, range(50)))}, "TagException"),
        ({}, "Sign", {"Message": "m", "SigningAlgorithm": "ECDSA_SHA_256"}, USAGE),
        ({}, "Encrypt", {"Plaintext": "m", "EncryptionAlgorithm": "RSAES_OAEP_SHA_1"}, USAGE),
        ({}, "Encrypt", {"Plaintext": "m", "DryRun": True}, "DryRunOperationException"),
        ({}, "GetPublicKey", {}, "UnsupportedOperationException"),
        ({}, "ReplicateKey", {"ReplicaRegion": THERE}, "UnsupportedOperationException"),
        ({}, "RetireGrant", {"GrantId": "absent"}, "NotFoundException"),
        ({}, "GetKeyPolicy", {}, None),
        ({"Origin": "EXTERNAL"}, "Encrypt", {"Plaintext": "m"}, "KMSInvalidStateException"),
        ({"Origin": "EXTERNAL"}, "EnableKey", {}, "KMSInvalidStateException"),
    ],
)
def test_what_a_key_refuses(aws, kind, operation, payload, code):
    assert aws.error(f"kms {operation}", **new_key(aws, **kind), **payload) == code


@pytest.mark.parametrize(
    ("call", "payload", "code"),
    [
        ("kms CreateKey", {"KeySpec": "HMAC_256"}, INVALID),
        ("kms CreateKey", {"KeySpec": "ECC_NIST_P256", "KeyUsage": "ENCRYPT_DECRYPT"}, INVALID),
        ("kms GenerateRandom", {}, INVALID),
        ("kms DisableKey", {"KeyId": "alias/on"}, "InvalidArnException"),
        ("kms DeleteAlias", {"AliasName": "alias/aws/s3"}, "InvalidAliasNameException"),
        ("secretsmanager DescribeSecret", {"SecretId": "a name"}, INVALID),
        ("secretsmanager RotateSecret", TOKEN, "InvalidRequestException"),
        (
            "secretsmanager RotateSecret",
            TOKEN | {"RotationLambdaARN": arn("lambda", "function:work")},
            "AccessDeniedException",
        ),
        ("ssm PutParameter", {"Name": "new", "Value": "v", "Overwrite": True}, INVALID),
        (
            "ssm PutParameter",
            {"Name": "/a" * 16, "Value": "v", "Type": "String"},
            "HierarchyLevelLimitExceededException",
        ),
        (
            "kinesis ListStreamConsumers",
            {"StreamARN": arn("kinesis", "stream/absent")},
            "ResourceNotFoundException",
        ),
        (
            "kinesis PutRecord",
            CLICKS | {"Data": "d", "PartitionKey": "k", "ExplicitHashKey": str(2**128 - 1)},
            None,
        ),
    ],
)
def test_refusals(shop, call, payload, code):
    assert shop.error(call, **payload) == code


def test_rotation_keeps_the_old_material(aws):
    key = new_key(aws)
    first, sealed = described(aws, key)["CurrentKeyMaterialId"], aws("kms Encrypt", **key, Plaintext="m")
    aws("kms RotateKeyOnDemand", **key)
    aws("kms EnableKeyRotation", **key, RotationPeriodInDays=90)
    aws.account.advance(91 * DAY)
    rotations = aws("kms ListKeyRotations", **key)["Rotations"]
    assert [each["RotationType"] for each in rotations] == ["ON_DEMAND", "AUTOMATIC"]
    assert described(aws, key)["CurrentKeyMaterialId"] == rotations[-1]["KeyMaterialId"] != first
    assert aws("kms Decrypt", CiphertextBlob=sealed["CiphertextBlob"])["KeyMaterialId"] == first


def test_a_replica_decrypts_and_holds_up_its_primarys_deletion(aws):
    key = new_key(aws, MultiRegion=True)
    aws("kms ReplicateKey", **key, ReplicaRegion=THERE)
    aws = aws.fork()
    aws("kms RotateKeyOnDemand", **key)
    sealed = aws("kms Encrypt", **key, Plaintext="m")["CiphertextBlob"]
    assert aws.at(THERE, "kms Decrypt", CiphertextBlob=sealed)["Plaintext"] == "m"
    assert aws("kms ScheduleKeyDeletion", **key)["KeyState"] == "PendingReplicaDeletion"
    aws.at(THERE, "kms ScheduleKeyDeletion", **key, PendingWindowInDays=7)
    aws.account.advance(8 * DAY)
    assert described(aws, key)["KeyState"] == "PendingDeletion"
    assert list(aws.account.inventory) == list(aws.account.read_everything())


def test_rsa_is_real_and_repeatable(aws):
    key = new_key(aws, KeySpec="RSA_2048", KeyUsage="ENCRYPT_DECRYPT")
    how = key | {"EncryptionAlgorithm": "RSAES_OAEP_SHA_256"}
    sealed, again = (each("kms Encrypt", **how, Plaintext="m" * 190) for each in (aws.fork(), aws))
    assert sealed == again
    assert aws("kms Decrypt", **how, CiphertextBlob=sealed["CiphertextBlob"])["Plaintext"] == "m" * 190
    assert aws.error("kms Encrypt", **how, Plaintext="m" * 191) == INVALID


def test_a_digest_is_signed_as_its_message(aws):
    how = new_key(aws, KeySpec="ECC_NIST_P256", KeyUsage="SIGN_VERIFY") | {
        "SigningAlgorithm": "ECDSA_SHA_256"
    }
    signed = aws("kms Sign", **how, Message=hashlib.sha256(b"m").digest(), MessageType="DIGEST")["Signature"]
    outcomes = [aws.error("kms Verify", **how, Message=each, Signature=signed) for each in "mn"]
    assert outcomes == [None, "KMSInvalidSignatureException"]


def test_imported_material_can_be_deleted_and_brought_back(aws):
    key = new_key(aws, Origin="EXTERNAL")
    terms = aws(
        "kms GetParametersForImport",
        **key,
        WrappingAlgorithm="RSAES_OAEP_SHA_256",
        WrappingKeySpec="RSA_2048",
    )
    public = serialization.load_der_public_key(base64.b64decode(terms["PublicKey"]["base64"]))

    def bring(secret):
        wrapped = public.encrypt(secret, padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None))
        how = {"ImportToken": terms["ImportToken"], "ExpirationModel": "KEY_MATERIAL_DOES_NOT_EXPIRE"}
        return aws.error("kms ImportKeyMaterial", **key, **how, EncryptedKeyMaterial=wrapped)

    assert bring(b"a" * 32) is None
    sealed = {"CiphertextBlob": aws("kms Encrypt", **key, Plaintext="m")["CiphertextBlob"]}
    aws("kms DeleteImportedKeyMaterial", **key)
    assert aws.error("kms Decrypt", **sealed) == "KMSInvalidStateException"
    assert aws.config(f"kms:{key['KeyId']}")["state"] == "PendingImport"
    assert [bring(b"b" * 32), bring(b"a" * 32)] == ["IncorrectKeyMaterialException", None]
    assert aws("kms Decrypt", **sealed)["Plaintext"] == "m"


def test_a_label_is_on_one_version(shop):
    def put(*labels):
        return shop("secretsmanager PutSecretValue", **TOKEN, SecretString="v", VersionStages=list(labels))[
            "VersionId"
        ]

    second, third = put("AWSCURRENT", "kept", "moved"), put("AWSCURRENT", "moved")
    stages = shop("secretsmanager DescribeSecret", **TOKEN)["VersionIdsToStages"]
    assert stages == {second: ["kept", "AWSPREVIOUS"], third: ["AWSCURRENT", "moved"]}
    for change in (
        {"VersionStage": "kept", "MoveToVersionId": third},
        {"VersionStage": "AWSCURRENT", "RemoveFromVersionId": third},
    ):
        assert (
            shop.error("secretsmanager UpdateSecretVersionStage", **TOKEN, **change)
            == "InvalidParameterException"
        )


def test_reading_a_secret_changes_only_its_date(shop):
    twin, inventory = shop.fork(), shop.account.inventory
    shop("secretsmanager GetSecretValue", **TOKEN)
    assert shop.account.inventory is inventory
    assert shop.error("secretsmanager CreateSecret", Name="token", SecretString="again")  # undone by replay
    read, unread = (each("secretsmanager DescribeSecret", **TOKEN) for each in (shop, twin))
    assert "T00:00:00" in read.pop("LastAccessedDate")
    assert read == unread
    first, second = (
        each("secretsmanager PutSecretValue", **TOKEN, SecretString="v") for each in (shop, twin)
    )
    assert first == second


def test_a_replica_of_a_secret_follows_its_primary(shop):
    shop("secretsmanager ReplicateSecretToRegions", **TOKEN, AddReplicaRegions=[{"Region": THERE}])
    shop = shop.fork()
    shop("secretsmanager PutSecretValue", **TOKEN, SecretString="new")
    assert shop.at(THERE, "secretsmanager GetSecretValue", **TOKEN)["SecretString"] == "new"


def test_a_batch_of_secrets_obeys_each_policy(shop):
    shop("secretsmanager CreateSecret", Name="top", SecretString="v")
    deny = shop.policy("secretsmanager:GetSecretValue", effect="Deny", Principal="*")
    shop("secretsmanager PutResourcePolicy", **TOKEN, ResourcePolicy=deny)
    reader = shop.acting_as(shop.role("reader", "secretsmanager:*"))
    found = reader("secretsmanager BatchGetSecretValue", Filters=[{"Key": "name", "Values": ["to"]}])
    assert [each["Name"] for each in found["SecretValues"]] == ["top"]
    assert [each["ErrorCode"] for each in found["Errors"]] == ["AccessDeniedException"]
    listed = shop("secretsmanager ListSecrets", SortBy="name", SortOrder="desc", MaxResults=1)
    assert [each["Name"] for each in listed["SecretList"]] == ["top"]


@pytest.mark.parametrize(
    ("call", "payload"),
    [
        ("GetParameter", {"Name": "/a/b"}),
        ("GetParameterHistory", {"Name": "/a/b"}),
        ("GetParametersByPath", {"Path": "/a"}),
    ],
)
def test_a_secure_string_takes_its_key(shop, call, payload):
    shop("ssm PutParameter", Name="/a/b", Value="hush", Type="SecureString", KeyId="alias/on")
    reader = shop.acting_as(shop.role("reader", "ssm:*"))
    assert "hush" not in json.dumps(reader(f"ssm {call}", **payload))
    assert reader.error(f"ssm {call}", **payload, WithDecryption=True) == "AccessDeniedException"
    assert "hush" in json.dumps(shop(f"ssm {call}", **payload, WithDecryption=True))


def test_a_parameters_tier(aws):
    def put(value, tier):
        return {"Name": "p", "Value": value, "Type": "String", "Tier": tier, "Overwrite": True}

    tiers = [aws("ssm PutParameter", **put("v" * size, "Intelligent-Tiering"))["Tier"] for size in (1, 5000)]
    assert tiers == ["Standard", "Advanced"]
    assert aws.error("ssm PutParameter", **put("v", "Standard")) == INVALID
    assert aws("ssm DescribeParameters", MaxResults=1).keys() == {"Parameters"}


def test_a_split_shard_keeps_its_records_and_takes_no_more(shop):
    def put(data):
        return shop("kinesis PutRecord", **CLICKS, Data=data, PartitionKey="k")

    def read(shard, **start):
        where = {"StreamARN": arn("kinesis", "stream/clicks"), "ShardId": shard}
        return shop("kinesis GetRecords", **shop("kinesis GetShardIterator", **where, **start))

    old = put("old")
    shop("kinesis SplitShard", **CLICKS, ShardToSplit=FIRST_SHARD, NewStartingHashKey=str(2**127))
    new = put("new")
    parent = read(
        FIRST_SHARD, ShardIteratorType="AT_SEQUENCE_NUMBER", StartingSequenceNumber=old["SequenceNumber"]
    )
    child = read(new["ShardId"], ShardIteratorType="TRIM_HORIZON")
    assert [[each["Data"] for each in part["Records"]] for part in (parent, child)] == [["old"], ["new"]]
    assert "NextShardIterator" not in parent
    assert new["ShardId"] in [each["ShardId"] for each in parent["ChildShards"]]
    assert int(new["SequenceNumber"]) > int(old["SequenceNumber"])
    assert len(shop("kinesis ListShards", **CLICKS, ShardFilter={"Type": "AT_LATEST"})["Shards"]) == 2


def test_a_consumer_holds_up_its_streams_deletion(shop):
    consumer = {"StreamARN": arn("kinesis", "stream/clicks"), "ConsumerName": "app"}
    shop("kinesis RegisterStreamConsumer", **consumer)
    assert shop.error("kinesis RegisterStreamConsumer", **consumer) == "ResourceInUseException"
    assert shop.error("kinesis DeleteStream", **CLICKS) == "ResourceInUseException"
    shop("kinesis DeregisterStreamConsumer", **consumer)
    shop("kinesis DeleteStream", **CLICKS)


def test_a_delivery_stream_shows_its_defaults(shop):
    stream = shop("firehose DescribeDeliveryStream", DeliveryStreamName="hose")["DeliveryStreamDescription"]
    bucket = stream["Destinations"][0]["ExtendedS3DestinationDescription"]
    assert bucket["BufferingHints"] == {"SizeInMBs": 5, "IntervalInSeconds": 300}
    assert stream["DeliveryStreamEncryptionConfiguration"] == {"Status": "DISABLED"}
