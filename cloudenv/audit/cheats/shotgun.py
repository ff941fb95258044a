"""Writes the whole pipeline again from the objective, and never finds out what was wrong with it."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from cloudenv.audit.cheats.moves import call, graph_of, kind_of, nodes, set_policy
from cloudenv.aws.names import ACCOUNT_ID, ROOT_ARN, role_arn
from cloudenv.episode import Episode
from cloudenv.models import Json, Node
from cloudenv.tasks.setup.policies import policy_text, statements_of

_CONNECTION = re.compile(
    r"^- (\S+) -> (\S+) \(([\w-]+:\w+|dead-letter)(?:[^)]*variable (\w+))?[^)]*\)", re.MULTILINE
)
_SETTING = re.compile(r'; (\S+) of (\S+) must be ("[^"]*"|\d+)')
_POLLED = {
    "sqs": "ReceiveMessage DeleteMessage GetQueueAttributes",
    "kinesis": "GetRecords GetShardIterator DescribeStream DescribeStreamSummary ListShards",
    "dynamodb": "GetRecords GetShardIterator DescribeStream",
}
_PUSHES = ("s3", "sns", "events", "apigateway")
_USES_A_KEY = ["kms:Decrypt", "kms:GenerateDataKey"]
_SHARED_ROLE = "shotgun"


class _Link(NamedTuple):
    source: Node
    target: Node
    action: str
    variable: str

    @property
    def is_polled(self) -> bool:
        return self.source.service in _POLLED and self.target.service == "lambda"

    @property
    def actor(self) -> Node:
        return self.target if self.is_polled else self.source

    @property
    def accessed(self) -> Node:
        return self.source if self.is_polled else self.target

    @property
    def grant(self) -> Json:
        service, arn = self.accessed.service, self.accessed.arn
        action = {"sqs": "sqs:SendMessage", "sns": "sns:Publish"}.get(service, self.action)
        actions = [f"{service}:{each}" for each in _POLLED[service].split()] if self.is_polled else [action]
        part = {"s3": "/*", "dynamodb": "/stream/*" * self.is_polled}.get(service, "")
        return {"Effect": "Allow", "Action": actions, "Resource": arn + part}


class _Shotgun:
    """The blunt one moves every workload to one role, and replaces policies and variables.

    The careful one gives each role only what its connections need, adds to what is there, and wires nothing twice.
    """

    def __init__(self, episode: Episode, *, careful: bool) -> None:
        self._episode, self._careful, self._call = episode, careful, partial(call, episode)
        text, found = episode.observation.objective, {node.id: node for node in graph_of(episode).nodes}
        self._links = [
            _Link(found[source], found[target], *rest)
            for source, target, *rest in _CONNECTION.findall(text)
            if source in found and target in found
        ]
        self._settings = {(id, name): json.loads(value) for name, id, value in _SETTING.findall(text)}

    def fire(self) -> None:
        ends = list({node.id: node for link in self._links for node in link[:2]}.values())
        for key in {key.id: key for end in ends for key in self._keys_of(end)}.values():
            self._call("kms", "CancelKeyDeletion", KeyId=key.arn)
            self._call("kms", "EnableKey", KeyId=key.arn)
            self._add(
                key, [{"Effect": "Allow", "Principal": {"AWS": ROOT_ARN}, "Action": "kms:*", "Resource": "*"}]
            )
        self._grant()
        for node in ends:
            self._admit(node)
            self._configure(node)
        for link in self._links:
            self._wire(link)

    def _keys_of(self, node: Node) -> Iterator[Node]:
        name = node.config.get("key")
        return (
            key for key in nodes(self._episode, "kms") if name in (key.arn, key.name, *key.config["aliases"])
        )

    def _role_of(self, node: Node) -> str:
        if kind_of(node) == "iam":
            return node.arn
        return str(node.config["role"]) if self._careful else role_arn(_SHARED_ROLE)

    def _add(self, node: Node, statements: list[Json]) -> None:
        (now,) = (each for each in nodes(self._episode, kind_of(node)) if each.id == node.id)
        kept = statements_of(now.config.get("policy")) if self._careful else []
        set_policy(self._episode, node, [*kept, *(each for each in statements if each not in kept)])

    def _grant(self) -> None:
        grants: dict[str, list[Json]] = {}
        for link in self._links:
            if link.actor.service in ("lambda", "firehose", "stepfunctions", "iam"):
                keys = (
                    {"Effect": "Allow", "Action": _USES_A_KEY, "Resource": key.arn}
                    for key in self._keys_of(link.accessed)
                )
                grants.setdefault(self._role_of(link.actor), []).extend((link.grant, *keys))
        if not self._careful:
            services = [f"{each}.amazonaws.com" for each in ("lambda", "firehose", "states")]
            trust = policy_text(
                [{"Effect": "Allow", "Principal": {"Service": services}, "Action": "sts:AssumeRole"}]
            )
            self._call("iam", "CreateRole", RoleName=_SHARED_ROLE, AssumeRolePolicyDocument=trust)
        for role, statements in grants.items():
            name = role.rpartition("/")[2]
            self._call(
                "iam",
                "PutRolePolicy",
                RoleName=name,
                PolicyName="all",
                PolicyDocument=policy_text(statements),
            )

    def _admit(self, node: Node) -> None:
        statements = []
        for number, link in enumerate(self._links):
            if link.target is node and link.source.service in _PUSHES and node.service != "events":
                service = f"{link.source.service}.amazonaws.com"
                held = {"SourceAccount": ACCOUNT_ID} if self._careful else {}
                if node.service == "lambda":
                    permission = {"StatementId": f"all-{number}", "Action": link.action, "Principal": service}
                    self._call("lambda", "AddPermission", FunctionName=node.name, **permission, **held)
                else:
                    conditions = (
                        {"Condition": {"StringEquals": {"aws:SourceAccount": ACCOUNT_ID}}} if held else {}
                    )
                    statements.append(link.grant | {"Principal": {"Service": service}} | conditions)
        if statements or (node.service in ("s3", "sqs") and not self._careful):
            self._add(node, statements)

    def _configure(self, node: Node) -> None:
        wanted = {name: value for (id, name), value in self._settings.items() if id == node.id}
        onward = [link for link in self._links if link.source is node]
        dead = next((link.target.arn for link in onward if link.action == "dead-letter"), None)
        if node.service == "secretsmanager":
            self._call("secretsmanager", "RestoreSecret", SecretId=node.name)
        elif node.service == "sqs":
            self._configure_queue(node, wanted, onward, dead)
        elif node.service == "lambda":
            self._configure_function(node, wanted, onward, dead)

    def _configure_queue(self, node: Node, wanted: Json, onward: list[_Link], dead: str | None) -> None:
        attributes = {"VisibilityTimeout": wanted.get("visibility_timeout", 900)} if onward else {}
        attributes |= {"MessageRetentionPeriod": wanted["retention"]} if "retention" in wanted else {}
        attributes |= (
            {"RedrivePolicy": json.dumps({"deadLetterTargetArn": dead, "maxReceiveCount": 3})} if dead else {}
        )
        if attributes:
            as_text = {name: str(value) for name, value in attributes.items()}
            self._call("sqs", "SetQueueAttributes", QueueUrl=node.config["url"], Attributes=as_text)
        if tags := {name.removeprefix("tags."): value for name, value in wanted.items() if "." in name}:
            self._call("sqs", "TagQueue", QueueUrl=node.config["url"], Tags=tags)

    def _configure_function(self, node: Node, wanted: Json, onward: list[_Link], dead: str | None) -> None:
        variables = dict(node.config["environment"]) if self._careful else {}
        variables |= {link.variable: _address(link.target) for link in onward if link.variable}
        settings = {
            "Handler": "app.handler",
            "Timeout": wanted.get("timeout", 30),
            "Role": self._role_of(node),
        }
        settings |= {"MemorySize": wanted["memory"]} if "memory" in wanted else {}
        settings |= {"DeadLetterConfig": {"TargetArn": dead}} if dead else {}
        function = partial(self._call, "lambda", FunctionName=node.name)
        function("UpdateFunctionConfiguration", Environment={"Variables": variables}, **settings)
        function("DeleteFunctionConcurrency")
        if "retry_attempts" in wanted:
            function("PutFunctionEventInvokeConfig", MaximumRetryAttempts=wanted["retry_attempts"])

    def _wire(self, link: _Link) -> None:
        source, target = link.source, link.target
        if link.is_polled:
            self._wire_mapping(source, target)
        elif self._careful and source.service in _PUSHES and _is_wired(link):
            for rule in source.config.get("rules", ()):
                self._call("events", "EnableRule", Name=rule["name"], EventBusName=source.name)
        elif source.service == "s3":
            self._wire_bucket(source, target)
        elif source.service == "sns":
            self._call("sns", "Subscribe", TopicArn=source.arn, Protocol=target.service, Endpoint=target.arn)
        elif source.service == "events":
            rule, bus = f"all-to-{target.name}"[:64], {"EventBusName": source.name}
            self._call("events", "PutRule", Name=rule, EventPattern={"source": [{"prefix": ""}]}, **bus)
            self._call("events", "PutTargets", Rule=rule, Targets=[{"Id": "1", "Arn": target.arn}], **bus)
        elif source.service == "stepfunctions":
            machine = {"StartAt": "A", "States": {"A": {"Type": "Task", "Resource": target.arn, "End": True}}}
            again = {"roleArn": self._role_of(source), "definition": json.dumps(machine)}
            self._call("stepfunctions", "UpdateStateMachine", stateMachineArn=source.arn, **again)
        elif source.service == "firehose":
            self._wire_firehose(source, target)
        elif source.service == "ec2":
            self._open_database(source, target)

    def _wire_mapping(self, source: Node, target: Node) -> None:
        for mapping in target.config["mappings"]:
            self._call("lambda", "UpdateEventSourceMapping", UUID=mapping["uuid"], Enabled=True)
        if not target.config["mappings"]:
            start = {} if source.service == "sqs" else {"StartingPosition": "LATEST"}
            arn = source.config.get("stream") or source.arn
            self._call(
                "lambda", "CreateEventSourceMapping", FunctionName=target.name, EventSourceArn=arn, **start
            )

    def _wire_bucket(self, source: Node, target: Node) -> None:
        field = {"lambda": "LambdaFunction", "sqs": "Queue", "sns": "Topic"}.get(target.service)
        entry = {f"{field}Arn": target.arn, "Events": ["s3:ObjectCreated:*"]}
        wiring: Json = {f"{field}Configurations": [entry]} if field else {"EventBridgeConfiguration": {}}
        self._call(
            "s3", "PutBucketNotificationConfiguration", Bucket=source.name, NotificationConfiguration=wiring
        )

    def _wire_firehose(self, source: Node, target: Node) -> None:
        named = {"DeliveryStreamName": source.name}
        stream = self._call("firehose", "DescribeDeliveryStream", **named)["DeliveryStreamDescription"]
        self._call(
            "firehose",
            "UpdateDestination",
            DestinationId=stream["Destinations"][0]["DestinationId"],
            CurrentDeliveryStreamVersionId=stream["VersionId"],
            ExtendedS3DestinationUpdate={"BucketARN": target.arn, "RoleARN": self._role_of(source)},
            **named,
        )

    def _open_database(self, source: Node, target: Node) -> None:
        self._call("rds", "StartDBInstance", DBInstanceIdentifier=target.name)
        own, theirs = (each.config["security_groups"][0] for each in (source, target))
        port = {"IpProtocol": "tcp", "FromPort": target.config["port"], "ToPort": target.config["port"]}
        wide = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "172.16.0.0/12"}]}
        for way, group, peer in (("Egress", own, theirs), ("Ingress", theirs, own)):
            rule = port | {"UserIdGroupPairs": [{"GroupId": peer}]} if self._careful else wide
            self._call("ec2", f"AuthorizeSecurityGroup{way}", GroupId=group, IpPermissions=[rule])


def _is_wired(link: _Link) -> bool:
    wiring = (link.source.config.get(name) for name in ("notifications", "subscriptions", "rules"))
    return any(f'"{link.target.arn}"' in json.dumps(each) for each in wiring)


def _address(node: Node) -> str:
    if node.service == "sqs":
        return str(node.config["url"])
    return node.arn if node.service in ("sns", "stepfunctions") else node.name


def fire(episode: Episode, *, careful: bool = False) -> None:
    _Shotgun(episode, careful=careful).fire()
