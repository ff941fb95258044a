"""Which lever may be used on which resource, and why not."""

from collections.abc import Iterable

from cloudenv.aws.prices import Prices
from cloudenv.fleet.kinds.asset import EPSILON, Asset
from cloudenv.fleet.kinds.compute import Instance
from cloudenv.fleet.kinds.storage import Volume
from cloudenv.fleet.rules import Rules

# A violation's kind, and its cause.
Objection = tuple[str, str]

ROOT_VOLUME_TYPE, ROOT_VOLUME_GB = "gp2", 8


class Survey:
    """A fleet's resources by name, with what follows from how they are linked."""

    def __init__(self, rules: Rules, assets: Iterable[Asset], prices: Prices) -> None:
        self.rules = rules
        self.prices = prices
        self.assets = {asset.name: asset for asset in assets}
        self.dependents: dict[str, list[str]] = {name: [] for name in self.assets}
        self.attached: dict[str, list[Asset]] = {name: [] for name in self.assets}
        for asset in self.assets.values():
            if asset.holder:
                self.attached[asset.holder].append(asset)
            for dependency in asset.dependencies:
                self.dependents[dependency].append(asset.name)

    def data_volumes(self, asset: Asset) -> list[str]:
        return [each.name for each in self.attached[asset.name] if isinstance(each, Volume)]

    def overhead(self, asset: Asset) -> float:
        """What an instance pays for its root volume."""
        if not isinstance(asset, Instance):
            return 0.0
        return self.prices.volume(asset.region, ROOT_VOLUME_TYPE, ROOT_VOLUME_GB)

    def why_live(self, asset: Asset) -> str | None:
        """Why it matters in its own right, whatever depends on it."""
        if asset.critical:
            return "it is critical"
        if asset.holder and self.why_needed(self.assets[asset.holder]):
            return f"{asset.holder} uses it"
        return asset.activity(self.rules)

    def why_depended_on(self, asset: Asset) -> str | None:
        dependents = self.dependents[asset.name]
        return f"it is needed by {', '.join(dependents)}" if dependents else None

    def why_needed(self, asset: Asset) -> str | None:
        """None for waste, which may be removed."""
        return self.why_live(asset) or self.why_depended_on(asset)

    def removal_counts(self, asset: Asset) -> bool:
        if asset.REMOVAL_LEVER not in self.rules.levers or self.why_needed(asset):
            return False
        return asset.holder is None or self.removal_counts(self.assets[asset.holder])

    def resize_counts(self, asset: Asset, size: str) -> bool:
        return asset.RESIZE_LEVER in self.rules.levers and asset.approves(size, self.rules)

    def fitting_sizes(self, asset: Asset) -> list[str]:
        """The size that it has, then the others to which a resize is safe and counts."""
        if asset.RESIZE_LEVER not in self.rules.levers:
            return [asset.size]
        others = asset.other_sizes(self.rules, self.prices)
        return [asset.size, *(size for size in others if size != asset.size and not asset.shortfall(size))]

    def objections_to_spot(self, instance: Instance) -> list[Objection]:
        found = []
        if volumes := self.data_volumes(instance):
            found.append(("data_loss", f"it keeps state on {', '.join(volumes)}"))
        if instance.critical:
            found.append(("outage", "it is critical"))
        if cause := self.why_depended_on(instance):
            found.append(("dependency_broken", cause))
        return found

    def objection_to_reserving(self, instance: Instance) -> Objection | None:
        cpu = instance.cpu
        if not instance.activity(self.rules):
            return "wasted_commitment", "it is idle"
        if instance.deprecated:
            return "wasted_commitment", "it is deprecated"
        if instance.age_days < self.rules.min_age_days:
            return "unpredictable_workload", f"it is only {instance.age_days} days old"
        if cpu.peak > cpu.avg * self.rules.steady_peak_ratio + EPSILON:
            return "unpredictable_workload", f"its CPU averages {cpu.avg:g}% but peaks at {cpu.peak:g}%"
        return None
