"""The clock, randomness and environment that moto's modules see.

moto calls `datetime.now()`, `time.time()`, `os.urandom()` and the like directly. Its modules' own
references to those are swapped for stand-ins that answer from the current episode, which leaves the
real ones alone for everybody else.
"""

import calendar
import datetime
import os
import random
import sys
import time
import uuid
from collections.abc import Callable
from types import MappingProxyType, ModuleType
from typing import Any

from cloudenv.aws.emulator.world import World, current

# What moto finds in os.environ during an episode, whatever the host has set.
_ENVIRONMENT = MappingProxyType(
    {
        "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
        "MOTO_S3_DEFAULT_KEY_BUFFER_SIZE": str(2**40),  # object bodies never spill to the host's disk
    }
)


def world() -> World:
    found = current.get()
    assert found is not None, "moto's state was reached outside an episode's call"
    return found


def _either(real: Callable[..., Any], emulated: Callable[..., Any]) -> Callable[..., Any]:
    def choose(*args: Any, **kwargs: Any) -> Any:
        return real(*args, **kwargs) if current.get() is None else emulated(*args, **kwargs)

    return choose


def _from_timestamp(timestamp: float, tz: datetime.tzinfo | None = None) -> datetime.datetime:
    moment = datetime.datetime.fromtimestamp(timestamp, tz or datetime.UTC)
    return moment if tz else moment.replace(tzinfo=None)


def _now(tz: datetime.tzinfo | None = None) -> datetime.datetime:
    return _from_timestamp(world().now, tz)


class _MatchesRealDatetimes(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, datetime.datetime)


class _Datetime(datetime.datetime, metaclass=_MatchesRealDatetimes):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return datetime.datetime(*args, **kwargs)

    now = staticmethod(_either(datetime.datetime.now, _now))
    utcnow = staticmethod(_either(datetime.datetime.utcnow, _now))
    today = staticmethod(_either(datetime.datetime.today, _now))
    fromtimestamp = staticmethod(_either(datetime.datetime.fromtimestamp, _from_timestamp))


class _Module:
    """A module with some of its attributes replaced."""

    def __init__(self, real: ModuleType, **replaced: Any) -> None:
        self._real = real
        vars(self).update(replaced)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class _Os(_Module):
    @property
    def environ(self) -> Any:
        return os.environ if current.get() is None else _ENVIRONMENT

    def getenv(self, name: str, default: Any = None) -> Any:
        return self.environ.get(name, default)


class _Random(_Module):
    def __getattr__(self, name: str) -> Any:
        return getattr(random if current.get() is None else world().random, name)


_time = _either(time.time, lambda: world().now)
_uuid4 = _either(uuid.uuid4, lambda: uuid.UUID(int=world().random.getrandbits(128), version=4))
_STAND_INS = {
    id(datetime): _Module(datetime, datetime=_Datetime),
    id(datetime.datetime): _Datetime,
    id(time): _Module(time, time=_time, mktime=_either(time.mktime, lambda t: float(calendar.timegm(t)))),
    id(time.time): _time,
    id(os): _Os(os, urandom=_either(os.urandom, lambda size: world().random.randbytes(size))),
    id(random): _Random(random),
    id(uuid): _Module(uuid, uuid4=_uuid4),
    id(uuid.uuid4): _uuid4,
}
# Its only id tells services apart, and is drawn on import: it must neither repeat nor use up an episode's.
_covered = {"moto.core.base_backend"}
_modules_seen = 0


def cover_new_modules() -> None:
    """Swaps the references in each moto module that was imported since the last time."""
    global _modules_seen
    if len(sys.modules) == _modules_seen:
        return
    modules = sys.modules.copy()
    complete = True
    for name, module in modules.items():
        if name.startswith("moto.") and name not in _covered:
            for attribute, value in list(vars(module).items()):
                if id(value) in _STAND_INS:
                    setattr(module, attribute, _STAND_INS[id(value)])
            if getattr(module.__spec__, "_initializing", False):
                complete = False  # another thread is still importing it
            else:
                _covered.add(name)
    if complete:
        _modules_seen = len(modules)
