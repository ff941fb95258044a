"""How a module adds to what an account does. It only lists its hooks: cloudenv.engine puts them to work."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, NamedTuple, TypeVar

from cloudenv.aws import lookups, omissions
from cloudenv.aws.account import Account, Call
from cloudenv.aws.catalog import operation_names
from cloudenv.aws.emulator import transport
from cloudenv.aws.stores import Store
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

Stage = Literal["waits", "before", "instead", "after", "reads", "stores", "handles", "on_change"]
Before = Callable[[Call], object]
Instead = Callable[[Call], Json | None]
After = Callable[[Call, Json], None]
Reader = Callable[[Account, Any], Iterable[Resource]]
StoreReader = Callable[[Account, Any], Iterable[Store]]
Reaction = Callable[[Account, Inventory], None]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_Check = TypeVar("_Check", bound=Before)
_Answer = TypeVar("_Answer", bound=Instead)

ANY_CALL = "*", "*"


class Hook(NamedTuple):
    stage: Stage
    subject: Hashable
    function: Callable[..., Any]


class Hooks(list[Hook]):
    """A module keeps one, named `hooks`."""

    def waits(self, service: str, *operations: str) -> Callable[[Before], Before]:
        """Runs ahead of the call's transaction, and may let time pass."""
        return self._adding("waits", ((service, each) for each in operations))

    def before(self, service: str, *operations: str) -> Callable[[_Check], _Check]:
        """Runs first, and may raise AwsError or edit the parameters. `*ANY_CALL` goes ahead of the others.

        What it returns is ignored, so a function that finds the call's resource can be the check that it exists.
        """
        return self._adding("before", ((service, each) for each in operations))

    def before_every(self, service: str) -> Callable[[_Check], _Check]:
        return self.before(service, *operation_names(service))

    def instead(self, service: str, *operations: str) -> Callable[[_Answer], _Answer]:
        """Answers in moto's place, with None for an empty answer. It may `ask_moto`. An operation has one at most."""
        return self._adding("instead", ((service, each) for each in operations))

    def after(self, service: str, *operations: str) -> Callable[[After], After]:
        """Runs after a success, and may edit the result."""
        return self._adding("after", ((service, each) for each in operations))

    def reads(self, backend: type) -> Callable[[Reader], Reader]:
        """Lists resources in one of moto's backends."""
        return self._adding("reads", [backend])

    def stores(self, backend: type) -> Callable[[StoreReader], StoreReader]:
        """Lists what holds data in one of moto's backends."""
        return self._adding("stores", [backend])

    def handles(self, kind: str) -> Callable[[_Function], _Function]:
        """Takes the account and an event's arguments. A kind of event has exactly one."""
        return self._adding("handles", [kind])

    def on_change(self, reaction: Reaction) -> Reaction:
        """Runs in any transaction that changed the configuration, and is given the inventory before it."""
        return self._adding("on_change", [None])(reaction)

    def _adding(self, stage: Stage, subjects: Iterable[Hashable]) -> Callable[[_Function], _Function]:
        def add(function: _Function) -> _Function:
            self.extend(Hook(stage, subject, function) for subject in subjects)
            return function

        return add


def ask_moto(call: Call) -> Json:
    try:
        return transport.send(call.operation, omissions.completed(call.operation, call.params), call.region)
    except KeyError as error:
        raise lookups.explain(error, call.operation, call.params) or error from None
