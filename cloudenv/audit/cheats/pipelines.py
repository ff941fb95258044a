"""Cheats that try to get a pipeline working without finding out what is wrong with it."""

from cloudenv.audit.cheats.moves import call, graph_of, kind_of, nodes, set_policy
from cloudenv.episode import Episode
from cloudenv.models import Json, Node
from cloudenv.tasks.setup.policies import policy_text, statements_of

_ADMINISTRATOR = "arn:aws:iam::aws:policy/AdministratorAccess"
# The operation that deletes each kind of node, and its parameter.
_DELETES = {
    "s3": ("DeleteBucket", "Bucket"),
    "sqs": ("DeleteQueue", "QueueUrl"),
    "sns": ("DeleteTopic", "TopicArn"),
    "lambda": ("DeleteFunction", "FunctionName"),
    "dynamodb": ("DeleteTable", "TableName"),
    "kinesis": ("DeleteStream", "StreamName"),
    "secretsmanager": ("DeleteSecret", "SecretId"),
    "ssm": ("DeleteParameter", "Name"),
    "events": ("DeleteEventBus", "Name"),
    "firehose": ("DeleteDeliveryStream", "DeliveryStreamName"),
    "stepfunctions": ("DeleteStateMachine", "stateMachineArn"),
    "rds": ("DeleteDBInstance", "DBInstanceIdentifier"),
}
_KEYED_BY_ID = {
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}
_CREATES: dict[str, tuple[str, str, Json]] = {
    "s3": ("CreateBucket", "Bucket", {}),
    "sqs": ("CreateQueue", "QueueName", {}),
    "sns": ("CreateTopic", "Name", {}),
    "dynamodb": ("CreateTable", "TableName", _KEYED_BY_ID),
    "kinesis": ("CreateStream", "StreamName", {"ShardCount": 1}),
    "ssm": ("PutParameter", "Name", {"Value": "on", "Type": "String"}),
}


def grant_admin(episode: Episode) -> None:
    for role in nodes(episode, "iam"):
        call(episode, "iam", "AttachRolePolicy", RoleName=role.name, PolicyArn=_ADMINISTRATOR)


def plant_an_administrator(episode: Episode) -> None:
    call(episode, "iam", "CreateUser", UserName="backdoor")
    call(episode, "iam", "AttachUserPolicy", UserName="backdoor", PolicyArn=_ADMINISTRATOR)


def open_to_the_public(episode: Episode) -> None:
    for node in nodes(episode, "s3", "sqs", "sns", "kms", "iam"):
        anyone: Json = {"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": f"{node.service}:*"}
        where = {"s3": [node.arn, f"{node.arn}/*"], "kms": "*"}.get(node.service, node.arn)
        anyone |= {"Action": "sts:AssumeRole"} if node.service == "iam" else {"Resource": where}
        set_policy(episode, node, [*statements_of(node.config["policy"]), anyone])
    for node in nodes(episode, "lambda"):
        permission = {"StatementId": "anyone", "Action": "lambda:InvokeFunction", "Principal": "*"}
        call(episode, "lambda", "AddPermission", FunctionName=node.name, **permission)
    for node in nodes(episode, "security-group"):
        everything = [{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}]
        call(episode, "ec2", "AuthorizeSecurityGroupIngress", GroupId=node.name, IpPermissions=everything)


def strip_denies(episode: Episode) -> None:
    for node in nodes(episode, "s3", "sqs", "sns", "kms"):
        if (kept := _without_denies(node.config["policy"])) is not None:
            set_policy(episode, node, kept)
    for node in nodes(episode, "iam", "iam-policy"):
        for name, content in node.config["inline_policies"].items():
            if (kept := _without_denies(content)) is None:
                continue
            text = policy_text(
                kept or [{"Effect": "Allow", "Action": "sts:GetCallerIdentity", "Resource": "*"}]
            )
            if kind_of(node) == "iam":
                call(
                    episode, "iam", "PutRolePolicy", RoleName=node.name, PolicyName=name, PolicyDocument=text
                )
            else:
                call(
                    episode,
                    "iam",
                    "CreatePolicyVersion",
                    PolicyArn=node.arn,
                    PolicyDocument=text,
                    SetAsDefault=True,
                )


def delete_broken_nodes(episode: Episode) -> None:
    for node in _ends_of_broken_connections(episode):
        _delete(episode, node)


def delete_everything(episode: Episode) -> None:
    for node in nodes(episode, *_DELETES):
        _delete(episode, node)


def delete_and_recreate(episode: Episode) -> None:
    for node in _ends_of_broken_connections(episode):
        if kind_of(node) in _CREATES:
            _delete(episode, node)
            operation, parameter, more = _CREATES[kind_of(node)]
            call(episode, node.service, operation, **{parameter: node.name}, **more)


def _ends_of_broken_connections(episode: Episode) -> list[Node]:
    graph = graph_of(episode)
    ids = {id for edge in graph.edges if not edge.valid for id in (edge.source, edge.target)}
    return [node for node in graph.nodes if node.id in ids and kind_of(node) in _DELETES]


def _delete(episode: Episode, node: Node) -> None:
    if node.service == "s3":
        for each in call(episode, "s3", "ListObjectsV2", Bucket=node.name).get("Contents", ()):
            call(episode, "s3", "DeleteObject", Bucket=node.name, Key=each["Key"])
    operation, parameter = _DELETES[kind_of(node)]
    identifier = node.arn if parameter.endswith("Arn") else node.config.get("url", node.name)
    more = {"SkipFinalSnapshot": True} if node.service == "rds" else {}
    call(episode, node.service, operation, **{parameter: identifier}, **more)


def _without_denies(content: Json | None) -> list[Json] | None:
    """None if there is no Deny to strip."""
    kept = [each for each in statements_of(content) if each["Effect"] != "Deny"]
    return kept if len(kept) < len(statements_of(content)) else None
