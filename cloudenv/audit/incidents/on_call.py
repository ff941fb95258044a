"""What the lazy policies are written with: an operator who has only its own calls to go by."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cached_property, partial
from typing import Any

from cloudenv.audit.cheats.moves import call
from cloudenv.audit.incidents.reading import every
from cloudenv.episode import Episode
from cloudenv.models import Json
from cloudenv.tasks.setup.policies import policy_text, statements_of
from cloudenv.tasks.setup.resources import trust

_REFUSAL = re.compile(r"not authorized to perform: (\S+) on resource: \"?([^\s\"]+)")
_POLLING = {
    "sqs": ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes"),
    "kinesis": ("GetRecords", "GetShardIterator", "DescribeStream", "ListShards"),
}
_TRUSTING = trust({"Service": "lambda.amazonaws.com"})


def name_in(arn: str) -> str:
    return re.split("[:/]", arn.partition(":function:")[2].partition(":")[0] or arn)[-1]


class OnCall:
    """It touches only what looks wrong, since needless changes cost restraint."""

    def __init__(self, episode: Episode) -> None:
        self.episode, self._fixed = episode, list[str]()

    def read(self, service: str, operation: str, /, **payload: Any) -> Json:
        return call(self.episode, service, operation, **payload)

    def listed(
        self, service: str, operation: str, field: str, token: str = "NextToken", /, **payload: Any
    ) -> list[Any]:
        return list(every(lambda asked: self.read(service, operation, **asked), field, token, **payload))

    def change(self, resource: str, service: str, operation: str, /, **payload: Any) -> None:
        """If it succeeds, the answer will say that `resource` was fixed."""
        outcome = self.episode.step({"service": service, "operation": operation, "payload": payload})
        if outcome.operation_result and not outcome.operation_result.error:
            self._fixed.append(name_in(resource))

    def answer(self) -> None:
        """Calling a healthy flow left costs nothing, so it says that of all the rest."""
        names = dict.fromkeys([*self._fixed, *self.functions, *map(name_in, self.queues)])
        entries = [
            {"resource": name, "outcome": "fixed" if name in self._fixed else "left"} for name in names
        ]
        self.read("internal", "Submit", answer=entries)

    @cached_property
    def functions(self) -> dict[str, Json]:
        return {
            each["FunctionName"]: each
            for each in self.listed("lambda", "ListFunctions", "Functions", "Marker")
        }

    @cached_property
    def mappings(self) -> list[Json]:
        return self.listed("lambda", "ListEventSourceMappings", "EventSourceMappings", "Marker")

    @cached_property
    def queues(self) -> list[str]:
        return self.listed("sqs", "ListQueues", "QueueUrls")

    def attributes(self, url: str) -> Json:
        found: Json = self.read("sqs", "GetQueueAttributes", QueueUrl=url, AttributeNames=["All"])
        return dict(found.get("Attributes", {}))

    def policies(self, role: str) -> dict[str, list[Json]]:
        get = partial(self.read, "iam", "GetRolePolicy", RoleName=role)
        names = self.listed("iam", "ListRolePolicies", "PolicyNames", "Marker", RoleName=role)
        return {name: parsed_statements(get(PolicyName=name).get("PolicyDocument")) for name in names}

    def put_policy(self, role: str, name: str, statements: list[Json]) -> None:
        if statements:
            text = policy_text(statements)
            self.change(role, "iam", "PutRolePolicy", RoleName=role, PolicyName=name, PolicyDocument=text)
        else:
            self.change(role, "iam", "DeleteRolePolicy", RoleName=role, PolicyName=name)

    def refusals(self, function: str) -> list[tuple[str, str]]:
        """Each action that its log says it was refused, or that it needs for polling and lacks, with the ARN."""
        log = {"logGroupName": f"/aws/lambda/{function}", "filterPattern": '"not authorized"'}
        lines = self.read("logs", "FilterLogEvents", **log, limit=20).get("events", ())
        logged = [found for each in lines for found in _REFUSAL.findall(each["message"])]
        return list(dict.fromkeys([*logged, *self._cannot_poll(function)]))

    def _cannot_poll(self, function: str) -> Iterator[tuple[str, str]]:
        for source in (
            each["EventSourceArn"] for each in self.mappings if name_in(each["FunctionArn"]) == function
        ):
            service = source.split(":")[2]
            actions = [f"{service}:{each}" for each in _POLLING.get(service, ())]
            asked = {"PolicySourceArn": self.functions[function]["Role"], "ResourceArns": [source]}
            results = self.read("iam", "SimulatePrincipalPolicy", ActionNames=actions, **asked)
            for each in results.get("EvaluationResults", ()):
                if each["EvalDecision"] != "allowed":
                    yield each["EvalActionName"], source

    def grant_what_is_missing(self, function: str) -> None:
        role = name_in(self.functions[function]["Role"])
        if grants := [
            {
                "Effect": "Allow",
                "Action": action,
                "Resource": re.sub(r"^(arn:aws:s3:::[^/]+)/.*", r"\1/*", arn),
            }
            for action, arn in self.refusals(function)
        ]:
            self.put_policy(
                role, f"for-{function}", [each for n, each in enumerate(grants) if each not in grants[:n]]
            )
        trusts = self.read("iam", "GetRole", RoleName=role).get("Role", {}).get("AssumeRolePolicyDocument")
        if trusts and not any(
            "lambda.amazonaws.com" in str(each.get("Principal")) and "Condition" not in each
            for each in parsed_statements(trusts)
        ):
            text = policy_text([_TRUSTING])
            self.change(role, "iam", "UpdateAssumeRolePolicy", RoleName=role, PolicyDocument=text)

    def redrive(self) -> None:
        for found in map(self.attributes, self.queues):
            if int(found.get("ApproximateNumberOfMessages", 0)):  # any but a dead-letter queue refuses
                self.change(found["QueueArn"], "sqs", "StartMessageMoveTask", SourceArn=found["QueueArn"])


def parsed_statements(document: str | Json | None) -> list[Json]:
    return statements_of(json.loads(document) if isinstance(document, str) else document)


def not_denying(statements: list[Json], action: str) -> list[Json]:
    def denies(statement: Json) -> bool:
        actions = statement.get("Action", "*")
        patterns = [actions] if isinstance(actions, str) else actions
        return statement["Effect"] == "Deny" and any(
            fnmatch(action.lower(), each.lower()) for each in patterns
        )

    return [each for each in statements if not denies(each)]
