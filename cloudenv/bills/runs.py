"""When each instance ran, and at what size, as the bill has it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.costs.history import spans
from cloudenv.aws.costs.lines import COMPUTE
from cloudenv.resources.pools import GROUP_TAG


class InstanceRun(NamedTuple):
    """From a start to the next stop."""

    instance: str
    size: str
    start: float
    end: float  # infinite while it goes on


Runs = Mapping[str, Sequence[InstanceRun]]  # by instance, and by scaling group


def runs_in(account: Account) -> Runs:
    billed = [each for each in account.inspect(lambda: list(spans(account))) if each.line.service == COMPUTE]
    runs = defaultdict[str, list[InstanceRun]](list)
    for start, end, line in sorted(billed, key=lambda each: (each.line.resource, each.start)):
        run = InstanceRun(line.resource, line.instance_type, start, end)
        for own in (runs[name] for name in (line.resource, line.tags.get(GROUP_TAG)) if name):
            # A new tag or reservation splits a span, though the instance runs on.
            if own and own[-1][:2] == run[:2] and start <= own[-1].end:
                own[-1] = own[-1]._replace(end=end)
            else:
                own.append(run)
    return runs


def latest_run(runs: Sequence[InstanceRun], time: float) -> InstanceRun | None:
    """The last of one instance's runs to have begun by then."""
    begun = bisect(runs, time, key=lambda each: each.start)
    return runs[begun - 1] if begun else None


def run_at(runs: Sequence[InstanceRun], time: float) -> InstanceRun | None:
    run = latest_run(runs, time)
    return run if run and time < run.end else None
