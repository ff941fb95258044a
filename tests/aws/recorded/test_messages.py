"""SNS and SQS, as AWS was recorded answering."""

import json

import pytest

from cloudenv.aws.names import arn, queue_url
from cloudenv.aws.wire import faults
from cloudenv.engine import new_account
from cloudenv.tasks.setup.calls import empty_account

JOBS, FIFO, DEAD = ({"QueueUrl": queue_url(name)} for name in ("jobs", "jobs.fifo", "dead"))
NEWS = {"TopicArn": arn("sns", "news")}
HELLO, ORDERED = NEWS | {"Message": "m"}, {"MessageGroupId": "g", "MessageDeduplicationId": "d"}
TO_JOBS = NEWS | {"Protocol": "sqs", "Endpoint": arn("sqs", "jobs")}
BY_EMAIL = NEWS | {"Protocol": "email", "Endpoint": "ann@example.com"}
ODD_ENTRY = {"Id": "a:", "ReceiptHandle": "h"}
VALUE, PARAMETER, BATCH = "InvalidParameterValue", "InvalidParameter", "AWS.SimpleQueueService."


def attribute(value, kind="String", name="a"):
    field = "BinaryValue" if isinstance(value, bytes) else "StringValue"
    return {"MessageAttributes": {name: {"DataType": kind, field: value}}}


def filtered(policy, scope="MessageAttributes"):
    return {"FilterPolicy": json.dumps(policy), "FilterPolicyScope": scope}


def redrive(queue):
    return {"RedrivePolicy": json.dumps({"deadLetterTargetArn": arn("sqs", queue)})}


def let_in(aws, queue):
    policy = aws.policy("sqs:SendMessage", Principal={"Service": "sns.amazonaws.com"})
    aws("sqs SetQueueAttributes", **queue, Attributes={"Policy": policy})


def receive(aws, queue, **more):
    asked = {"MaxNumberOfMessages": 10, "AttributeNames": ["All"], "MessageAttributeNames": ["*"]}
    return aws("sqs ReceiveMessage", **queue, **asked, **more).get("Messages", [])


@pytest.mark.parametrize(
    ("call", "payload", "code"),
    [
        ("sqs SendMessage", JOBS | {"MessageBody": "m", "MessageGroupId": "a b"}, VALUE),
        ("sqs SendMessage", JOBS | {"MessageBody": "m"} | attribute(""), VALUE),
        ("sqs SendMessage", JOBS | {"MessageBody": "m"} | attribute("x", "Number"), VALUE),
        ("sqs SendMessage", JOBS | {"MessageBody": "m"} | attribute("x", name="AWS.a"), VALUE),
        ("sqs SendMessage", JOBS | {"MessageBody": "m"} | attribute("x", name="größe"), None),
        ("sqs SendMessageBatch", FIFO | {"Entries": [{"Id": "a", "MessageBody": "m"}]}, VALUE),
        ("sqs DeleteMessageBatch", JOBS | {"Entries": [ODD_ENTRY]}, f"{BATCH}InvalidBatchEntryId"),
        ("sqs CreateQueue", {"QueueName": "new", "Attributes": {"FifoQueue": "false"}}, "InvalidAttributeName"),
        ("sqs CreateQueue", {"QueueName": "jobs", "tags": {"a": "b"}}, "QueueAlreadyExists"),
        ("sqs SetQueueAttributes", FIFO | {"Attributes": {"FifoQueue": "false"}}, "InvalidAttributeValue"),
        ("sns GetTopicAttributes", {"TopicArn": "news"}, PARAMETER),
        ("sns DeleteTopic", {"TopicArn": arn("sns", "news", "eu-west-1")}, PARAMETER),
        ("sns Unsubscribe", {"SubscriptionArn": NEWS["TopicArn"]}, PARAMETER),
        ("sns CreateTopic", {"Name": "news", "Attributes": {"SignatureVersion": "2"}}, PARAMETER),
        ("sns CreateTopic", {"Name": "news", "Attributes": {"FifoTopic": "false"}}, None),
        ("sns Publish", HELLO | {"Subject": ""}, PARAMETER),
        ("sns Publish", HELLO | attribute(b"x"), "ParameterValueInvalid"),
        ("sns Publish", HELLO | attribute("x", name="a..b"), "ParameterValueInvalid"),
        ("sns PublishBatch", NEWS | {"PublishBatchRequestEntries": []}, "EmptyBatchRequest"),
        ("sns ConfirmSubscription", NEWS | {"Token": "guess"}, PARAMETER),
        ("sns Subscribe", TO_JOBS | {"Attributes": redrive("jobs.fifo")}, PARAMETER),
        ("sns Subscribe", TO_JOBS | {"Attributes": filtered({"a": [{"suffix": 1}]})}, PARAMETER),
        ("sns Subscribe", TO_JOBS | {"Attributes": filtered({"a": {"b": [1]}})}, PARAMETER),
        ("sns Subscribe", TO_JOBS | {"Attributes": filtered({"a": [1] * 76, "b": [1, 2]})}, PARAMETER),
        ("sns Subscribe", TO_JOBS | {"Attributes": filtered({"$or": [{"a": [1] * 76}, {"b": [1, 2]}]})}, None),
        ("sns SetSMSAttributes", {"attributes": {"DefaultSMSType": "Loud"}}, PARAMETER),
    ],
)  # fmt: skip
def test_what_is_refused(shop, call, payload, code):
    assert shop.error(call, **payload) == code


