"""One kind of business event on its way through a system, with all that it adds to a task."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any, TypeVar

from cloudenv.aws.names import arn, queue_url
from cloudenv.models import Json, Split
from cloudenv.tasks.generator.incidents.calls import (
    HOUR,
    LONG_AGO,
    MINUTE,
    did,
    in_the_past,
    noted,
    redrive,
    step,
)
from cloudenv.tasks.generator.incidents.systems import System

_Flow = TypeVar("_Flow", bound="Flow")

PER_HOUR = 1.5
WINDOWS = (20, 30, 45)  # seconds for a batch to fill, where a consumer waits: within any visibility timeout
STAFF = ("deploy", "platform", "data-eng", "security")
_TIMEOUTS = (10, 15, 20, 30)
_QUEUE_NAMES = ("{}", "{}-queue", "{}-inbox", "{}-pending")
_DEAD_LETTER_NAMES = ("{}-dlq", "{}-dead-letters", "{}-failed")
_VARIABLES = {"dynamodb": "TABLE", "s3": "BUCKET", "firehose": "STREAM"}


class Site:
    """What all of one incident's flows share."""

    def __init__(self, rng: Random, system: System, split: Split) -> None:
        self.rng, self.system, self.split = rng, system, split
        self.businesses = rng.sample(system.businesses, len(system.businesses))
        self.queue_name, self.dead_letter_name = rng.choice(_QUEUE_NAMES), rng.choice(_DEAD_LETTER_NAMES)
        self.hub = f"{system.name}-events"
        self._numbers = rng.sample(range(1023, 9877), 400)
        self.test_tenants = [f"t-{self.number()}" for _ in range(4)]
        self.flows: list[Flow] = []

    def number(self) -> int:
        """One that nothing else has."""
        return self._numbers.pop()

    def somebody(self, role: str = "") -> str:
        role = role or self.rng.choice(STAFF[:3])
        return f"{role}/{'run' if role == 'deploy' else 'console'}-{self.number()}"

    def new_flow(self) -> Flow:
        return self.added(Flow(self))

    def added(self, flow: _Flow) -> _Flow:
        self.flows.append(flow)
        return flow


