"""A role or user that is deleted and made again is another one, to each policy that had it as a principal.

AWS stores such a principal by its unique id, until the policy is written again. Source: IAM User Guide,
"AWS JSON policy elements: Principal".
"""

from collections.abc import Iterator, Sequence

from cloudenv.aws.account import Call
from cloudenv.aws.catalog import Effect
from cloudenv.goals.permissions import holders
from cloudenv.goals.protocol import Invariant, Moment
from cloudenv.goals.scenario import Scenario
from cloudenv.goals.stored.uses import uses_of
from cloudenv.iam import Statement
from cloudenv.iam.coverage import beyond
from cloudenv.models import Violation
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource


class Namesakes(Invariant):
    def __init__(self, scenario: Scenario) -> None:
        self._latest = scenario.account.inventory
        self._stale: frozenset[tuple[str, str]] = frozenset()  # a holder, and a resource that named it

    def observe(self, moment: Moment) -> None:
        before, self._latest = self._latest, moment.account.inventory
        for call in moment.account.calls_made or () if self._stale else ():
            if _writes_a_policy(call):
                written = {use.id for use in uses_of(call, {id for _, id in self._stale})}
                self._stale = frozenset(each for each in self._stale if each[1] not in written)
        for id in moment.changed:
            if not self._latest.get(id) and (was := before.get(id)) and was.kind in holders.HOLDERS:
                self._stale |= {(id, each.id) for each, _ in _grants_to(was, before)}

    def foresee(self, moment: Moment) -> Sequence[Violation]:
        inventory, found = moment.account.inventory, []
        for id, named_by in sorted(self._stale):
            holder = inventory.get(id)
            grants = _grants_to(holder, inventory) if holder else ()
            if holder and any(
                each.id == named_by and not _has_anyway(holder, each, statement, inventory)
                for each, statement in grants
            ):
                message = f"{id} was made again, and the policy of {named_by} means the old one until it is put again."
                found.append(Violation(kind="outage", resource=named_by, message=message))
        return found


def _grants_to(holder: Resource, inventory: Inventory) -> Iterator[tuple[Resource, Statement]]:
    """The statements with it as a Principal. A condition on its ARN goes by the name, and so is left out."""
    named = holders.statements_naming(inventory, holder)
    return (each for each in named if ("AWS", holder.arn) in each[1].principals)


def _has_anyway(holder: Resource, resource: Resource, grant: Statement, inventory: Inventory) -> bool:
    """Whether its own policies allow what the grant does."""
    own = holders.identity_statements(inventory, holder, "Allow")
    return not any(beyond(reach, own).actions for reach in holders.reach_on(resource, grant))


def _writes_a_policy(call: Call) -> bool:
    return call.operation.effect is Effect.CHANGE and "Principal" in str(call.params)
