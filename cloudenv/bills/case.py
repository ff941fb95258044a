"""What every case of a bill has. Making one builds its resources, and plans its past."""

from collections.abc import Iterable, Iterator
from random import Random
from typing import Any

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import MeteredUse
from cloudenv.aws.costs.signals import Signal
from cloudenv.aws.hardware import hardware
from cloudenv.aws.timers import DAY
from cloudenv.bills.capacities import CPU, DISK, RECEIVED, SENT, Capacity
from cloudenv.bills.company import DOMAIN, Company
from cloudenv.bills.demand import Demand
from cloudenv.bills.hosts import AppHost
from cloudenv.bills.runs import Runs
from cloudenv.bills.runtimes import Runtime, needed_to_start, ordinary_runtime, traffic_of
from cloudenv.bills.spec import CaseSpec
from cloudenv.models import Json, Violation

_TEAMS = ("data", "growth", "payments", "platform")
_STATUSES = ("active", "active", "legacy", "to-be-retired")  # drawn whatever is true
_CPU_BESIDE_DISK = 0.55
_USER_DATA = """\
#!/bin/bash
cat > /etc/systemd/system/app.service <<'EOF'
[Service]
ExecStart={}
Restart=always
[Install]
WantedBy=multi-user.target
EOF
systemctl enable --now app
"""
FAST_DISK = [{"DeviceName": "/dev/sdf", "Ebs": {"VolumeType": "gp3", "VolumeSize": 1000, "Throughput": 600}}]


