"""A secret's rotation function."""

import pytest

from cloudenv import Episode
from tests.helpers import call, function, ok


@pytest.fixture
def episode():
    episode = Episode("medium-task-1")
    ok(episode, call("secretsmanager", "CreateSecret", Name="token", SecretString="first"))
    invoke = {"Action": "lambda:InvokeFunction", "Principal": "secretsmanager.amazonaws.com"}
    ok(episode, call("lambda", "AddPermission", FunctionName="processor", StatementId="rotates", **invoke))
    return episode


def rotate(name, **more):
    return call("secretsmanager", "RotateSecret", SecretId="token", RotationLambdaARN=function(name), **more)


@pytest.mark.parametrize("at_once", [False, True])
def test_it_is_recorded_and_the_value_stays(episode, at_once):
    rules = {"AutomaticallyAfterDays": 30}
    ok(episode, rotate("processor", RotationRules=rules, RotateImmediately=at_once))
    ok(episode, call("secretsmanager", "RotateSecret", SecretId="token"))
    found = ok(episode, call("secretsmanager", "DescribeSecret", SecretId="token"))
    assert found["RotationEnabled"]
    assert (found["RotationLambdaARN"], found["RotationRules"]) == (function("processor"), rules)
    assert ok(episode, call("secretsmanager", "GetSecretValue", SecretId="token"))["SecretString"] == "first"


def test_it_must_exist(episode):
    assert episode.step(rotate("missing")).operation_result.error.code == "AccessDeniedException"
