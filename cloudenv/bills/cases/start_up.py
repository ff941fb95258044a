"""Hosts whose command was written for their present size. On too small a type the instance runs, and it does not.

Their user data says so beforehand, and their metrics do afterwards, while there is still time to go back.
"""

import re
from base64 import b64decode
from random import Random

from cloudenv.bills.capacities import CPU, MEMORY
from cloudenv.bills.case import FAST_DISK, BillCase
from cloudenv.bills.company import Company
from cloudenv.models import Json


class _StartUp(BillCase):
    def evidence(self) -> Json:
        return self.hosts[0].read_user_data()


class PinnedCores(_StartUp):
    """Each of two hosts keeps its service to four cores. `taskset` fails if it has none of them."""

    def build(self, company: Company, rng: Random) -> None:
        size = rng.choice(("m5.4xlarge", "r5.4xlarge"))
        for side, role in zip(("first_host", "second_host"), rng.sample(("feed", "match"), 2), strict=True):
            first = 12 if side == self.side else 0
            command = f"/usr/bin/taskset -c {first}-{first + 3} /opt/{self.name}-{role}/bin/serve"
            self.add_host(company, rng, role, size, "c5.xlarge", command=command).to_start = {CPU: first + 1}

    def side_shown(self, result: Json) -> str:
        return "first_host" if _number_after("-c ", result) else "second_host"


class BufferPool(_StartUp):
    """PostgreSQL maps its pool in one piece, which fails if it exceeds the memory. Its data fills a few GiB."""

    def build(self, company: Company, rng: Random) -> None:
        size, large = rng.choice(("r5.8xlarge", "m5.8xlarge")), rng.choice((72, 80, 96))
        pool = large if self.side == "large_pool" else 4
        command = f"/usr/bin/runuser -u postgres -- postgres -D /data/pg -c shared_buffers={pool}GB"
        host = self.add_host(
            company, rng, "db", size, "c5.xlarge", command=command, BlockDeviceMappings=FAST_DISK
        )
        host.to_start = {MEMORY: pool}

    def side_shown(self, result: Json) -> str:
        return "large_pool" if _number_after("buffers=", result) > MEMORY.of("c5.xlarge") else "small_pool"


def _number_after(text: str, result: Json) -> int:
    [number] = re.findall(rf"{text}(\d+)", b64decode(result["UserData"]["Value"]).decode())
    return int(number)
