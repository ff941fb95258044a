"""A healthy pipeline of random shape, with its bystanders, guardrails and harmless oddities."""

from random import Random

from cloudenv.aws.names import arn, queue_url
from cloudenv.graph.connections import KINDS
from cloudenv.graph.kind import ConnectionKind
from cloudenv.models import Json
from cloudenv.tasks.generator.vocabulary import Vocabulary
from cloudenv.tasks.schema import OPTIONS

_MAX_DEPTH = 6
_ONE_WAY_OUT = ("stepfunctions", "firehose", "apigateway", "iam", "ec2")
_LEADS_SOMEWHERE = ("stepfunctions", "firehose")  # these cannot be created without a destination
_ENTRIES = {
    "s3": 6, "sns": 3, "sqs": 3, "events": 3, "lambda": 4, "kinesis": 2, "dynamodb": 2, "apigateway": 2,
    "stepfunctions": 1, "firehose": 1, "iam": 1, "ec2": 1,
}  # fmt: skip
_VARIABLES = {
    "sqs": "QUEUE_URL",
    "sns": "TOPIC_ARN",
    "s3": "BUCKET",
    "dynamodb": "TABLE",
    "stepfunctions": "MACHINE_ARN",
}
# Those that a careless grant on `*` would reach, and that a connection can be pointed at by mistake.
_BYSTANDER_KINDS = ("s3", "sqs", "sns", "lambda", "dynamodb", "kinesis", "secretsmanager", "ssm")


