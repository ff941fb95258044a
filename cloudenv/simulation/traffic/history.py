"""Metrics from before a task's past. One event of each kind is tried, and what it leaves is scaled by the rate."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil, floor

from cloudenv.aws.account import Account
from cloudenv.aws.services.cloudwatch import Datapoint, EarlierMetrics, MetricName, samples_since
from cloudenv.simulation.traffic.events import Producer
from cloudenv.simulation.traffic.tally import lot_of, trying_each_lot

EARLIER = 30 * 86_400  # how far back they go, which is when the pipeline was made
_BY_THE_MINUTE = 15 * 86_400  # CloudWatch keeps what is older by five minutes


@dataclass
class _Series:
    began: float
    # What one event leaves, with its producer and the share of that producer's events which are like it.
    of_one_event: list[tuple[Producer, float, Datapoint]] = field(default_factory=list)

    def __call__(self, start: float, end: float) -> Iterator[Datapoint]:
        time, end = ceil(max(start, self.began - EARLIER) / 60) * 60, min(end, self.began)
        while time < end:
            step = 60 if time > self.began - _BY_THE_MINUTE else 300 - time % 300
            for producer, share, (_, samples, total, least, most) in self.of_one_event:
                after, before = (producer.sent_by(each) for each in (min(time + step, self.began), time))
                if events := floor(after * share) - floor(before * share):
                    yield time, samples * events, total * events, least, most
            time += step


def earlier_metrics(account: Account) -> EarlierMetrics:
    """`account` is a copy from when the traffic began. This changes it."""
    series: dict[MetricName, dict[str, _Series]] = defaultdict(dict)
    began = account.now
    account.advance(60, every_retry=False)  # past any samples of the setup's
    for event, sent in trying_each_lot(account):
        share = event.producer.share_of(lot_of(event)[1])
        was_sending = event.producer.spec.starts_ago is None
        for name, unit, sample in samples_since(account, sent - sent % 60) if was_sending else ():
            series[name].setdefault(unit, _Series(began)).of_one_event.append((event.producer, share, sample))
    return EarlierMetrics(dict(series))
