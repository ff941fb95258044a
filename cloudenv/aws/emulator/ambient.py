"""The clock, randomness and environment that moto's modules see: the current episode's."""

import calendar
import datetime
import os
import random
import time
import uuid
import warnings
from types import MappingProxyType
from typing import Any

from cloudenv.aws.emulator import guard
from cloudenv.aws.emulator.meter import charge
from cloudenv.aws.emulator.stand_ins import Module, either, emulating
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


def draw(bits: int = 0) -> random.Random:
    """The episode's generator. Each draw is paid for, which ends moto's searches for an unused value."""
    charge(3 + bits // 500)
    return world().random


class _Moment(datetime.datetime):
    """Without a time zone it is in UTC, where a plain datetime would be in the host's."""

    def _aware(self) -> datetime.datetime:
        return self if self.tzinfo else self.replace(tzinfo=datetime.UTC)

    def timestamp(self) -> float:
        return datetime.datetime.timestamp(self._aware())

    def astimezone(self, tz: datetime.tzinfo | None = None) -> Any:
        return datetime.datetime.astimezone(self._aware(), tz or datetime.UTC)


def _from_timestamp(timestamp: float, tz: datetime.tzinfo | None = None) -> datetime.datetime:
    moment = _Moment.fromtimestamp(timestamp, tz or datetime.UTC)
    return moment if tz else moment.replace(tzinfo=None)


def _now(tz: datetime.tzinfo | None = None) -> datetime.datetime:
    return _from_timestamp(world().now, tz)


class _MatchesRealDatetimes(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, datetime.datetime)


class _Datetime(datetime.datetime, metaclass=_MatchesRealDatetimes):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return (datetime.datetime if current.get() is None else _Moment)(*args, **kwargs)

    now = staticmethod(either(datetime.datetime.now, _now))
    utcnow = staticmethod(either(datetime.datetime.utcnow, _now))
    today = staticmethod(either(datetime.datetime.today, _now))
    fromtimestamp = staticmethod(either(datetime.datetime.fromtimestamp, _from_timestamp))


class _Os(Module):
    @property
    def environ(self) -> Any:
        return os.environ if current.get() is None else _ENVIRONMENT


class _Random(Module):
    def __getattr__(self, name: str) -> Any:
        return getattr(random if current.get() is None else draw(), name)


_getenv = either(os.getenv, _ENVIRONMENT.get)
STAND_INS = [
    (datetime, Module(datetime, datetime=_Datetime)),
    (datetime.datetime, _Datetime),
    (os, _Os(os, getenv=_getenv, urandom=either(os.urandom, lambda size: draw(8 * size).randbytes(size)))),
    (os.getenv, _getenv),
    (random, _Random(random)),
    *emulating(uuid, uuid4=lambda: uuid.UUID(int=draw().getrandbits(128), version=4)),
    *emulating(warnings, warn=lambda *_, **__: None),
    *emulating(
        time,
        time=lambda: world().now,
        mktime=lambda parts: float(calendar.timegm(parts)),
        sleep=lambda _: guard.refuse("sleep"),
    ),
]