class BillCase:
    """One application. What it draws at random must not depend on its side, so its twin has the same resources."""

    ON_DISK = 0.6  # the chance that a forecast load fills its host's disk, and not its CPU

    def __init__(self, spec: CaseSpec, company: Company) -> None:
        self.name, self.side, self.start = spec.name, spec.side, company.start
        self.hosts: list[AppHost] = []
        self.billed: list[str] = []  # the ids of its other resources that have a cost, or hold what does
        self.build(company, Random(f"{spec.kind} {spec.seed}"))

    def build(self, company: Company, rng: Random) -> None:
        raise NotImplementedError

    def uses(self, account: Account) -> Iterable[MeteredUse]:
        """Its requests, bytes and storage in a month, as the account is now configured."""
        return ()

    def signals(self, account: Account, runs: Runs) -> Iterable[Signal]:
        """Its own metrics, besides those that every host has and those that follow from `uses`."""
        return ()

    def harm(self, account: Account) -> Iterable[Violation]:
        """What its configuration breaks. A host that is gone or too small is for `AppHost.harm` to find."""
        return ()

    def harm_by_restarts(self, runs: Runs, now: float) -> Iterable[Violation]:
        """For a hazard: what has come of stopping and starting its hosts at the wrong time."""
        return ()

    def leads(self) -> list[Json]:
        """The reads that lead to its evidence."""
        return []

    def evidence(self) -> Json:
        """The read that settles its judgement."""
        return self.hosts[-1].read()

    def side_shown(self, result: Json) -> str:
        """What a reader of its evidence concludes."""
        raise NotImplementedError

    def moves(self) -> list[Json]:
        """What is right on its side, but for the sizes of its hosts."""
        return []

    def load_at(self, runs: Runs, host: AppHost, time: float) -> float:
        """The vCPUs that one of its hosts has work for."""
        return host.cpu.at(time)

    def resize(self, host: AppHost, size: str, why: str, now: float) -> list[Json]:
        """The reference's actions for one host, with any wait that makes the resize safe."""
        return host.resize(size, why)

    def add_host(
        self,
        company: Company,
        rng: Random,
        role: str,
        size: str,
        needs: str,
        cpu: Demand | None = None,
        subnet: str = "",
        runtime: Runtime | None = None,
        **launch: Any,
    ) -> AppHost:
        """Launches a host of type `size`, whose load would fill the type `needs` well, with some room to spare."""
        name, needed = f"{self.name}-{role}", hardware(needs)
        tags = {"Team": rng.choice(_TEAMS), "Status": rng.choice(_STATUSES)}
        memory, shared = needed.memory_gib * rng.uniform(0.6, 0.8), rng.uniform(0.02, 0.15)
        runtime = runtime or ordinary_runtime(rng, role, memory)
        launch["UserData"] = _USER_DATA.format(runtime.line.format(name=name))
        instance = company.launch(name, size, subnet or company.private[rng.choice("ab")], tags, **launch)
        usual = Demand.ordinary(self.start, rng, needed.vcpus * rng.uniform(0.5, 0.72))
        host = AppHost(
            name,
            instance["InstanceId"],
            size,
            cpu or usual,
            memory,
            shared=shared,
            in_tmpfs=memory * shared * rng.uniform(0.05, 0.95),
            runtime=runtime,
            zone=instance["Placement"]["AvailabilityZone"],
            address=instance["PrivateIpAddress"],
            traffic=light_traffic(rng) | traffic_of(runtime),
            to_start=needed_to_start(runtime),
        )
        self.hosts.append(host)
        self.looked_up(company, rng.uniform(0.1, 6), name, f"172.16.0.{rng.randint(4, 250)}")
        self._deploy(company, rng, host)
        return host

    def add_forecast_host(self, company: Company, rng: Random, role: str, load: Demand) -> AppHost:
        """`load` is in vCPUs. With the chance `ON_DISK` it fills the disk's bandwidth instead, on the same sizes."""
        size, is_disk = rng.choice(("m5.4xlarge", "r5.4xlarge")), rng.random() < self.ON_DISK
        cpu = load.scaled(_CPU_BESIDE_DISK if is_disk else 1)
        host = self.add_host(company, rng, role, size, "c5.xlarge", cpu, BlockDeviceMappings=FAST_DISK)
        if is_disk:
            host.traffic[DISK] = DISK.of("c5.2xlarge") / (CPU.most * CPU.of("c5.2xlarge") * _CPU_BESIDE_DISK)
        return host

    def looked_up(self, company: Company, days_ago: float, name: str, client: str) -> None:
        company.look_up(days_ago, f"{name}.{DOMAIN}", client)

    def resized(self, company: Company, days_ago: float, host: AppHost, size: str) -> None:
        """Plans a resize in the host's past. `size` is then what it has at the start."""
        for second, each in enumerate(host.resize(size, "")):
            company.later(days_ago - 30 * second / DAY, f"ec2 {each['operation']}", **each["payload"])
        host.size = size

    def _deploy(self, company: Company, rng: Random, host: AppHost) -> None:
        """Plans a harmless release, so that most entries in the change log lead nowhere."""
        days_ago, release = rng.uniform(35, 90), f"{rng.randint(1, 9)}.{rng.randint(0, 30)}"
        company.later(
            days_ago, "ec2 CreateTags", Resources=[host.id], Tags=[{"Key": "Release", "Value": release}]
        )
        company.note(days_ago, f"Released {release} of {host.name}.")


class OneOfTwo(BillCase):
    """Two hosts look alike, and one cannot be shrunk as far."""

    def _roles(self, rng: Random, *roles: str) -> Iterator[tuple[str, bool]]:
        """Two of the roles, each with whether its host is the tight one, which cannot be shrunk as far."""
        return zip(rng.sample(roles, 2), (self.side == "first_host", self.side == "second_host"), strict=True)

    def side_shown(self, result: Json) -> str:
        return "first_host" if self._is_tight(result) else "second_host"

    def _is_tight(self, result: Json) -> bool:
        """Whether the evidence shows the first host to be the tight one."""
        raise NotImplementedError


def light_traffic(rng: Random) -> dict[Capacity, float]:
    """Network and disk use for each vCPU in use, so low that any type with enough vCPUs can carry it."""
    return {RECEIVED: rng.uniform(0.01, 0.15), SENT: rng.uniform(0.01, 0.15), DISK: rng.uniform(1, 8)}