class Flow:
    """At its core a queue feeds a function, which writes to a store."""

    def __init__(self, site: Site) -> None:
        self.site, self.rng = site, site.rng
        self.noun, self.type, self.sender, self.function, self.store, self.team = site.businesses.pop()
        self.queue, self.dead_letters = (
            site.queue_name.format(self.noun),
            site.dead_letter_name.format(self.noun),
        )
        self.role, self.entry = f"{self.function}-role", f"sqs:{self.queue}"
        self.began = self.rng.randint(3 * HOUR + 1800, 5 * HOUR)  # its trouble, if it has any
        self.by = site.somebody()  # who caused that
        self.quiet_for(self.began)
        self.variables: dict[str, str] = {}
        self.resources: dict[str, Json] = {}
        self.connections: list[Json] = []
        self.traffic: list[Json] = []
        self.setup: list[Json] = []
        self.operator: list[Json] = []  # more statements for its policy
        self.also_named: list[str] = []
        self.usual_front = ""  # drawn, unless a hazard needs one
        # Its hazards, and what they add: faults, reads, and steps before and after those that mend the flow.
        self.hazards: list[Callable[[Flow], None]] = []
        self.is_controlled = False  # the operator may not change its function
        self.keeps_its_size = False  # no harmless change may resize its function
        self.faults: list[Json] = []
        self.reads: list[Json] = []
        self.first: list[Json] = []
        self.last: list[Json] = []

    def quiet_for(self, seconds: int) -> None:
        self.symptom = (
            f"The {self.team} team has had no new {self.noun} for {round(seconds / HOUR)} hours or more."
        )

    @property
    def names(self) -> list[str]:
        """What an answer may call it by."""
        own = [id.partition(":")[2] for id in self.resources]
        roles = [f"{id.partition(':')[2]}-role" for id in self.resources if id.startswith("lambda:")]
        return list(dict.fromkeys([self.function, *own, *roles, self.sender, *self.also_named]))

    def add(self, id: str, **options: Any) -> str:
        self.resources.setdefault(id, {"id": id}).update(options)
        return id

    def link(self, source: str, target: str, **options: Any) -> Json:
        for id in (source, target):
            if id.partition(":")[2] != self.site.hub:
                self.add(id)
        return {"from": source, "to": target, "type": self.type, **options}

    def connect(self, source: str, target: str, **options: Any) -> None:
        self.connections.append(self.link(source, target, **options))

    def worker(self, name: str, description: str, **options: Any) -> str:
        rng = self.rng
        usual = {"timeout": rng.choice(_TIMEOUTS), "seconds": rng.choice((0.2, 0.4, 0.7, 1.1))}
        about = {"Description": description, "MemorySize": rng.choice((128, 256, 512, 1024))}
        deploy = self.site.somebody("deploy")
        self.setup.append(
            did(LONG_AGO, deploy, "lambda UpdateFunctionConfiguration", FunctionName=name, **about)
        )
        return self.add(f"lambda:{name}", **usual | options)

    def consumer(
        self,
        queue: str,
        function: str,
        dead_letters: str,
        description: str,
        *,
        may_wait: bool = True,
        **options: Any,
    ) -> str:
        """Its time and memory grow with its batch, but a full one fits."""
        timeout = self.rng.choice(_TIMEOUTS)
        usual = {
            "timeout": timeout,
            "seconds": 0.1,
            "seconds_per_event": round(timeout / self.rng.uniform(11, 30), 2),
            "megabytes_per_event": self.rng.randint(1, 6),
        }
        id = self.worker(function, description, **usual | options)
        window = self.rng.choice((0, 0, 0, *WINDOWS))
        self.connect(f"sqs:{queue}", id, window=window if may_wait else 0)
        self.connect(f"sqs:{queue}", f"sqs:{dead_letters}", via="dead-letter")
        return id

    def build(
        self, front: str = "", store: str = "", *, idempotent: bool | None = None, **options: Any
    ) -> None:
        """Builds all but its producer. What is not given is drawn."""
        self.front(front)
        store = store or self.rng.choice(self.site.system.stores)
        function = self.consumer(
            self.queue,
            self.function,
            self.dead_letters,
            f"Files {self.noun} in {_VARIABLES[store]}.",
            **options,
        )
        self.write(function, store, idempotent=self.rng.random() < 0.4 if idempotent is None else idempotent)

    def write(self, function: str, kind: str, *, idempotent: bool) -> None:
        overwrites = idempotent and kind != "firehose"
        self.connect(function, f"{kind}:{self.store}", variable=_VARIABLES[kind], idempotent=overwrites)
        self.variables[_VARIABLES[kind]] = self.store
        if kind == "firehose":
            self.connect(f"firehose:{self.store}", f"s3:{self.store}-lake")

    def front(self, kind: str = "") -> None:
        """The way from its producer to its queue."""
        queue, noun = f"sqs:{self.queue}", self.noun
        match kind or self.usual_front or self.rng.choice(self.site.system.fronts):
            case "topic" | "bus" as hub:
                self.entry = f"{'sns' if hub == 'topic' else 'events'}:{self.site.hub}"
                self.connect(self.entry, queue, filtered=True)
            case "own topic" | "bucket" as own:
                self.entry = f"s3:{noun}-incoming" if own == "bucket" else f"sns:{noun}-feed"
                self.connect(self.entry, queue)
            case "stream" | "api" as through:
                self.entry = f"kinesis:{noun}-raw" if through == "stream" else f"apigateway:{noun}-api"
                intake = self.worker(f"{noun}-intake", f"Checks {noun} and puts them on QUEUE_URL.")
                self.connect(self.entry, intake)
                self.connect(intake, queue, variable="QUEUE_URL")

    def producer(
        self, name: str = "", *, is_a_test: bool = False, body: Json | None = None, **options: Any
    ) -> Json:
        site = self.site
        real, test = f"t-{site.number()}", self.rng.choice(site.test_tenants)
        payload = {"type": self.type, "body": {"tenant": test if is_a_test else real, **(body or {})}}
        payload |= options.pop("payload", {})
        return {
            "name": name or self.sender,
            "to": self.entry,
            "per_hour": PER_HOUR,
            "payloads": [payload],
            **options,
        }

    def start(self, front: str = "", store: str = "", **options: Any) -> None:
        if self.hazards:
            store, options["idempotent"] = "dynamodb", False
        self.build(front, store, **options)
        self.traffic.append(self.producer())
        for hazard in self.hazards:
            hazard(self)

    def successor_of_its_store(self) -> str:
        """A name for the table that it is being moved to."""
        return f"{self.store}-{self.rng.choice(('v2', 'next', 'global'))}"

    def past(self, ago: float, *calls: Json, by: str = "") -> list[Json]:
        return [in_the_past(ago - number, by or self.by, each) for number, each in enumerate(calls)]

    def note(self, ago: float, text: str, by: str = "") -> Json:
        return noted(ago, by or self.by, text)

    def pointed(self, why: str, **variables: str) -> Json:
        environment = {"Variables": self.variables | variables}
        return step(
            why, "lambda UpdateFunctionConfiguration", FunctionName=self.function, Environment=environment
        )

    def mapping(self, why: str, function: str = "", **settings: Any) -> list[Json]:
        """Finds a function's mapping, and changes it."""
        name, function = f"mapping_{self.site.number()}", function or self.function
        found = step(
            f"Find how {function} is fed.", "lambda ListEventSourceMappings", FunctionName=function, name=name
        )
        uuid = f"${{{name}.EventSourceMappings[0].UUID}}"
        return [found, step(why, "lambda UpdateEventSourceMapping", UUID=uuid, **settings)]

    def shut(self, function: str = "") -> Json:
        return step(
            "",
            "lambda PutFunctionConcurrency",
            FunctionName=function or self.function,
            ReservedConcurrentExecutions=0,
        )

    def reopened(self, why: str, function: str = "") -> Json:
        return step(why, "lambda DeleteFunctionConcurrency", FunctionName=function or self.function)

    def outage(self, since: float, until: float, function: str = "", by: str = "") -> list[Json]:
        """The calls of an outage that is over, and has left dead letters."""
        return [
            *self.past(since, self.shut(function), by=by),
            *self.past(until, self.reopened("", function), by=self.site.somebody()),
        ]

    def failed_first(self) -> None:
        """Adds an earlier outage that left dead letters. Without it, this backlog would drain by itself."""
        if not self.last:  # a hazard has not already left something to send again
            self.setup += self.outage(
                self.began + 95 * MINUTE, self.began + 5 * MINUTE, by=self.site.somebody()
            )
            self.last.append(self.redriven("These failed in an earlier outage, and were never handled."))

    def redriven(
        self, why: str = "The cause is mended, and none of these has been handled.", **more: Any
    ) -> Json:
        return redrive(why, self.dead_letters, **more)

    def next_stage(self) -> tuple[str, str]:
        """A second queue, function and table. Gives the names of the first two."""
        queue, function = f"{self.noun}-checked", f"{self.noun}-report"
        id = self.consumer(
            queue, function, self.site.dead_letter_name.format(queue), f"Adds {self.noun} to TABLE."
        )
        self.connect(id, f"dynamodb:{self.noun}-totals", variable="TABLE")
        return queue, function

    def side(self, about: str, evidence: list[Json], solution: list[Json] | None = None, **more: Any) -> Json:
        """With no solution, the flow is to be left."""
        cause = {"outcome": "fixed" if solution else "left"}
        steps = [*self.first, *solution, *self.last] if solution else []
        return {"about": about, "evidence": evidence, "solution": steps, "cause": cause, **more}


def queue_arn(name: str) -> str:
    return arn("sqs", name)


def attributes(why: str, queue: str, **values: str) -> Json:
    return step(why, "sqs SetQueueAttributes", QueueUrl=queue_url(queue), Attributes=values)
