"""Names for a pipeline's resources. They are drawn before any fault is, so they cannot hint at one."""

from random import Random

from cloudenv.tasks.schema import EventSpec

_SUBJECTS = (
    "order", "invoice", "shipment", "payment", "claim", "booking", "ticket", "reading", "listing", "refund",
    "review", "transcript", "manifest", "quote", "lead", "enrolment", "inspection", "parcel", "statement", "scan",
)  # fmt: skip
_TEAMS = (
    "atlas", "billing", "catalog", "checkout", "compliance", "fulfilment", "growth", "identity", "insights",
    "ledger", "logistics", "media", "partner", "pricing", "risk", "search", "support", "warehouse",
)  # fmt: skip
_HAPPENINGS = ("created", "received", "submitted", "approved", "updated", "completed")
_NOUNS = {
    "s3": ("uploads", "exports", "archive", "raw", "staging", "documents", "landing", "results", "assets"),
    "sqs": ("jobs", "inbox", "backlog", "work", "requests", "retries", "outbox", "tasks", "pending"),
    "sns": ("alerts", "updates", "notices", "fanout", "changes", "signals", "announcements"),
    "lambda": (
        "processor", "enricher", "validator", "router", "indexer", "notifier", "mapper", "loader", "scorer",
        "resizer", "auditor", "dispatcher", "reconciler", "parser",
    ),
    "iam": ("reader", "analyst", "exporter", "reporting", "backup"),
    "dynamodb": ("records", "state", "index", "totals", "sessions", "history"),
    "kinesis": ("stream", "feed", "clicks", "telemetry", "changelog"),
    "secretsmanager": ("credentials", "api-key", "token", "signing-key"),
    "ssm": ("settings", "flags", "endpoint", "limits"),
    "events": ("bus", "events", "hub"),
    "firehose": ("delivery", "firehose", "sink"),
    "stepfunctions": ("workflow", "flow", "saga", "approval"),
    "apigateway": ("api", "gateway", "webhook"),
    "ec2": ("server", "host", "backend"),
    "rds": ("db", "database", "store"),
}  # fmt: skip
_ENDINGS = ("", "", "", "", "", "-prod", "-v2", "-main", "-old", "-eu")


class Vocabulary:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.subject, self.team = rng.choice(_SUBJECTS), rng.choice(_TEAMS)
        self._prefixes = [self.subject, self.team, *rng.sample(_SUBJECTS, 2), *rng.sample(_TEAMS, 2)]
        self.taken: list[str] = []

    def event(self) -> EventSpec:
        folder, suffix = (
            self._rng.choice(("incoming", "new", "drop", "inbound")),
            self._rng.choice(("json", "csv")),
        )
        return EventSpec(
            type=f"{self.subject}.{self._rng.choice(_HAPPENINGS)}",
            source=f"{self.team}.{self.subject}s",
            key=f"{folder}/{self.subject}.{suffix}",
        )

    def node(self, kind: str) -> str:
        """A node id whose name no other resource has."""
        while True:
            name = f"{self._rng.choice(self._prefixes)}-{self._rng.choice(_NOUNS[kind])}{self._rng.choice(_ENDINGS)}"
            if name not in self.taken:
                self.taken.append(name)
                return f"{kind}:/app/{name}" if kind == "ssm" else f"{kind}:{name}"

    def tags(self) -> dict[str, str]:
        known = {
            "team": self._rng.choice(_TEAMS),
            "env": "prod",
            "cost-center": str(self._rng.randint(1000, 9999)),
        }
        return dict(self._rng.sample(sorted(known.items()), self._rng.randint(0, 2)))
