"""The one place where an account gets its behaviour. Until `engine` is called, importing cloudenv changes nothing."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from cloudenv.aws import catalog
from cloudenv.aws.account import Account
from cloudenv.aws.costs import history, storage
from cloudenv.aws.emulator import hosting
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hook
from cloudenv.aws.rulebook import Rulebook
from cloudenv.aws.state import EMPTY, AccountState
from cloudenv.fleet.account import cooldown
from cloudenv.forking import no_fork
from cloudenv.models import Limits
from cloudenv.simulation import (
    alarms,
    api_requests,
    capacity,
    dispatch,
    executions,
    firehose,
    firehose_sources,
    hosts,
    invocations,
    notifications,
    recurring,
    restarts,
    rule_failures,
    schedules,
)
from cloudenv.simulation.polling import pollers
from cloudenv.simulation.traffic import sending
from cloudenv.simulation.web import controllers

_SIMULATION = (
    alarms,
    api_requests,
    capacity,
    controllers,
    cooldown,
    dispatch,
    executions,
    firehose,
    firehose_sources,
    history,
    hosts,
    invocations,
    notifications,
    pollers,
    recurring,
    restarts,
    rule_failures,
    schedules,
    sending,
    storage,
)
# Each has a module or a package for a service, which is loaded when that service is first used.
_BY_SERVICE = ("cloudenv.aws.services", "cloudenv.aws.containment")
# Other services of moto's notify this one without going through its backend.
_NEEDED_BY_ALL = "events"
USUAL_LIMITS = Limits()


class Engine(Rulebook):
    """There is one in a process, since its patches to moto are the process's."""

    def __init__(self) -> None:
        hosting.install()
        super().__init__(
            _switch_on((*hosting.MODULES, *_SIMULATION)), lambda name: _switch_on(modules_of(name))
        )
        self.load(_NEEDED_BY_ALL)

    def __reduce__(self) -> tuple[Any, ...]:
        return engine, ()


_assembled: list[Engine] = []


def engine() -> Engine:
    if not _assembled:
        with no_fork:
            if not _assembled:
                _assembled.append(Engine())
    return _assembled[0]


def new_account(state: AccountState = EMPTY, seed: int = 0, limits: Limits = USUAL_LIMITS) -> Account:
    return Account(engine(), state, seed, limits)


def supported(service: str, operation: str) -> bool:
    """Takes any spelling, and is false for a service or an operation that does not exist."""
    try:
        return engine().supports(catalog.find_operation(service, operation))
    except AwsError:
        return False


def modules_of(package: str) -> Iterator[ModuleType]:
    """Ours, for one of moto's packages."""
    for name in (f"{root}.{package}" for root in _BY_SERVICE):
        if importlib.util.find_spec(name):
            yield (module := importlib.import_module(name))
            inside = pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}.")
            yield from (importlib.import_module(each.name) for each in inside)


def _switch_on(modules: Iterable[ModuleType]) -> list[Hook]:
    """Applies the modules' patches, and returns their hooks."""
    hooks: list[Hook] = []
    for module in list(modules):
        for patch in getattr(module, "patches", ()):
            patch.apply()
        hooks += getattr(module, "hooks", ())
    return hooks
