"""An AWS account: its calls, the passing of its time, and cheap copies of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import UUID

from cloudenv.aws import access, catalog, limits, payloads
from cloudenv.aws.catalog import Effect, Operation
from cloudenv.aws.clock import EXACT_RETRIES, Clock, Event
from cloudenv.aws.emulator.backends import Backends
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.world import Key, Meter, World, current
from cloudenv.aws.errors import AwsError, internal_failure
from cloudenv.aws.facts import Billing
from cloudenv.aws.foresight import could_not_see, more_work_allowed
from cloudenv.aws.journal import Journal, PartRefused, Refusals
from cloudenv.aws.limits import Gate
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION, node_id
from cloudenv.aws.prices import Prices
from cloudenv.aws.rereading import InventoryKeeper, Reread
from cloudenv.aws.state import AccountState
from cloudenv.aws.stores import Store
from cloudenv.errors import suggestion
from cloudenv.iam import Principal
from cloudenv.models import Json, Limits
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

_T = TypeVar("_T")
BUILD_SEED = -1  # no episode has it, so the ids that an episode makes never repeat the task's own
_WORK_PER_EVENT = 300
_MOST_CALLS_WORTH = 10  # one advance may do the work of this many calls
# Starting a transaction again takes this much work, and more for each byte that the account holds.
_WORK_PER_RESTART, _BYTES_PER_WORK = 10_000, 200
_RESTARTS_WORTH = 2  # the restarts of one transaction may do the work of this many calls


class Call(NamedTuple):
    """A validated and authorised call. `params` is its own copy, which a rule may edit."""

    account: Account
    operation: Operation
    params: Json
    region: str
    caller: Principal

    def resource(self, kind: str, name: str) -> Resource | None:
        """The resource of that name in the call's region."""
        return self.account.inventory.get(node_id(kind, name, self.region))

    def backend(self, kind: type[_T]) -> _T:
        """moto's backend of that class in the call's region."""
        return self.account.backend(kind, self.region)


class Handled(NamedTuple):
    """An event that a function ran on without an error, or that its mapping's filter left out."""

    function: str
    event: str
    ran: bool = True


class Behaviour(Protocol):
    """All that makes an account act as AWS does. cloudenv.engine puts it together."""

    def load_for(self, backend: type) -> None: ...
    def readers(self, backend: type) -> Sequence[Callable[[Account, Any], Iterable[Resource]]]: ...
    def store_readers(self, backend: type) -> Sequence[Callable[[Account, Any], Iterable[Store]]]: ...
    def wait_for(self, call: Call) -> None: ...
    def answer(self, call: Call) -> Json: ...
    def react_to_change(self, account: Account, before: Inventory) -> None: ...
    def handle(self, account: Account, event: Event) -> None: ...


