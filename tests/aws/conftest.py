import json

import pytest

import cloudenv.graph  # noqa: F401 (switches deliveries on)
from cloudenv.aws import access
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import role_arn
from cloudenv.aws.payloads import plain


class Client:
    """An account with less typing: `aws("sqs CreateQueue", QueueName="jobs")`."""

    def __init__(self, account, principal_arn=None):
        self.account, self.principal_arn = account, principal_arn

    def __call__(self, call, /, **payload):
        caller = access.caller(self.account.inventory, self.principal_arn or access.ROOT.arn)
        return plain(self.account.call(*call.split(), payload, caller=caller))

    def error(self, call, /, **payload):
        """The call's error code, or None if it succeeds."""
        try:
            self(call, **payload)
        except AwsError as error:
            return error.code
        return None

    def acting_as(self, principal_arn):
        return Client(self.account, principal_arn)

    def fork(self):
        return Client(self.account.fork(), self.principal_arn)

    def config(self, id):
        return self.account.inventory.get(id).config

    @staticmethod
    def policy(action, resource="*", effect="Allow", **elements):
        statement = {"Effect": effect, "Action": action, **({"Resource": resource} if resource else {})}
        return json.dumps({"Version": "2012-10-17", "Statement": [statement | elements]})

    def role(self, name, *actions, resource="*", service="lambda"):
        trust = self.policy("sts:AssumeRole", None, Principal={"Service": f"{service}.amazonaws.com"})
        self("iam CreateRole", RoleName=name, AssumeRolePolicyDocument=trust)
        if actions:
            grant = self.policy(list(actions), resource)
            self("iam PutRolePolicy", RoleName=name, PolicyName="own", PolicyDocument=grant)
        return role_arn(name)


@pytest.fixture(scope="session")
def new_client():
    return lambda: Client(Account())


@pytest.fixture
def aws(new_client):
    return new_client()
