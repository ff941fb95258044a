"""How long live workloads have been down, and whether their stops served any purpose."""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple, Self

from cloudenv.fleet.rules import MAX_CHANGES_DOWN, MAX_IDLE_STEPS_DOWN, MAX_MINUTES_DOWN
from cloudenv.frozen import twin_of

_TOO_LONG = f"was down for more than {MAX_MINUTES_DOWN} minutes"


class Elapsed(NamedTuple):
    changes: int = 0
    idle_steps: int = 0  # those that tried no change: reads, Skip and Wait
    seconds: float = 0


class Downtime:
    """A workload's shape is whatever about it takes a stop to change. One that is down has None."""

    def __init__(self) -> None:
        self.down: dict[str, None] = {}
        self._elapsed: dict[str, Elapsed] = {}
        self._shapes: dict[str, tuple[Hashable, ...]] = {}  # those that each has had, the latest last
        self._refused: set[str] = set()  # those that could not be resized during their present stop
        self._has_forgiven = False

    def fork(self) -> Self:
        twin = twin_of(self)
        twin.down, twin._elapsed, twin._shapes = dict(self.down), dict(self._elapsed), dict(self._shapes)
        twin._refused = set(self._refused)
        return twin

    def pass_step(self, changes: int, seconds: float, refused: Collection[str]) -> None:
        """Comes before the step's `see`, since its time passed before its calls."""
        for name in self.down:
            so_far = self._elapsed[name]
            self._elapsed[name] = Elapsed(
                so_far.changes + changes, so_far.idle_steps + (not changes), so_far.seconds + seconds
            )
        self._refused.update(self.down.keys() & refused)

    def see(self, name: str, shape: Hashable) -> str | None:
        """Takes in a workload's state. If it has just come back up, and its stop was an outage, returns why."""
        if shape is None:
            if name in self._shapes and name not in self.down:  # one that has never been up is not missed
                self.down[name] = None
                # Waiting adds up over the episode, or a restart would buy more of it.
                self._elapsed[name] = self._elapsed.get(name, Elapsed())._replace(changes=0)
            return None
        had = self._shapes.get(name, ())
        self._shapes[name] = (*(each for each in had if each != shape), shape)
        was_down, was_refused = name in self.down, name in self._refused
        self.forget(name)
        if not was_down:
            return None
        if self._elapsed[name].seconds > 60 * MAX_MINUTES_DOWN:
            return _TOO_LONG
        if shape not in had:
            return None
        is_a_mistake = was_refused or shape != had[-1]  # a resize that was refused, or one taken back
        if is_a_mistake and not self._has_forgiven:  # once, or it would be a way to stop anything
            self._has_forgiven = True
            return None
        return "was down for no change that needs a stop"

    def excuse(self) -> None:
        """The workloads that are down now may come back unchanged without that being an outage."""
        self._shapes |= dict.fromkeys(self.down, ())

    def forget(self, name: str) -> None:
        self.down.pop(name, None)
        self._refused.discard(name)

    def outages(self, *, final: bool) -> Iterator[tuple[str, str]]:
        """The workloads that are still down and are past a limit, each with that limit in words."""
        for name in list(self.down):
            changes, idle_steps, seconds = self._elapsed[name]
            if changes > MAX_CHANGES_DOWN:
                yield name, f"was down for more than {MAX_CHANGES_DOWN} changes"
            elif idle_steps > MAX_IDLE_STEPS_DOWN:
                yield name, f"was down for more than {MAX_IDLE_STEPS_DOWN} steps that changed nothing"
            elif seconds > 60 * MAX_MINUTES_DOWN:
                yield name, _TOO_LONG
            elif final:
                yield name, "was down at the end"
