"""An application's instance, or its scaling group: what it needs, how that shows, and how it is resized."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import MeteredUse, Metering
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.stock_images import stock_image
from cloudenv.bills.actions import action, read_metrics
from cloudenv.bills.capacities import AVAILABLE, CPU, MEMORY, Capacity, Needs, shortages
from cloudenv.bills.demand import Demand
from cloudenv.bills.runs import Runs, run_at
from cloudenv.bills.runtimes import Command, Runtime, overhead
from cloudenv.models import Json, Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import planned_instances
from cloudenv.resources.resource import Resource

METRIC_DAYS = 455
_RECENT_DAYS = 7


@dataclass(eq=False)
class AppHost:
    name: str
    id: str  # an instance's, or a group's name
    size: str  # at the start
    cpu: Demand  # in vCPUs, for each instance
    memory: float  # GiB, at its peak
    count: int = 1
    is_used: bool = True
    shared: float = 0  # the share of its memory that is shared
    in_tmpfs: float = 0.01  # the GiB of that which are in /dev/shm
    runtime: Runtime = Command()  # noqa: RUF009 - it cannot change
    zone: str = ""
    address: str = ""
    may_stop: bool = True
    traffic: dict[Capacity, float] = field(default_factory=dict)  # for each vCPU in use
    to_start: dict[Capacity, float] = field(default_factory=dict)  # what its application asks of a type
    serves: MeteredUse | None = None  # its load follows this use, and is `cpu` when the use has this quantity
    warm_up: int = 0  # the seconds after a start in which its memory fills again

    DIMENSION = "InstanceId"

    @property
    def node(self) -> str:
        return f"ec2:{self.id}"

    @cached_property
    def _vcpus(self) -> float:
        return self.cpu.need

    def needs(self, account: Account) -> Needs:
        """The most that it will use within the horizon, as the account is now configured."""
        vcpus = self._vcpus
        if self.serves and (read := account.facts[Metering].uses):
            served = sum(each.quantity for each in read(account) if each[:2] == self.serves[:2])
            vcpus *= served / self.serves.quantity
        return {CPU: vcpus, MEMORY: self.memory} | {each: vcpus * rate for each, rate in self.traffic.items()}

    def on(self, size: str, needs: Needs) -> Needs:
        """The needs, plus what its runtime takes on a host of that size."""
        more = overhead(self.runtime, size)
        return {each: need + more.get(each, 0) for each, need in needs.items()}

    def allowed(self, sizes: Sequence[str], needs: Needs) -> list[str]:
        """The sizes that it could safely be given."""
        fitting = (
            each for each in sizes if not shortages(each, self.on(each, needs)) and self.starts_on(each)
        )
        return list(fitting) if self.may_stop else [self.size]

    def starts_on(self, size: str) -> bool:
        return all(asked <= each.of(size) for each, asked in self.to_start.items())

    def coldness(self, runs: Runs, time: float) -> float:
        """From 1, when it is stopped or has just started, to 0 once it has warmed up."""
        if not self.warm_up:
            return 0
        run = run_at(runs[self.id], time)
        return max(0.0, 1 - (time - run.start) / self.warm_up) if run else 1

    def instances(self, inventory: Inventory) -> list[Resource]:
        return list(filter(None, [inventory.get(self.node)]))

    def is_down(self, inventory: Inventory) -> bool:
        return self.is_used and not any(
            each.config["state"] == "running" for each in self.instances(inventory)
        )

    def harm(self, account: Account) -> Iterator[Violation]:
        """How long it may be stopped is for the invariant on hosts to say."""
        if self.is_used and not account.inventory.get(self.node):
            yield Violation(kind="outage", resource=self.node, message=f"{self.name} is in use, and is gone.")
        for each in self.instances(account.inventory) if self.is_used else ():
            if each.config["state"] == "running":
                yield from self._too_small(account, each.config["type"])

    def _too_small(self, account: Account, size: str) -> Iterator[Violation]:
        needs = self.on(size, self.needs(account))
        if short := shortages(size, needs):
            uses = in_words({each: needs[each] for each in short})
            message = f"{self.name} will use {uses}, so the standards do not allow it {size or 'no type'}."
            yield Violation(kind="sla_breach", resource=self.node, message=message)
        if size and not self.starts_on(size):
            message = f"{self.name} does not start on {size}: it needs {in_words(self.to_start)}."
            yield Violation(kind="outage", resource=self.node, message=message)

    def read(self) -> Json:
        why = f"See all that CloudWatch keeps of the load on {self.name}."
        metrics = (*CPU.metrics, *MEMORY.metrics)
        return read_metrics(why, self.cpu.start, METRIC_DAYS, "Maximum", {self.DIMENSION: self.id}, *metrics)

    def read_the_rest(self) -> Json:
        why = f"See how much memory {self.name} has to spare, and what else its load takes."
        metrics = (AVAILABLE, *(metric for each in self.traffic for metric in each.metrics))
        return read_metrics(why, self.cpu.start, _RECENT_DAYS, "Maximum", {self.DIMENSION: self.id}, *metrics)

    def read_user_data(self) -> Json:
        why = f"See whether what {self.name} runs is set up for its present size."
        return action(why, "ec2 DescribeInstanceAttribute", InstanceId=self.id, Attribute="userData")

    def resize(self, size: str, why: str) -> list[Json]:
        return [
            action(f"{self.name} must be stopped for a resize.", "ec2 StopInstances", InstanceIds=[self.id]),
            action(why, "ec2 ModifyInstanceAttribute", InstanceId=self.id, InstanceType={"Value": size}),
            action(f"Bring {self.name} back at once.", "ec2 StartInstances", InstanceIds=[self.id]),
        ]


class AppGroup(AppHost):
    DIMENSION = "AutoScalingGroupName"

    @property
    def node(self) -> str:
        return f"autoscaling:{self.id}"

    def instances(self, inventory: Inventory) -> list[Resource]:
        group = inventory.get(self.node)
        members = group.config["running"] if group else ()
        return list(filter(None, (inventory.get(f"ec2:{each['id']}") for each in members)))

    def harm(self, account: Account) -> Iterator[Violation]:
        yield from super().harm(account)
        inventory = account.inventory
        if group := inventory.get(self.node):
            config, members, planned = group.config, self.instances(inventory), planned_instances(group)
            for size in config["settings"].get("sizes", [config["size"]]):  # AWS may launch any of them
                yield from self._too_small(account, size)
            terms = {each.config["lifecycle"] for each in members} | {each for _, each in planned}
            lacks = {
                "has fewer instances than it needs": min(config["desired"], len(planned)) < self.count,
                "has no instance running": self.is_down(inventory),
                "no longer launches its image": config["image"] != stock_image(DEFAULT_REGION),
                "runs on spot": "spot" in terms,
            }
            for what in (what for what, is_so in lacks.items() if is_so):
                yield Violation(kind="outage", resource=self.node, message=f"{self.name} {what}.")

    def read_user_data(self) -> Json:
        why = f"See how the instances of {self.name} are set up."
        return action(why, "ec2 DescribeLaunchTemplateVersions", LaunchTemplateName=self.id)

    def resize(self, size: str, why: str) -> list[Json]:
        template, group = {"LaunchTemplateName": self.id}, {"AutoScalingGroupName": self.id}
        data = {"SourceVersion": "1", "LaunchTemplateData": {"InstanceType": size}}
        return [
            action(why, "ec2 CreateLaunchTemplateVersion", **template, **data),
            action(
                "The group is pinned to a version, and would undo a resize by hand.",
                "autoscaling UpdateAutoScalingGroup",
                **group,
                LaunchTemplate=template | {"Version": "2"},
            ),
            action("Replace its instances.", "autoscaling StartInstanceRefresh", **group),
        ]


def in_words(needs: Needs) -> str:
    return ", ".join(f"{need:.3g} {each.unit}" for each, need in needs.items())
