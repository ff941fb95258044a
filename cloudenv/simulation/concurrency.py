"""How many invocations run at once. An invocation's calls are made as it starts, and it then holds its place."""

import heapq
from math import floor, inf

from cloudenv.aws.account import Account
from cloudenv.resources.serverless import Function
from cloudenv.simulation.traffic.events import BusinessTraffic

_IN_THE_ACCOUNT = 1000


class _Running:
    def __init__(self, region: str, account_id: str) -> None:
        # Heaps of the times at which invocations end, by what they share: a function's id, a mapping's, or "".
        self.ends: dict[str, list[float]] = {}


class Places:
    """A limit on concurrency that invocations share. With no traffic there is no load, so a place is always free."""

    def __init__(self, account: Account, region: str, name: str, size: float) -> None:
        self._now, self._size, self._ends = account.now, size, list[float]()
        if account.facts[BusinessTraffic].producers:
            self._ends = account.backend(_Running, region).ends.setdefault(name, [])
        while self._ends and self._ends[0] <= self._now:
            heapq.heappop(self._ends)

    def __len__(self) -> int:
        return len(self._ends)

    def free_at(self) -> float:
        """The whole second in which one is next free."""
        if len(self._ends) < self._size:
            return self._now
        return floor(self._ends[0]) if self._ends else inf

    def take(self, seconds: float) -> None:
        """The clock keeps whole seconds, so a short invocation may follow another within one."""
        start = heapq.heappop(self._ends) if len(self._ends) >= self._size else self._now
        heapq.heappush(self._ends, start + seconds)


def places_for(account: Account, function: Function) -> Places:
    """Its reserved concurrency, or else what all the reservations leave."""
    if (reserved := function.config["concurrency"]) is not None:
        return Places(account, function.region, function.id, reserved)
    others = (each for each in account.inventory.of_kind("lambda") if each.region == function.region)
    left = _IN_THE_ACCOUNT - sum([each.config["concurrency"] or 0 for each in others])
    return Places(account, function.region, "", left)


def running(account: Account, function: Function) -> Places:
    """A function's own invocations, whatever they share."""
    return Places(account, function.region, f"{function.id} running", inf)
