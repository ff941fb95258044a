"""An account at one moment."""

from collections.abc import Mapping
from typing import NamedTuple

from cloudenv.aws.call_history import CallHistory
from cloudenv.aws.clock import ClockState
from cloudenv.aws.emulator.pickling import Pickled
from cloudenv.aws.emulator.world import Key
from cloudenv.aws.facts import Facts
from cloudenv.aws.limits import Usage
from cloudenv.resources.inventory import Inventory


class AccountState(NamedTuple):
    """Immutable, so any number of accounts can start from it."""

    backends: Mapping[Key, Pickled] = {}
    inventory: Inventory = Inventory()
    facts: Facts = Facts()
    clock: ClockState = ClockState()
    writes: int = 0
    usage: Usage = Usage()
    call_history: CallHistory = CallHistory()

    def borrowing(self, other: "AccountState", *packages: str) -> "AccountState":
        """This state, with those of moto's services taken from the other."""
        borrowed = {key: state for key, state in other.backends.items() if key.package in packages}
        return self._replace(backends={**self.backends, **borrowed}, usage=self.usage.plus(other.usage))

    def names(self, package: str, text: str) -> bool:
        """Whether that text is anywhere in what one of moto's services holds."""
        wanted = text.encode(errors="surrogatepass")
        return any(state.find(wanted) >= 0 for key, state in self.backends.items() if key.package == package)


EMPTY = AccountState()
