"""The hooks of many modules in one table, which is what an account consults."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from moto.core.exceptions import ServiceException

from cloudenv.aws import catalog, treatments
from cloudenv.aws.account import Account, Call
from cloudenv.aws.catalog import Operation
from cloudenv.aws.clock import Event
from cloudenv.aws.emulator import coverage
from cloudenv.aws.emulator.world import outside_episodes
from cloudenv.aws.errors import AwsError, unsupported
from cloudenv.aws.hooks import ANY_CALL, Hook, Reader, Stage, StoreReader, ask_moto
from cloudenv.aws.listings import listing_of
from cloudenv.forking import no_fork
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory


class Rulebook:
    """`hooks_of` gives those of one of moto's packages, and is asked when that is first used."""

    def __init__(self, hooks: Iterable[Hook], hooks_of: Callable[[str], Iterable[Hook]]) -> None:
        self._table: dict[tuple[Stage, Hashable], Sequence[Callable[..., Any]]] = {}
        self._hooks_of = hooks_of
        self._loaded: set[str] = set()
        self._add(hooks)

    def _add(self, hooks: Iterable[Hook]) -> None:
        for stage, subject, function in hooks:
            others = self._table.get((stage, subject), ())
            if function in others or (others and stage in ("instead", "handles")):
                raise ValueError(
                    f"{stage} {subject} is given twice: by {_name(others[0])} and {_name(function)}"
                )
            # The order in which services are first used must not decide which error comes first.
            self._table[stage, subject] = sorted((*others, function), key=lambda each: each.__module__)

    def load(self, package: str) -> None:
        if package not in self._loaded:
            with no_fork, outside_episodes():
                if package not in self._loaded:
                    self._add(self._hooks_of(package))
                    self._loaded.add(package)

    def load_for(self, backend: type) -> None:
        """One of moto's services can reach into another, whose hooks must then be in place too."""
        root, package, *_ = backend.__module__.split(".")
        if root == "moto":
            self.load(package)

    def supports(self, operation: Operation) -> bool:
        self.load(catalog.moto_package(operation.service))
        return ("instead", (operation.service, operation.name)) in self._table or coverage.in_moto(operation)

    def hooks_on(self, stage: Stage, operation: Operation) -> Sequence[Callable[..., Any]]:
        self.load(catalog.moto_package(operation.service))
        return self._table.get((stage, (operation.service, operation.name)), ())

    def readers(self, backend: type) -> Sequence[Reader]:
        self.load_for(backend)
        return self._table.get(("reads", backend), ())

    def store_readers(self, backend: type) -> Sequence[StoreReader]:
        self.load_for(backend)
        return self._table.get(("stores", backend), ())

    def wait_for(self, call: Call) -> None:
        for wait in self._table.get(("waits", (call.operation.service, call.operation.name)), ()):
            wait(call)

    def answer(self, call: Call) -> Json:
        """What is not emulated is refused, rather than answered wrongly."""
        operation = call.operation
        if not self.supports(operation):
            raise unsupported(f"{operation.service} {operation.name}")
        if not call.account.is_being_built:  # a task file that was once accepted must still build
            treatments.refuse_unsupported(operation, call.params)
        if listing := listing_of(operation):
            return listing.answer(call.params, lambda: self._run_hooks(call))
        return self._run_hooks(call)

    def _run_hooks(self, call: Call) -> Json:
        table, subject = self._table, (call.operation.service, call.operation.name)
        try:
            for check in (*table.get(("before", ANY_CALL), ()), *table.get(("before", subject), ())):
                check(call)
            result: Json = table.get(("instead", subject), (ask_moto,))[0](call) or {}
            for follow_up in table.get(("after", subject), ()):
                follow_up(call, result)
        except ServiceException as error:  # from one of moto's own methods that a hook called
            raise AwsError(error.code, error.message) from None
        return result

    def react_to_change(self, account: Account, before: Inventory) -> None:
        for react in self._table.get(("on_change", None), ()):
            react(account, before)

    def handle(self, account: Account, event: Event) -> None:
        if " " in event.kind:  # a service's timer, which may be the first use of that service in a process
            self.load(event.kind.partition(" ")[0])
        self._table["handles", event.kind][0](account, **event.arguments)


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"
