"""The history that CloudWatch shows for a fleet. Like the `fleet` table, it is scaled to the present size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from cloudenv.aws.metrics import Metric
from cloudenv.fleet.account.readings import read
from cloudenv.fleet.kinds.asset import Asset, Gauge
from cloudenv.resources.resource import Resource


@dataclass(frozen=True)
class FleetMetrics:
    assets: Mapping[tuple[str, str], Asset]
    """By region, and by image for a workload or node id for anything else."""
    shift: float
    """How much later than usual the episode starts. The history moves with it, so its peaks stay the same."""

    def __call__(self, resource: Resource) -> Iterator[Metric]:
        reading = read(resource)
        if reading is None:
            return
        key = reading.parent if reading.kind == "instance" else reading.id
        asset = self.assets.get((key or "", reading.region))
        if asset is None:
            return
        for gauge in asset.gauges(reading.size):
            peaks = gauge.load.series and gauge.load.series.peaks
            yield Metric(
                gauge.namespace,
                gauge.name,
                gauge.dimension,
                gauge.unit,
                partial(_samples, asset, gauge, self.shift),
                partial(_samples, asset, gauge, self.shift, values=peaks) if peaks else None,
            )


def _samples(
    asset: Asset, gauge: Gauge, shift: float, start: float, end: float, values: Sequence[float | None] = ()
) -> Iterator[tuple[float, float]]:
    history = asset.history(gauge.load)
    history = history._replace(values=values) if values else history
    scale = gauge.scale * (history.period if gauge.per_second else 1)
    ceiling = 100 if gauge.unit == "Percent" else float("inf")
    for time, value in history.samples(start - shift, end - shift):
        yield time + shift, min(ceiling, max(0.0, gauge.offset + scale * value))