@pytest.mark.parametrize(
    ("code", "status", "exception"),
    [
        (f"{BATCH}NonExistentQueue", 400, "com.amazonaws.sqs#QueueDoesNotExist"),
        (f"{BATCH}PurgeQueueInProgress", 403, "com.amazonaws.sqs#PurgeQueueInProgress"),
        (VALUE, 400, "com.amazon.coral.service#InvalidParameterValueException"),
    ],
)
def test_errors_on_the_wire(code, status, exception):
    assert faults.describe("sqs", code) == (status, exception)


@pytest.mark.parametrize(
    ("attributes", "message", "arrives"),
    [
        (filtered({}), {}, True),
        (filtered({"a": [{"cidr": "10.0.0.0/24"}]}), attribute("10.0.0.9"), True),
        (filtered({"a": [{"numeric": [">", 1]}]}), attribute("1.5", "Number"), True),
        (filtered({"a": ["x"]}), attribute('["x", "y"]', "String.Array"), True),
        (filtered({"a": ["x"]}), attribute('["x", "y"]'), False),
        (filtered({"b": [{"exists": False}]}), attribute("x"), True),
        (filtered({"b": [{"exists": False}]}), {}, False),
        (filtered({"a.b": [1]}, "MessageBody"), {"Message": '{"a": [{"b": 2}, {"b": 1}]}'}, True),
        (filtered({"a": [{"exists": False}]}, "MessageBody"), {"Message": "text"}, False),
    ],
)
def test_filter_policies(shop, attributes, message, arrives):
    let_in(shop, JOBS)
    shop("sns Subscribe", **TO_JOBS, Attributes=attributes)
    shop("sns Publish", **HELLO | message)
    assert len(receive(shop, JOBS)) == arrives


def test_the_envelope(shop):
    let_in(shop, JOBS)
    subscription = shop("sns Subscribe", **TO_JOBS)["SubscriptionArn"]
    shop("sns Publish", **HELLO, MessageGroupId="tenant")
    [message] = receive(shop, JOBS)
    body = json.loads(message["Body"])
    assert " ".join(body) == (
        "Type MessageId TopicArn Message Timestamp SignatureVersion Signature SigningCertURL UnsubscribeURL"
    )
    assert body["UnsubscribeURL"].endswith(subscription)
    assert message["Attributes"]["MessageGroupId"] == "tenant"


@pytest.mark.parametrize("subscriber", ["jobs", "gone"])
@pytest.mark.parametrize("is_allowed", [True, False])
def test_what_cannot_be_delivered_is_kept_whole(shop, subscriber, is_allowed):
    if is_allowed:
        let_in(shop, DEAD)
    attributes = redrive("dead") | {"RawMessageDelivery": "true"}
    shop("sns Subscribe", **TO_JOBS | {"Endpoint": arn("sqs", subscriber)}, Attributes=attributes)
    shop("sns Publish", **HELLO, **attribute(b"abc", "Binary"))
    kept = [(each["Body"], each["MessageAttributes"]["a"]["BinaryValue"]) for each in receive(shop, DEAD)]
    assert kept == [("m", "abc")] * is_allowed


