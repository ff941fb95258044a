"""Gives the controllers a turn after each change, and more while they have work. At rest they cost nothing."""

from math import inf

from cloudenv.aws.account import Account
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.timers import set_timer
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.simulation.web.turns import TURN, Turns

hooks = Hooks()

TO_CONVERGE = 1800  # seconds, after which the controllers have done all that they can
_TURN = "controllers"


def has_controllers(inventory: Inventory) -> bool:
    return any(map(inventory.of_kind, (*POOL_KINDS, "target-group")))


def wake(account: Account) -> None:
    """For use inside a transaction. Whatever was failing is tried again at once."""
    turns = account.backend(Turns)
    turns.failures, turns.next_try = {}, {}
    set_timer(account, turns, _TURN, account.now + TURN)


def retire_copies(account: Account, *, everywhere: bool) -> None:
    """AWS retires tasks and instances now and then, which is when a pool is found out that cannot start them again."""
    from cloudenv.simulation.web import keeping

    def retire() -> None:
        keeping.retire(account, everywhere=everywhere)
        wake(account)

    account.transact(retire)


@hooks.on_change
def _after_a_change(account: Account, before: Inventory) -> None:
    if has_controllers(account.inventory):
        wake(account)


@hooks.handles(_TURN)
def _take_a_turn(account: Account) -> None:
    from cloudenv.simulation.web import keeping  # moto's EC2 is slow to import, and few tasks need it

    turns = account.backend(Turns)
    if (due := keeping.take_a_turn(account, turns)) < inf:
        set_timer(account, turns, _TURN, due)
