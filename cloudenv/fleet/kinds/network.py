"""Elastic addresses and NAT gateways."""

from pydantic import Field

from cloudenv.aws.prices import Prices
from cloudenv.fleet.kinds.asset import MEGABYTE, Asset, Gauge
from cloudenv.fleet.rules import Rules
from cloudenv.fleet.workloads.load import Load
from cloudenv.models import Json


class Address(Asset):
    KIND = "address"

    attached_to: str | None = Field(default=None, description="The name of an instance or a NAT gateway")

    @property
    def holder(self) -> str | None:
        return self.attached_to

    def cost(self, size: str, prices: Prices) -> float:
        return prices.address(self.region)


class NatGateway(Asset):
    """Needs one address attached to it."""

    KIND = "nat_gateway"

    used_mbps: Load = Load()

    def cost(self, size: str, prices: Prices) -> float:
        return prices.nat_gateway(self.region)

    def activity(self, rules: Rules) -> str | None:
        return "it has had traffic" if self.used_mbps.peak else None

    def gauges(self, size: str) -> list[Gauge]:
        name, load = "BytesOutToDestination", self.used_mbps
        return [Gauge("AWS/NATGateway", name, "NatGatewayId", "Bytes", load, MEGABYTE, per_second=True)]

    def figures(self, size: str) -> Json:
        return {"avg_mbps": self.used_mbps.avg, "peak_mbps": self.used_mbps.peak}
