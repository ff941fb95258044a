import socket

import pytest

from cloudenv import Episode, Limits


class Agent:
    """A sandbox episode with less typing: `aws("sqs CreateQueue", QueueName="jobs")`."""

    def __init__(self, episode):
        self.episode = episode

    def _outcome(self, call, payload):
        service, operation = call.split()
        return self.episode.step(
            {"service": service, "operation": operation, "payload": payload}
        ).operation_result

    def __call__(self, call, /, **payload):
        outcome = self._outcome(call, payload)
        assert outcome.error is None, outcome.error
        return outcome.result

    def error(self, call, /, **payload):
        """The call's error code, or None if it succeeds."""
        error = self._outcome(call, payload).error
        return error and error.code

    def fork(self):
        return Agent(self.episode.fork())

    def role(self):
        services = [f"{name}.amazonaws.com" for name in ("lambda", "firehose", "events", "states")]
        trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": services}}
        grant = {"Effect": "Allow", "Action": "*", "Resource": "*"}
        trust, grant = ({"Version": "2012-10-17", "Statement": [each]} for each in (trust, grant))
        role = self("iam CreateRole", RoleName="worker", AssumeRolePolicyDocument=trust)["Role"]
        self("iam PutRolePolicy", RoleName="worker", PolicyName="all", PolicyDocument=grant)
        return role["Arn"]

    @staticmethod
    def table(name):
        return {
            "TableName": name,
            "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
            "BillingMode": "PAY_PER_REQUEST",
        }


@pytest.fixture
def limited():
    return lambda **limits: Agent(Episode("sandbox", view="blind", limits=Limits(**limits)))


@pytest.fixture
def aws(limited):
    return limited()


@pytest.fixture
def listener():
    """The address of a loopback port that nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