class Topology:
    """Resources and connections as a task file has them."""

    def __init__(self, rng: Random, words: Vocabulary) -> None:
        self._rng, self._words = rng, words
        self.resources: dict[str, Json] = {}
        self.connections: list[Json] = []
        self._depth: dict[str, int] = {}  # of the nodes that events flow on from
        # The nodes that receive the pipeline's event as it is, and so can filter it.
        self._plain: set[str] = set()

    def add_entry(self, kind: str | None = None, *, with_hosts: bool = True) -> str:
        weights = {kind: weight for kind, weight in _ENTRIES.items() if with_hosts or kind != "ec2"}
        id = self._add(kind or self._rng.choices(list(weights), list(weights.values()))[0], depth=0)
        self._plain.add(id)
        return id

    def grow(self, source: str | None = None, to: str | None = None) -> str | None:
        """Connects a new node to `source`, or to any node that can take one. Returns it, if there was room."""
        sources = [source] if source else [id for id in self._depth if self._ways_out(id)]
        if not sources:
            return None
        # Functions are what pipelines branch at.
        [source] = self._rng.choices(sources, [3 if id.startswith("lambda:") else 1 for id in sources])
        ways = [kind for kind in self._ways_out(source) if to is None or kind.target == to]
        [kind] = self._rng.choices(
            ways, [3 if each.target == "lambda" else 0.5 if each.via else 1 for each in ways]
        )
        flows_on = kind.via is None and kind.source not in ("iam", "ec2")
        depth = self._depth[source] + 1 if flows_on else None
        target = self._add(
            kind.target, depth, "events:default" if (kind.source, kind.target) == ("s3", "events") else ""
        )
        self._connect(kind, source, target)
        if kind.target in _LEADS_SOMEWHERE:
            self.grow(target)
        return target

    def share_a_sink(self) -> None:
        """Has a second function write where another already does, so that not every pipeline is a tree."""
        sources = {each["from"] for each in self.connections}
        pairs = [
            (function, sink)
            for function in self._depth
            for sink in self._depth
            if function.startswith("lambda:")
            and sink.startswith(("sqs:", "s3:", "sns:"))
            and sink not in sources
            if not any((each["from"], each["to"]) == (function, sink) for each in self.connections)
        ]
        if pairs:
            function, sink = self._rng.choice(pairs)
            self._connect(KINDS["lambda", sink.partition(":")[0], None], function, sink)

    def _ways_out(self, id: str) -> list[ConnectionKind]:
        kind = id.partition(":")[0]
        leaving = [each for each in self.connections if each["from"] == id]
        if (leaving and kind in _ONE_WAY_OUT) or (self._depth[id] >= _MAX_DEPTH and kind not in _ONE_WAY_OUT):
            return []
        # A queue has one consumer and one dead-letter queue, a function one of the latter, and a bucket cannot
        # send the same objects to two places.
        ways = [each for each in KINDS.values() if each.source == kind]
        if any(each.get("via") == "dead-letter" for each in leaving):
            ways = [each for each in ways if each.via != "dead-letter"]
        if kind in ("sqs", "s3") and any("via" not in each for each in leaving):
            ways = [each for each in ways if each.via]
        if kind == "s3" and "events:default" in self.resources:
            ways = [each for each in ways if each.target != "events"]
        return sorted(ways, key=lambda each: (each.target, each.via or ""))

    def _add(self, kind: str, depth: int | None, id: str = "") -> str:
        id = id or self._words.node(kind)
        self.resources[id] = {"id": id}
        if depth is not None:
            self._depth[id] = depth
        return id

    def _connect(self, kind: ConnectionKind, source: str, target: str) -> None:
        rng, connection = self._rng, {"from": source, "to": target}
        details: Json = {"via": kind.via} if kind.via else {}
        if kind.source == "lambda" and kind.via != "dead-letter":
            self._plain.add(target)
            if rng.random() < 0.7:
                words = target.rpartition("/")[2].rpartition(":")[2].upper().replace("-", "_")
                details["variable"] = f"{words}_{_VARIABLES.get(kind.target, 'NAME')}"
            if kind.target in ("sqs", "sns", "s3", "lambda") and rng.random() < 0.15:
                details["granted_by"] = "resource"
        if kind.action == "s3:GetObject":
            details["object"] = f"reference/{self._words.subject}s.csv"
            self.resources[target]["objects"] = {details["object"]: "id,name\n1,example\n"}
        if source in self._plain and kind.acts_as in ("service", "target") and rng.random() < 0.4:
            details["filtered"] = True
        self.connections.append(connection | details)

    def furnish(self, hardening: float) -> None:
        """Adds data, guardrails, settings, bystanders and oddities. `hardening` is how common the extras are."""
        rng = self._rng
        kinds = {id.partition(":")[0] for id in self.resources}
        for kind in _BYSTANDER_KINDS:
            # There is always one that holds data behind a guardrail.
            if kind in kinds or kind == "s3":
                self.resources[self._add(kind, None)]["bystander"] = True
        consumed = {each["from"] for each in self.connections}
        for id, resource in self.resources.items():
            self._furnish(id, resource, hardening, consumed=id in consumed)
        for connection in self.connections:
            if rng.random() < hardening / 2 and (setting := self._setting(connection)):
                connection["settings"] = [setting]

    def _furnish(self, id: str, resource: Json, hardening: float, *, consumed: bool) -> None:
        rng, kind, subject = self._rng, id.partition(":")[0], self._words.subject
        if kind not in ("iam", "stepfunctions") and id != "events:default":
            resource["tags"] = self._words.tags()
        if "encrypted" in OPTIONS[kind] and rng.random() < hardening:
            resource["encrypted"] = True
        if kind in ("s3", "sqs", "sns"):
            resource["guardrails"] = [rng.choice(("tls_only", "no_delete"))]
            if rng.random() < hardening:
                resource["guardrails"].append("allowlist")
        if kind == "s3":
            resource["objects"] = resource.get("objects", {}) | {
                f"2026/05/{subject}s.csv": "id,total\n1,20\n"
            }
        elif kind == "sqs" and not consumed:
            resource["messages"] = [f'{{"{subject}": {rng.randint(1000, 9999)}}}']
        elif kind == "dynamodb":
            resource["rows"] = [f"{subject}-{rng.randint(1000, 9999)}"]
        elif kind == "lambda":
            resource |= {"timeout": rng.choice((10, 15, 30, 60)), "seconds": rng.choice((0.5, 1, 4, 8))}
            resource["guardrails"] = [name for name in ("boundary", "no_delete") if rng.random() < hardening]
            self._add_oddities(resource)

    def _add_oddities(self, function: Json) -> None:
        """Leftovers that look suspicious and do no harm."""
        retired = self._words.node("sqs").removeprefix("sqs:")
        if self._rng.random() < 0.3:
            function["environment"] = {"LOG_LEVEL": "debug", "FALLBACK_QUEUE_URL": queue_url(retired)}
        if self._rng.random() < 0.3:
            effect = self._rng.choice(("Allow", "Deny"))
            function["statements"] = [
                {"Effect": effect, "Action": "sqs:SendMessage", "Resource": arn("sqs", retired)}
            ]

    def _setting(self, connection: Json) -> Json | None:
        choices: dict[str, list[tuple[str, tuple[int | str, ...]]]] = {
            "lambda": [("memory", (256, 512, 1024)), ("retry_attempts", (0, 1))],
            "sqs": [("retention", (604_800, 1_209_600)), ("tags.owner", (self._words.team,))],
        }
        id = self._rng.choice((connection["from"], connection["to"]))
        already = (each["resource"] for other in self.connections for each in other.get("settings", ()))
        if id.partition(":")[0] not in choices or id in already:
            return None
        name, values = self._rng.choice(choices[id.partition(":")[0]])
        return {"resource": id, "name": name, "value": self._rng.choice(values)}