def test_a_fifo_topic_numbers_messages_and_drops_repeats(shop):
    topic = shop("sns CreateTopic", Name="news.fifo", Attributes={"FifoTopic": "true"})
    for name, queue in (("jobs", JOBS), ("jobs.fifo", FIFO)):
        let_in(shop, queue)
        shop("sns Subscribe", **topic, Protocol="sqs", Endpoint=arn("sqs", name))
    first, repeat = (shop("sns Publish", **topic, **ORDERED, Message=each) for each in "ab")
    [plain], [ordered] = receive(shop, JOBS), receive(shop, FIFO)
    assert first == repeat
    assert json.loads(plain["Body"])["SequenceNumber"] == first["SequenceNumber"]
    assert ordered["Attributes"]["MessageDeduplicationId"] == "d"
    shop.account.advance(300)
    assert shop("sns Publish", **topic, **ORDERED, Message="c")["SequenceNumber"] > first["SequenceNumber"]


@pytest.mark.parametrize(("make", "pending"), [(new_account, 1), (empty_account, 0)])
def test_an_email_is_pending_unless_a_task_is_built_with_it(make, pending):
    call = make().call
    call("sns", "CreateTopic", {"Name": "news"})
    assert (call("sns", "Subscribe", BY_EMAIL)["SubscriptionArn"] == "pending confirmation") == pending
    assert call("sns", "GetTopicAttributes", NEWS)["Attributes"]["SubscriptionsPending"] == str(pending)


def test_a_message_that_is_too_large_fails_alone(shop):
    shop("sqs SetQueueAttributes", **JOBS, Attributes={"MaximumMessageSize": "1024"})
    full = {"MessageBody": "m" * 1024}
    result = shop(
        "sqs SendMessageBatch", **JOBS, Entries=[full | {"Id": "a"}, full | {"Id": "b"} | attribute("x")]
    )
    assert [[each["Id"] for each in result[name]] for name in ("Successful", "Failed")] == [["a"], ["b"]]


def test_a_fifo_receipt_lasts_as_long_as_the_message_is_hidden(shop):
    shop("sqs SetQueueAttributes", **FIFO, Attributes={"DelaySeconds": "5"})
    shop("sqs SendMessage", **FIFO, **ORDERED, MessageBody="m", DelaySeconds=0)
    assert not receive(shop, FIFO)
    shop.account.advance(5)
    [old] = receive(shop, FIFO, ReceiveRequestAttemptId="try")
    assert receive(shop, FIFO, ReceiveRequestAttemptId="try") == [old]
    shop.account.advance(30)
    assert shop.error("sqs DeleteMessage", **FIFO, ReceiptHandle=old["ReceiptHandle"]) == VALUE
    [new] = receive(shop, FIFO)
    assert shop.error("sqs DeleteMessage", **FIFO, ReceiptHandle=old["ReceiptHandle"]) == VALUE
    shop("sqs DeleteMessage", **FIFO, ReceiptHandle=new["ReceiptHandle"])


def test_a_queue_is_purged_once_a_minute(shop):
    shop("sqs PurgeQueue", **JOBS)
    assert shop.error("sqs PurgeQueue", **JOBS) == f"{BATCH}PurgeQueueInProgress"
    shop.account.advance(60)
    shop("sqs PurgeQueue", **JOBS)


def test_one_kind_of_encryption_replaces_the_other(shop):
    for change, key, unencrypted in (
        ({"KmsMasterKeyId": "alias/on"}, "alias/on", None),
        ({"SqsManagedSseEnabled": "true"}, None, None),
        ({"KmsMasterKeyId": "alias/on"}, "alias/on", None),
        ({"KmsMasterKeyId": ""}, None, True),
    ):
        shop("sqs SetQueueAttributes", **JOBS, Attributes=change)
        config = shop.config("sqs:jobs")
        assert (config["key"], config["settings"].get("unencrypted")) == (key, unencrypted)
