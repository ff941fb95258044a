"""All that a connection is judged by."""

from collections.abc import Hashable
from typing import NamedTuple

from cloudenv.aws import access
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.facts import Facts
from cloudenv.iam import Principal, Statement
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.memo import Memo, Watched
from cloudenv.resources.resource import Resource


class CheckContext(NamedTuple):
    """`memo` does not know the time, so it is only for decisions that do not depend on that."""

    inventory: Inventory
    facts: Facts
    now: float
    ignoring: frozenset[Statement] = frozenset()  # decisions are made as if these were not there
    memo: Memo | None = None
    version: Resource | None = None  # a function's version or a pool's copy, judged in place of the resource
    # An inventory, and the requests that it is known to allow at any time.
    allowed: tuple[Inventory, set[Hashable]] | None = None

    def source(self, id: str) -> Resource | None:
        return self.version if self.version and self.version.id == id else self.inventory.get(id)

    def refuse(
        self, principal: Principal, action: str, arn: str, region: str, keys: Json | None = None
    ) -> AwsError | None:
        """`keys` are the call's own condition keys."""

        def work_out(inventory: Inventory) -> AwsError | None:
            context = {**access.ordinary_context(region, self.now), **(keys or {})}
            return access.refuse(inventory, principal, action, arn, context, self.ignoring)

        if self.memo is not None:
            return self.memo.get(
                (principal, action, arn, region, str(keys), self.ignoring), self.inventory, work_out
            )
        # Traffic asks the same few questions over and over.
        if (
            action.startswith("s3:")
            or self.ignoring
            or self.allowed is None
            or self.allowed[0] is not self.inventory
        ):
            return work_out(self.inventory)
        if (request := (principal, action, arn, region, *(keys or ()))) in self.allowed[1]:
            return None
        error = work_out(watched := Watched(self.inventory))
        if not (error or watched.saw_the_clock or watched.saw_any_of(keys or ())):
            self.allowed[1].add(request)
        return error


def context_of(account: Account) -> CheckContext:
    return CheckContext(account.inventory, account.facts, account.now, allowed=account.known_to_be_allowed)
