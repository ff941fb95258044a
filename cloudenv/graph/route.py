"""One piece of wiring, and who sends through it."""

import re
from typing import Any, Generic, NamedTuple

from typing_extensions import TypeVar

from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.frozen import FrozenDict
from cloudenv.graph.context import CheckContext
from cloudenv.iam import Principal
from cloudenv.resources.resource import Resource

_Source = TypeVar("_Source", bound=Resource, covariant=True, default=Resource)
_Target = TypeVar("_Target", bound=Resource, covariant=True, default=Resource)
_Wiring = TypeVar("_Wiring", covariant=True, default=Any)
NO_WIRING: Any = FrozenDict()


def session_of(name: str) -> str:
    """The name of the session in which a service acts for a resource: the resource's own, made valid for STS."""
    return re.sub(r"[^\w+=,.@-]", "_", name.rpartition("/")[2], flags=re.ASCII)[:64] or "_"


class Caller(NamedTuple):
    """An AWS service acting for a resource, as itself or under a role. With no service, the role itself."""

    service: str | None
    source: Resource
    role: str | None = None
    source_arn: str | None = None
    runs_code: bool = False  # a function's own call, and not one that Lambda makes for it

    @property
    def as_service(self) -> Principal:
        return Principal.service(
            f"{self.service}.amazonaws.com", self.source_arn or self.source.arn, ACCOUNT_ID
        )

    @property
    def principal(self) -> Principal:
        if self.role is None:
            return self.as_service
        if self.service is None:
            return Principal.of_arn(self.role)
        role_name, session = self.role.rpartition("/")[2], session_of(self.source.name)
        return Principal.of_arn(
            f"arn:aws:sts::{ACCOUNT_ID}:assumed-role/{role_name}/{session}", self.runs_code
        )

    def cannot_assume(self, context: CheckContext) -> AwsError | None:
        if self.role is None or self.service is None:
            return None
        role = context.inventory.at(self.role)
        if role is None or role.kind != "iam":
            return AwsError("AccessDenied", f"The role {self.role} does not exist.", 403)
        return context.refuse(self.as_service, "sts:AssumeRole", role.arn, self.source.region)


class Route(NamedTuple, Generic[_Source, _Target, _Wiring]):
    """A piece of wiring as the account has it: a subscription, a rule's target, a mapping."""

    source: _Source
    target: _Target
    caller: Caller
    config: _Wiring = NO_WIRING