class Account:
    """A transaction is one call or one timed event, together with all that it sets off at once."""

    def __init__(self, behaviour: Behaviour, state: AccountState, seed: int, limits: Limits) -> None:
        self.seed = seed
        self.limits = limits
        self.facts = state.facts
        self.call_history = state.call_history
        self.delivers = True  # off while a task is being put together
        self.clock = Clock(state.clock)
        self.events_run = 0
        self.events_refused: list[AwsError] = []  # in the latest advance
        # Once it is a list, it gets each call that succeeds, those that services and functions make included.
        self.calls_made: list[Call] | None = None
        self.handled: list[Handled] = []  # until whoever reads it empties it
        self._behaviour = behaviour
        self._backends = Backends(state.backends, behaviour.load_for)
        self._world = World(self._backends, self.clock)
        self._keeper = InventoryKeeper(self._world, state.inventory, self._read)
        self._journal = Journal(self._world, self._backends, self._keeper, self, state)
        # A build starts from nothing, and ends with a checkpoint.
        self._journal.expects_a_checkpoint = self.is_being_built and not state.backends
        self._gate = Gate(self._backends, self.clock, limits)
        self._allowed = state.inventory, set[Hashable]()
        self._in_transaction = False
        self._work_undone = 0  # in all the restarts so far
        self._writes_apart = -(2**32)

    @property
    def prices(self) -> Prices:
        return self.facts[Billing].prices

    @property
    def is_being_built(self) -> bool:
        """Some rules are waived meanwhile, since a task's account may be older than they are."""
        return self.seed == BUILD_SEED

    @property
    def now(self) -> float:
        return self.clock.now

    @property
    def inventory(self) -> Inventory:
        return self._keeper.inventory

    @property
    def known_to_be_allowed(self) -> tuple[Inventory, set[Hashable]]:
        """The inventory, and a set in which to remember the requests that it allows. A change empties the set."""
        if self._allowed[0] is not (inventory := self.inventory):
            self._allowed = inventory, set()
        return self._allowed

    def call(
        self,
        service: str,
        operation: str,
        payload: Json | None = None,
        *,
        region: str = DEFAULT_REGION,
        caller: Principal = access.ROOT,
        authorized: bool = False,
    ) -> Json:
        """Makes a call and returns what boto3 would. Raises AwsError, and then nothing has changed.

        A delivery has been `authorized` by its connection already.
        """
        found = catalog.find_operation(service, operation)
        if region not in catalog.regions():
            raise AwsError(
                "InvalidRegion", f"Unknown region {region[:100]!r}.{suggestion(region, catalog.regions())}"
            )
        given = payload or {}
        size = limits.payload_size(found, given, self.limits)

        def decoded() -> Call:
            return Call(self, found, payloads.arguments(found, given), region, caller)

        call = decoded()
        if not authorized:
            access.authorize(self.inventory, caller, found, call.params, region, self.now)
        if self._in_transaction:
            if found.checks_first:
                return self._answer(call, size)
            # A service's own calls are steps of a larger change, which is read once it is whole.
            answer = self._answer if authorized or caller is access.ROOT else self._answer_and_read
            return self._journal.part(partial(answer, call, size))
        if current.get() is not self._world:
            self._behaviour.wait_for(call)
        unused, reading = [call], found.effect is Effect.READ
        self._journal.bytes_held += size.stored

        def perform() -> Json:
            # Rules may edit the parameters, so a replay decodes them again.
            own = unused.pop() if unused else decoded()
            # Ids depend on the writes so far, so looking around does not change the ids of what is made next.
            self._world.reseed(f"{self.seed} {self._journal.writes} {self.now if reading else ''}")
            self._journal.writes += not reading
            work = partial(self._answer, own, size)
            return self._transact(
                work, Meter(self.limits.work), None if reading else f"{found.service} {found.name}"
            )

        return self.atomically(perform, reading=reading)

    def _answer(self, call: Call, size: limits.Size) -> Json:
        charge(size.work, stored=size.stored)
        used_before, self._backends.used = self._backends.used, {}
        made = len(self.calls_made or ())
        try:
            if self.calls_made is not None:
                self.calls_made.append(call)
            return self._behaviour.answer(call)
        except AwsError:
            if self.calls_made:
                del self.calls_made[made]
            raise
        finally:
            self._keeper.end_call(self._backends.used if call.operation.effect is Effect.CHANGE else ())
            self._backends.used = used_before

    def _answer_and_read(self, call: Call, size: limits.Size) -> Json:
        """A reader may refuse what a call has made, such as an instance with no price, and the call then fails."""
        result = self._answer(call, size)
        self._keeper.catch_up()
        return result

    def advance(self, seconds: float, *, every_retry: bool = True, more_to_come: bool = False) -> None:
        """Lets time pass, and runs the events that fall due. With too much to do, it stops short.

        Without `every_retry` it only looks ahead: whatever fails or recurs goes straight to its last time,
        and producers send nothing. `more_to_come` skips the closing checkpoint, which only a failed call needs.
        """
        clock, start = self.clock, self.now
        clock.horizon, clock.retries = start + seconds, 0 if every_retry else EXACT_RETRIES
        clock.looks_ahead = not every_retry
        self.events_refused = []
        if clock.next_by(clock.horizon):
            self._journal.expects_a_checkpoint = True
            allowance = self.limits.work * min(_MOST_CALLS_WORTH, max(1, seconds))
            # The task's own copies, which a grade compares with and keeps, have the build's seed too.
            is_graded = clock.looks_ahead and not self.is_being_built
            allowance += more_work_allowed() * is_graded
            while (event := clock.next_by(clock.horizon)) and allowance > 0:
                clock.now = max(clock.now, event.due)
                allowance -= self._run(event)
            if event:
                clock.horizon = max(clock.now, start + min(1, seconds))
            if is_graded and (event or self.events_refused):
                could_not_see("more is set to run than the account's limits allow")
            if not more_to_come:
                self._journal.checkpoint()  # so that undoing a later call never runs these again
        clock.now = clock.horizon

    def _run(self, event: Event) -> int:
        """Returns the work that it took. An event that goes past a limit is dropped."""
        meter, undone = Meter(), self._work_undone

        def perform() -> None:
            nonlocal meter
            meter = Meter(self.limits.work)
            self._world.reseed(f"{self.seed} event {event.order}")
            self._transact(lambda: self.clock.ready.append(self.clock.pop()), meter, f"clock {event.kind}")

        self.events_run += 1
        try:
            self.atomically(perform)
        except AwsError as error:
            self.events_refused.append(error)
            self.atomically(self.clock.pop)
            return self.limits.work + self._work_undone - undone
        return meter.work + _WORK_PER_EVENT + self._work_undone - undone

    def transact(self, work: Callable[[], None]) -> None:
        """Runs `work` as a timed event's handler is run, with all that it sets off at once."""

        def perform() -> None:
            # With the order, or two messages sent in one second would have one id.
            self._world.reseed(f"{self.seed} at {self.now} after {self.clock.order}")
            self._transact(work, Meter(self.limits.work), None)

        self.atomically(perform)

    def _transact(self, work: Callable[[], _T], meter: Meter, write: str | None) -> _T:
        """`write` is its name, such as "sqs CreateQueue", if it is held to the limits on what the account holds."""
        before, journal = self.inventory, self._journal
        self._in_transaction, self._world.meter = True, meter
        try:
            result = work()
            # Read within the transaction, since a reader may refuse it.
            if self.inventory is not before and self.delivers:
                self._behaviour.react_to_change(self, before)
            if self.clock.ready and self.delivers:
                for event in self.clock.take_ready():
                    self._behaviour.handle(self, event)
            meter.spend(0)  # in case the refusal was caught on its way here
            if write:
                growth = len(self.inventory) - len(before)
                journal.usage = self._gate.admit(journal.usage, write, meter, journal.writes, growth)
            return result
        except Exception as error:
            meter.spend(0)
            if isinstance(error, AwsError):
                raise
            raise internal_failure(error) from error
        finally:
            self._in_transaction, self._world.meter = False, Meter()
            self.clock.end_transaction()

    def atomically(self, work: Callable[[], _T], *, reading: bool = False) -> _T:
        """Runs `work` with access to the backends, and undoes all of it if it raises.

        An undo may run it again, so it must be repeatable, and must change nothing outside the account.
        """
        made, handled, undone = len(self.calls_made or ()), len(self.handled), self._work_undone
        refusals: Refusals = {}
        while True:
            try:
                return self._journal.atomically(work, refusals, reading=reading)
            except BaseException as error:
                if self.calls_made:
                    del self.calls_made[made:]  # those that failed, and those that the undo made again
                del self.handled[handled:]
                if not isinstance(error, PartRefused) or current.get() is self._world:
                    raise
                refusals, held = error.refusals, self._journal.usage.stored
                self._work_undone += error.work + _WORK_PER_RESTART + held // _BYTES_PER_WORK
            if self._work_undone - undone > _RESTARTS_WORTH * self.limits.work:
                raise AwsError(
                    "LimitExceeded", "Too many of the calls that this set off at once were refused."
                )

    @contextmanager
    def keeping_later_ids(self) -> Iterator[None]:
        """For building a task. Calls made inside it do not change the ids that later calls are given."""
        journal = self._journal
        writes, journal.writes = journal.writes, self._writes_apart
        try:
            yield
        finally:
            self._writes_apart, journal.writes = journal.writes, writes

    def inspect(self, look: Callable[[], _T]) -> _T:
        """Runs `look`, which may read the backends but not change them."""
        token = current.set(self._world)
        try:
            return look()
        finally:
            current.reset(token)

    def snapshot(self) -> AccountState:
        journal = self._journal
        journal.checkpoint()
        return AccountState(
            self._backends.stored,
            self.inventory,
            self.facts,
            self.clock.state(),
            journal.writes,
            journal.usage,
            self.call_history,
        )

    def fork(self) -> Account:
        return Account(self._behaviour, self.snapshot(), self.seed, self.limits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Account, (self._behaviour, self.snapshot(), self.seed, self.limits)

    def new_id(self) -> str:
        """A UUID, for use inside a transaction."""
        return str(UUID(int=self._world.random.getrandbits(128), version=4))

    def backend(self, kind: type[_T], region: str = DEFAULT_REGION) -> _T:
        """moto's backend of that class ("aws" is a global service's region), for use inside a transaction.

        State that moto has no place for goes in a class of our own that takes the same two arguments,
        the region and the account id; it is then isolated, copied and rolled back like the rest.
        """
        backend: _T = self._backends[Key(kind, ACCOUNT_ID, region)]
        return backend

    def has_backend(self, kind: type, region: str = DEFAULT_REGION) -> bool:
        return Key(kind, ACCOUNT_ID, region) in self._backends

    def backends_of(self, package: str) -> list[Any]:
        """Those that one of moto's packages has, in any region, for use inside `inspect`."""
        return [self._backends[key] for key in self._backends.existing() if key.package == package]

    def services_in_use(self) -> set[str]:
        """moto's names for the services that calls have reached. The others are as they were at the start."""
        return {key.package for key in self._backends.awake}

    def stores(self, package: str) -> dict[str, Store]:
        """What holds data in one of moto's services, by id, for use inside `inspect`."""
        keys = (
            key for key in self._backends.existing() if key.package == package and key.account == ACCOUNT_ID
        )
        return {
            store.id: store
            for key in keys
            for read in self._behaviour.store_readers(key.kind)
            for store in read(self, self._backends[key])
        }

    def read_everything(self) -> Inventory:
        """The inventory from scratch, which the incremental one must always equal."""
        return self._keeper.from_scratch()

    def mark_changed(self, kind: type, region: str = DEFAULT_REGION) -> None:
        """For a rule that changes the configuration during a call which normally does not."""
        self._keeper.mark_changed(Key(kind, ACCOUNT_ID, region))

    def reread_only(self, kind: type, region: str, reread: Reread) -> None:
        """For a rule that knows what its call can change, so that the rest of the backend is not read."""
        self._keeper.promise(Key(kind, ACCOUNT_ID, region), reread)

    def _read(self, key: Key) -> Iterable[Resource] | None:
        readers = self._behaviour.readers(key.kind)
        return chain.from_iterable(read(self, self._backends[key]) for read in readers) if readers else None
