"""What keeps a role's Allows from taking effect: its Denies at their narrowest, and its boundary."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cloudenv.goals.permissions import holders
from cloudenv.iam import Statement
from cloudenv.iam.coverage import Reach, beyond, coverage
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

# Each pattern is compared with every Allow. With more, the caps are ignored, so an Allow can only look wider.
_MOST_PATTERNS = 64


class Caps(NamedTuple):
    denies: Sequence[Statement]
    boundary: Sequence[Statement] | None

    @staticmethod
    def on(holder: Resource, inventory: Inventory) -> Caps:
        denies = [
            each for each in holders.identity_statements(inventory, holder, "Deny") if not each.conditions
        ]
        boundary = holders.boundary_allows(inventory, holder)
        return Caps(denies if _are_few(denies) else (), boundary if _are_few(boundary or ()) else None)

    def denying(self, reach: Reach) -> Iterator[Reach]:
        """For a resource policy's grant, which a boundary does not always hold back."""
        if (left := beyond(reach, self.denies)).actions:
            yield left

    def leaving(self, reach: Reach) -> Iterator[Reach]:
        if self.boundary is None:
            yield from self.denying(reach)
        for allowed in map(coverage, self.boundary or ()):
            if actions := reach.actions & allowed.actions(reach.prefix):
                for scope in filter(reach.scope.overlaps, allowed.scopes):
                    narrower = scope if reach.scope.contains(scope) else reach.scope
                    yield from self.denying(reach._replace(actions=actions).on(narrower))


def _are_few(statements: Sequence[Statement]) -> bool:
    return sum(len(each.resources or each.not_resources) for each in statements) <= _MOST_PATTERNS
