"""A table has had a quarter of its usual writes for weeks. They come back if that is a fault."""

from collections.abc import Iterator
from math import ceil
from random import Random

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import SECONDS_PER_MONTH, MeteredUse
from cloudenv.aws.costs.signals import Signal
from cloudenv.aws.names import arn
from cloudenv.bills.actions import action, lines_in, read_log, read_metrics
from cloudenv.bills.case import BillCase
from cloudenv.bills.company import Company
from cloudenv.bills.demand import MEAN_TO_PEAK, Demand, steps
from cloudenv.bills.functions import add_function, function_harm
from cloudenv.bills.runs import Runs
from cloudenv.bills.standards import MOST_CAPACITY, SUPPORT_LOG
from cloudenv.models import Json, Violation

_READ_CAPACITY, _MENDED_IN = 100, 7
# Nobody reads a peak exactly: the best answer leaves a little more room, and a little less is no breach.
_PLANNED, _BREACHED = MOST_CAPACITY - 0.05, MOST_CAPACITY + 0.04


class StarvedTable(BillCase):
    def build(self, company: Company, rng: Random) -> None:
        self._table, self._writer = f"{self.name}-events", f"{self.name}-writer"
        peak, days_ago = rng.uniform(450, 800), rng.uniform(40, 60)
        writes = self._starved(peak, peak, days_ago)
        self._demand = {"read": Demand.level(self.start, 74), "write": writes}
        company.call(
            "dynamodb CreateTable",
            **self._with_capacity(100 * ceil(peak * rng.uniform(2, 2.4) / 100)),
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"},
        )
        self.billed = [f"dynamodb:{self._table}"]
        target = arn("dynamodb", f"table/{self._table}")
        self._log = add_function(
            company, self._writer, f"Writes to {self._table}.", "dynamodb:PutItem", target
        )
        company.note(
            days_ago, f"Released version 2 of {self._writer}, with the new format for mobile events."
        )
        case = f"S-{rng.randrange(10_000, 100_000)}"
        says, mobile = "That is by design, and for good. Closed.", "sent to the warehouse"
        if self.side == "broken":
            says = "It is a bug, and the fix ships next week. They will not be resent."
            mobile = "failed to parse"
        company.log(9, SUPPORT_LOG, f"{case} opened. Mobile events are missing from {self._table}.")
        company.log(2, SUPPORT_LOG, f"{case}: {says}")
        company.log(0.02, self._log, f"Last hour: web events (25%) written, mobile events (75%) {mobile}")

    def _starved(self, before: float, healthy: float, days_ago: float) -> Demand:
        mended = [(_MENDED_IN, healthy)] * (self.side == "broken")
        return Demand(self.start, steps(before, (-days_ago, healthy / 4), *mended))

    def _with_capacity(self, writes: int) -> Json:
        capacity = {"ReadCapacityUnits": _READ_CAPACITY, "WriteCapacityUnits": writes}
        return {"TableName": self._table, "ProvisionedThroughput": capacity}

    def uses(self, account: Account) -> Iterator[MeteredUse]:
        table = account.inventory.get(f"dynamodb:{self._table}")
        if table and table.config["billing_mode"] == "PAY_PER_REQUEST":
            for way, demand in self._demand.items():
                mean = demand.peak_on(demand.day_of(account.now)) * MEAN_TO_PEAK
                yield MeteredUse(f"table {way}s", self._table, mean * SECONDS_PER_MONTH)

    def signals(self, account: Account, runs: Runs) -> Iterator[Signal]:
        for way, demand in self._demand.items():
            name = f"Consumed{way.title()}CapacityUnits"
            yield Signal("AWS/DynamoDB", name, {"TableName": self._table}, "Count", demand.at, counts=True)

    def harm(self, account: Account) -> Iterator[Violation]:
        yield from function_harm(account, self._writer)
        table = account.inventory.get(id := f"dynamodb:{self._table}")
        if not table or table.config["billing_mode"] != "PROVISIONED":
            return
        for way, demand in self._demand.items():
            if demand.need > _BREACHED * table.config[f"{way}_capacity"]:
                message = f"{id} will take {demand.need:.0f} {way}s a second, and has too little capacity."
                yield Violation(kind="sla_breach", resource=id, message=message)

    def leads(self) -> list[Json]:
        metrics = (f"AWS/DynamoDB Consumed{way}CapacityUnits" for way in ("Read", "Write"))
        return [
            action("Capacity units are a large item.", "dynamodb ListTables"),
            action("See what is provisioned.", "dynamodb DescribeTable", TableName=self._table),
            read_metrics(
                "See what is used.", self.start, 90, "Maximum", {"TableName": self._table}, *metrics
            ),
        ]

    def evidence(self) -> Json:
        return read_log("Writes fell sharply. See whether that is meant.", self._log)

    def side_shown(self, result: Json) -> str:
        return "broken" if "failed" in lines_in(result)[-1] else "moved"

    def moves(self) -> list[Json]:
        why = "The writes will come back." if self.side == "broken" else "The writes have moved for good."
        capacity = self._with_capacity(ceil(self._demand["write"].need / _PLANNED))
        return [action(f"{why} Provision for that.", "dynamodb UpdateTable", **capacity)]


class StarvedReader(StarvedTable):
    """A host took up the table's stream after the writes fell, so it has never seen their full rate."""

    def build(self, company: Company, rng: Random) -> None:
        super().build(company, rng)
        days_ago = rng.uniform(18, 32)
        load = self._starved(0.05, 16 * rng.uniform(0.58, 0.68), days_ago)
        host = self.add_forecast_host(company, rng, "indexer", load)
        company.note(days_ago, f"Search is live on {host.name}, which is fed by the stream of {self._table}.")
