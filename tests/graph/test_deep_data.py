"""AWS stores a message, a record or a secret however deeply its JSON is nested."""

import pytest

from cloudenv import Episode
from cloudenv.resources.resource import document
from tests.graph.one_link import broken, node
from tests.helpers import call, ok, url


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels


def test_a_document_is_read_to_a_fixed_depth():
    assert document(nested(200)) == document(nested(200).encode("utf-16")) is not None
    assert document(nested(201)) is document(nested(201).encode()) is None
    assert document('["' + "[" * 300 + '"]') == ["[" * 300]


@pytest.mark.parametrize("source", ["sqs", "kinesis"])
def test_a_filtered_source_takes_deep_data(source):
    episode = broken(source, "lambda", "wrong_filter", filtered=True)
    name, deep = node(episode, source).name, nested(5000)
    if source == "sqs":
        ok(episode, call("sqs", "SendMessage", QueueUrl=url(name), MessageBody=deep))
    else:
        ok(episode, call("kinesis", "PutRecord", StreamName=name, PartitionKey="k", Data=deep))


def test_a_secret_takes_deep_data():
    episode, deep = Episode("sandbox"), nested(5000)
    ok(episode, call("secretsmanager", "CreateSecret", Name="deep", SecretString=deep))
    assert ok(episode, call("secretsmanager", "GetSecretValue", SecretId="deep"))["SecretString"] == deep
