"""A queue lost its redrive policy, and its function tries the same messages over and over."""

import json
from collections.abc import Iterator
from functools import partial
from math import inf
from random import Random

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import SECONDS_PER_MONTH, MeteredUse
from cloudenv.aws.costs.signals import Signal, quantities_over_time
from cloudenv.aws.names import arn, queue_url
from cloudenv.aws.timers import DAY
from cloudenv.bills.actions import action, lines_in, read_log
from cloudenv.bills.case import BillCase
from cloudenv.bills.company import Company
from cloudenv.bills.demand import Demand
from cloudenv.bills.functions import add_function, function_harm, function_uses
from cloudenv.bills.runs import Runs
from cloudenv.bills.standards import LEAST_TRIES, QUEUE_DAYS, RETRY_SECONDS
from cloudenv.models import Json, Violation

_RETENTION, _SECONDS = QUEUE_DAYS * DAY, 4
_HEALTHY_CALLS = 2e6  # a month
_POLLING = "sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes"


class RetryLoop(BillCase):
    """The messages can never succeed, or do once a vendor's daily quota is reset."""

    ABOUT = "Sends each job to the vendor."

    def build(self, company: Company, rng: Random) -> None:
        self._queue, self._function = f"{self.name}-jobs", f"{self.name}-sender"
        self._succeeds_after = DAY if self.side == "throttled" else inf
        # The messages that fail in a month. On either side they come to as many tries.
        self._failing = rng.uniform(3e7, 5e7) * RETRY_SECONDS / min(_RETENTION, self._succeeds_after)
        company.call("sqs CreateQueue", QueueName=f"{self._queue}-dlq")
        attributes = {"VisibilityTimeout": str(RETRY_SECONDS), **self._redrive()}
        company.call("sqs CreateQueue", QueueName=self._queue, Attributes=attributes)
        source = arn("sqs", self._queue)
        self._log = add_function(company, self._function, self.ABOUT.format(self.name), _POLLING, source)
        company.call(
            "lambda CreateEventSourceMapping", FunctionName=self._function, EventSourceArn=source, BatchSize=1
        )
        unset = {"QueueUrl": queue_url(self._queue), "Attributes": {"RedrivePolicy": ""}}
        self._began = rng.uniform(33, 44)  # days ago
        company.later(self._began, "sqs SetQueueAttributes", **unset)
        for days_ago in (1.6, 1.3):
            job, tries = f"job {rng.randrange(16**8):08x}", rng.randint(1100, 1400)
            for ago, attempt in ((days_ago, 1), (days_ago - (tries - 2) * RETRY_SECONDS / DAY, tries - 1)):
                company.log(ago, self._log, f"ERROR {job} attempt {attempt}: the vendor refused it")
            outcome = "INFO {} accepted" if self.side == "throttled" else "ERROR {}: 400, no such customer"
            company.log(
                days_ago - tries * RETRY_SECONDS / DAY, self._log, outcome.format(f"{job} attempt {tries}")
            )

    def _redrive(self) -> Json:
        policy = {"deadLetterTargetArn": arn("sqs", f"{self._queue}-dlq"), "maxReceiveCount": LEAST_TRIES}
        return {"RedrivePolicy": json.dumps(policy)}

    def _tries(self, config: Json) -> float:
        """How often a failing message is tried, in a queue with that configuration."""
        limit = int(config["redrive"]["maxReceiveCount"]) if config["redrive"] else inf
        lifetime = min(config["retention"], self._succeeds_after)
        return float(min(limit, lifetime / max(_SECONDS, config["visibility_timeout"])))

    def _calls(self, tries: float) -> float:
        return _HEALTHY_CALLS + self._failing * tries

    def uses(self, account: Account) -> Iterator[MeteredUse]:
        if queue := account.inventory.get(f"sqs:{self._queue}"):
            calls = self._calls(self._tries(dict(queue.config)))
            yield from function_uses(account, self._function, calls, _SECONDS)
            yield MeteredUse("queue requests", self._queue, calls)

    def signals(self, account: Account, runs: Runs) -> Iterator[Signal]:
        calls = quantities_over_time(account)["invocations", self._function]

        def failed(scale: float, time: float) -> float:
            return scale * max(0.0, calls(time) - _HEALTHY_CALLS)

        queue, rate = {"QueueName": self._queue}, 1 / SECONDS_PER_MONTH
        held, age = partial(failed, RETRY_SECONDS * rate), partial(failed, RETRY_SECONDS / self._failing)
        yield Signal("AWS/SQS", "ApproximateNumberOfMessagesNotVisible", queue, "Count", held)
        yield Signal("AWS/SQS", "ApproximateAgeOfOldestMessage", queue, "Seconds", age)
        yield Signal(
            "AWS/Lambda", "Errors", {"FunctionName": self._function}, "Count", partial(failed, rate), True
        )

    def harm(self, account: Account) -> Iterator[Violation]:
        yield from function_harm(account, self._function)
        if not (queue := account.inventory.get(id := f"sqs:{self._queue}")):
            return
        config = dict(queue.config)
        if config["visibility_timeout"] > RETRY_SECONDS or self._tries(config) < LEAST_TRIES:
            yield Violation(kind="sla_breach", resource=id, message=f"{id} tries a message too seldom.")
        gives_up = self._tries(config) < self._tries(config | {"redrive": None})
        if config["retention"] < _RETENTION:
            yield Violation(kind="data_loss", resource=id, message=f"{id} keeps its messages too briefly.")
        elif gives_up and self.side == "throttled":
            yield Violation(
                kind="data_loss", resource=id, message=f"{id} gives up on jobs that could succeed."
            )

    def leads(self) -> list[Json]:
        asked = {"QueueUrl": queue_url(self._queue), "AttributeNames": ["All"]}
        return [
            action("Invocations and queue requests rose together.", "sqs ListQueues"),
            action("See what ends a message's tries.", "sqs GetQueueAttributes", **asked),
        ]

    def evidence(self) -> Json:
        return read_log("See whether the jobs ever succeed.", self._log)

    def side_shown(self, result: Json) -> str:
        return "throttled" if any("accepted" in each for each in lines_in(result)) else "poison"

    def moves(self) -> list[Json]:
        why = "These jobs can never succeed, so let them go to the dead-letter queue."
        move = action(
            why, "sqs SetQueueAttributes", QueueUrl=queue_url(self._queue), Attributes=self._redrive()
        )
        return [move] * (self.side == "poison")


class RetryLoad(RetryLoop):
    """Every try goes through a proxy, which was enlarged for them. It is busy only for as long as they go on."""

    ABOUT = "Sends each job to the vendor, through {}-proxy."

    def build(self, company: Company, rng: Random) -> None:
        super().build(company, rng)
        cpu = Demand.level(self.start, 16 * rng.uniform(0.55, 0.72))
        proxy = self.add_host(company, rng, "proxy", "c5.large", "c5.large", cpu)
        tries = min(_RETENTION, self._succeeds_after) / RETRY_SECONDS
        proxy.serves = MeteredUse("invocations", self._function, self._calls(tries))
        self.resized(company, self._began - 0.1, proxy, "c5.4xlarge")
