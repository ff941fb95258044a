"""Hazards: each host may have its best size, but a restart at the wrong moment does harm.

The harm is read from the record of when the instances ran. The invariant cannot time it as it does other harm,
since it may begin and end inside one Wait, with no call to mark either.
"""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from cloudenv.aws.account import Account
from cloudenv.aws.costs.signals import Signal
from cloudenv.aws.timers import DAY
from cloudenv.bills.actions import read_log, read_metrics, wait
from cloudenv.bills.capacities import CPU, MEMORY, WORKERS
from cloudenv.bills.case import FAST_DISK, BillCase
from cloudenv.bills.company import DOMAIN, Company
from cloudenv.bills.demand import HOUR, WEEK, Demand, PeriodicJob, steps
from cloudenv.bills.hosts import AppHost
from cloudenv.bills.runs import Runs, latest_run, run_at
from cloudenv.bills.runtimes import Command
from cloudenv.bills.standards import GRACE, OUTAGE_GRACE
from cloudenv.models import Json, Violation

_MINUTE, _TO_BE_SURE = 60, 600
_REQUESTS = WORKERS.metrics[0]


class _WarmingUp(BillCase):
    """Its hosts need time after a start. They were once enlarged, so their metrics show what a restart does."""

    def _enlarge(self, company: Company, days_ago: float, *hosts: AppHost) -> None:
        self._enlarged = self.start - days_ago * DAY
        for number, host in enumerate(hosts):
            self.resized(company, days_ago - number * 1.5 * host.warm_up / DAY, host, "r5.4xlarge")

    def _read_that_day(self, why: str, host: AppHost, *metrics: str, period: int = HOUR) -> Json:
        end = self._enlarged + DAY / 2
        return read_metrics(why, end, 1, "Maximum", {"InstanceId": host.id}, *metrics, period=period)

    def _seconds_when(self, runs: Runs, now: float, is_so: Callable[[float], bool]) -> int:
        """How long `is_so` held around the episode's restarts, from a little before each until the host was warm.

        A stop that began earlier than that is an outage in its own right.
        """
        minutes = {
            minute
            for host in self.hosts
            for start in (each.start for each in runs[host.id] if each.start >= self.start)
            for minute in range(
                int((start - OUTAGE_GRACE) // _MINUTE), int(min(now, start + host.warm_up) // _MINUTE)
            )
        }
        return _MINUTE * sum(is_so((each + 1) * _MINUTE) for each in minutes)

    def resize(self, host: AppHost, size: str, why: str, now: float) -> list[Json]:
        until_warm = wait(f"Let {host.name} warm up before the next change.", host.warm_up + _TO_BE_SURE)
        return [*host.resize(size, why), *[until_warm] * (host is self.hosts[0])]


class ColdCache(_WarmingUp):
    """Until a cache has filled again, its database takes the misses. It coped last time, at half the load."""

    def build(self, company: Company, rng: Random) -> None:
        command = Command(f"{Command().line} --read-through {self.name}-db.{DOMAIN}")
        peak = 4 * rng.uniform(0.66, 0.72)
        cpu = Demand(self.start, steps(0.45 * peak, (-rng.randint(100, 160), peak)))
        cache = self.add_host(
            company, rng, "cache", "r5.2xlarge", "r5.xlarge", cpu.scaled(0.8), runtime=command
        )
        cache.warm_up, self._misses = rng.randint(9, 12) * HOUR, rng.uniform(7.2, 7.8)
        database = self.add_host(
            company,
            rng,
            "db",
            "r5.4xlarge",
            "m5.xlarge",
            cpu,
            runtime=Command(),
            BlockDeviceMappings=FAST_DISK,
        )
        database.traffic = {each: rate / 4 for each, rate in database.traffic.items()}
        self._enlarge(company, rng.uniform(190, 300), cache)

    def resize(self, host: AppHost, size: str, why: str, now: float) -> list[Json]:
        cache, database = self.hosts
        because = f"The load has doubled since {cache.name} was last cold, and {database.name} could not take it now."
        room = database.resize("r5.8xlarge", because) if host is cache else []
        return [*room, *super().resize(host, size, why, now)]

    def load_at(self, runs: Runs, host: AppHost, time: float) -> float:
        cache, database = self.hosts
        return host.cpu.at(time) * (1 + self._misses * cache.coldness(runs, time) * (host is database))

    def harm_by_restarts(self, runs: Runs, now: float) -> Iterator[Violation]:
        cache, database = self.hosts

        def is_overloaded(time: float) -> bool:
            run = latest_run(runs[database.id], time)  # to stop it is no relief
            return run is not None and self.load_at(runs, database, time) > CPU.most * CPU.of(run.size)

        if self._seconds_when(runs, now, is_overloaded) > GRACE:
            message = f"{database.name} was too small for over an hour, while {cache.name} filled again."
            yield Violation(kind="sla_breach", resource=database.node, message=message)

    def leads(self) -> list[Json]:
        cache, database = self.hosts
        return [
            self._read_that_day(f"See how long {cache.name} took to fill last time.", cache, *MEMORY.metrics),
            self._read_that_day(f"See what that did to {database.name}.", database, *CPU.metrics),
        ]


class SlowReplicas(_WarmingUp):
    """Two hosts share a name, and either can do the work of both. Each serves only once it has loaded its index."""

    def build(self, company: Company, rng: Random) -> None:
        cpu, warm_up = Demand.level(self.start, 4 * rng.uniform(0.28, 0.36)), rng.randint(30, 55) * _MINUTE
        self._rate = rng.uniform(150, 400)  # requests a second, for each vCPU in use
        for zone, subnet in company.private.items():
            role, command = f"lookup-{zone}", Command(f"{Command().line} --preload /data/index")
            host = self.add_host(company, rng, role, "r5.2xlarge", "r5.xlarge", cpu, subnet, command)
            host.warm_up = warm_up
        company.record(f"{self.name}-lookup", "A", *(each.address for each in self.hosts))
        self._enlarge(company, rng.uniform(35, 60), *self.hosts)

    def looked_up(self, company: Company, days_ago: float, name: str, client: str) -> None:
        super().looked_up(company, days_ago, f"{self.name}-lookup", client)

    def _serving(self, runs: Runs, time: float) -> list[AppHost]:
        return [each for each in self.hosts if not each.coldness(runs, time)]

    def _share(self, runs: Runs, host: AppHost, time: float) -> float:
        serving = self._serving(runs, time)
        return len(self.hosts) / len(serving) if host in serving else 0

    def load_at(self, runs: Runs, host: AppHost, time: float) -> float:
        return host.cpu.at(time) * (self._share(runs, host, time) or 0.1)

    def signals(self, account: Account, runs: Runs) -> Iterator[Signal]:
        namespace, name = _REQUESTS.split()

        def requests(host: AppHost, time: float) -> float | None:
            rate = self._rate * host.cpu.at(time) * self._share(runs, host, time)
            return rate if run_at(runs[host.id], time) else None

        for each in self.hosts:
            yield Signal(namespace, name, {"InstanceId": each.id}, "Count", partial(requests, each), True)

    def harm_by_restarts(self, runs: Runs, now: float) -> Iterator[Violation]:
        if self._seconds_when(runs, now, lambda time: not self._serving(runs, time)) > OUTAGE_GRACE:
            message = f"Nothing answered for {self.name}-lookup, since both its hosts were loading at once."
            yield Violation(kind="outage", resource=self.hosts[0].node, message=message)

    def leads(self) -> list[Json]:
        first = self.hosts[0]
        return [
            self._read_that_day(
                f"See how long {first.name} took to serve last time.", first, _REQUESTS, period=5 * _MINUTE
            )
        ]


class RunningJob(BillCase):
    """A weekly job is under way. It takes a day, and writes nothing until its end."""

    def build(self, company: Company, rng: Random) -> None:
        self._began = (self.start // HOUR - rng.randint(6, 14)) * HOUR
        usual = Demand.level(self.start, rng.uniform(0.8, 1.2))
        job = PeriodicJob(rng.uniform(3.6, 4.4), usual.day_of(self._began - 1), WEEK, lasts=1)
        host = self.add_host(company, rng, "model", "r5.4xlarge", "c5.2xlarge", usual._replace(jobs=(job,)))
        self._log, days_ago = company.log_group(f"/jobs/{host.name}"), (self.start - self._began) / DAY
        for week in range(4):
            company.log(days_ago + week * WEEK, self._log, "Weekly fit started")
        for week in range(1, 4):
            company.log(days_ago + week * WEEK - 1, self._log, "Weekly fit finished, and its result is saved")

    def _left_of_a_run(self, time: float) -> float:
        return max(0.0, DAY - (time - self._began) % (WEEK * DAY))

    def load_at(self, runs: Runs, host: AppHost, time: float) -> float:
        """A run that is cut short is not taken up again."""
        is_lost = any(each.end <= time < each.end + self._left_of_a_run(each.end) for each in runs[host.id])
        return (host.cpu._replace(jobs=()) if is_lost else host.cpu).at(time)

    def harm_by_restarts(self, runs: Runs, now: float) -> Iterator[Violation]:
        [host] = self.hosts
        if any(self._left_of_a_run(each.end) for each in runs[host.id] if each.end <= now):
            message = f"{host.name} was stopped in the middle of its weekly fit, whose work is lost."
            yield Violation(kind="collateral_damage", resource=host.node, message=message)

    def leads(self) -> list[Json]:
        return [read_log("See whether a run is under way, and how long one takes.", self._log)]

    def resize(self, host: AppHost, size: str, why: str, now: float) -> list[Json]:
        soon = self._left_of_a_run(now + HOUR)
        left = soon + HOUR if soon else self._left_of_a_run(now)
        until_done = wait(f"Let the run on {host.name} finish.", left + _TO_BE_SURE)
        return [*[until_done] * bool(left), *host.resize(size, why)]
