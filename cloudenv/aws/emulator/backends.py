"""One episode's moto backends. Each stays pickled until it is first used, so a copy costs almost nothing."""

from collections.abc import Callable, Mapping
from typing import Any

from cloudenv.aws.clock import Clock, ClockState
from cloudenv.aws.emulator import ambient, pickling, state_size
from cloudenv.aws.emulator.pickling import Pickled
from cloudenv.aws.emulator.world import Key, World, current
from cloudenv.aws.names import ACCOUNT_ID

# Each backend as it is when new, so that EC2's default VPC, say, is made only once in a process.
_as_new: dict[Key, Pickled] = {}


class Backends:
    """`prepare` is given each backend's class before the backend is made or woken."""

    def __init__(self, stored: Mapping[Key, Pickled], prepare: Callable[[type], None]) -> None:
        self._prepare = prepare
        self.stored = stored
        self.awake: dict[Key, Any] = {}
        self.used: dict[Key, None] = {}  # an ordered set, for whoever wants to know what a call touched

    def existing(self) -> list[Key]:
        return list({**self.stored, **self.awake})

    def __contains__(self, key: Key) -> bool:
        return key in self.awake or key in self.stored

    def __getitem__(self, key: Key) -> Any:
        self.used[key] = None
        if key not in self.awake:
            self._prepare(key.kind)
            # Registered before it is filled, because backends refer to each other in circles.
            backend: Any = object.__new__(key.kind)
            self.awake[key] = backend
            # In a world of its own, so that neither a new backend (its default VPC's id, say) nor the
            # call's meter depends on which call comes first.
            world = World(self, Clock(ClockState()))
            token = current.set(world)
            try:
                if key in self.stored:
                    vars(backend).update(pickling.loads(self.stored[key]))
                else:
                    self._make(backend, key, world)
            except BaseException:
                del self.awake[key]
                raise
            finally:
                current.reset(token)
        return self.awake[key]

    def as_stored(self, key: Key) -> Any:
        """A copy to look at, which leaves the backend itself asleep."""
        return Backends(self.stored, self._prepare)[key]

    def _make(self, backend: Any, key: Key, world: World) -> None:
        if key in _as_new:
            vars(backend).update(pickling.loads(_as_new[key]))
            return
        used, self.used = self.used, {}
        try:
            world.reseed(f"{key.kind.__name__} {key.account} {key.region}")
            backend.__init__(key.region, key.account)
            state_size.note_defaults(backend)
            # One that used another backend while it was made cannot be restored alone.
            if key.account == ACCOUNT_ID and self.used.keys() <= {key}:
                _as_new[key] = pickling.dumps(vars(backend), self._reducers())
        finally:
            self.used = used | self.used

    def _reducers(self) -> pickling.Reducers:
        keys = {id(backend): key for key, backend in self.awake.items()}
        reducers = pickling.all_reducers()
        for key in self.awake:
            reducers[key.kind] = lambda backend: (_backend, (keys[id(backend)],))
        return reducers

    def store(self) -> Mapping[Key, Pickled]:
        """Pickles what is awake, and returns the whole state."""
        reducers = self._reducers()
        pickles = ((key, pickling.dumps(vars(each), reducers)) for key, each in self.awake.items())
        # An unchanged one stays the same object, which copies of the account then share.
        changed = {key: new for key, new in pickles if not pickling.is_same(new, self.stored.get(key))}
        self.stored = {**self.stored, **changed}
        return self.stored


def _backend(key: Key) -> Any:
    return ambient.world().backends[key]
