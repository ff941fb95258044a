"""Each business event, and when it is sent, follows from its producer and its number. None has to be stored."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import accumulate
from math import floor, inf
from pathlib import PurePosixPath
from typing import NamedTuple

from cloudenv.call_specs import EVENT_ID
from cloudenv.graph.sample import Sample
from cloudenv.models import Json
from cloudenv.simulation.traffic.spec import PayloadSpec, ProducerSpec

ID = EVENT_ID
_HOUR, _DAY = 3600, 86_400
_RECENT = 64  # each hop asks for the same event again
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fall evenly, so a rare payload comes as often as it should


@dataclass(frozen=True, eq=False)
class Producer:
    spec: ProducerSpec
    place: int  # among the task's producers
    target: str  # a node id
    sample: Sample  # the task's event
    began: float
    salt: str
    ends: float = inf

    def sent_by(self, time: float) -> float:
        """How many events are due between when it began and that time; negative for an earlier time."""
        days, seconds = divmod(time - self._midnight, _DAY)
        hour, part = divmod(seconds / _HOUR, 1)
        before, after = self._by_hour[int(hour)], self._by_hour[int(hour) + 1]
        return days * self._by_hour[-1] + before + part * (after - before) - self._when_it_began

    def time_of(self, number: int) -> int:
        """Each group of `at_once` falls somewhere in its own share of the time, so they stay in order."""
        group = number // self.spec.at_once
        count = (group + self.drawn("time", group) / 2**48) * self.spec.at_once + self._when_it_began
        days, count = divmod(count, self._by_hour[-1])
        hour = bisect_right(self._by_hour, count) - 1
        before, after = self._by_hour[hour], self._by_hour[hour + 1]
        return 1 + floor(self._midnight + days * _DAY + (hour + (count - before) / (after - before)) * _HOUR)

    def payload_of(self, number: int) -> int:
        return bisect_right(self._shares, (number + 1) * _GOLDEN % 1 * self._shares[-1])

    def share_of(self, payload: int) -> float:
        return self.spec.payloads[payload].share / self._shares[-1]

    def drawn(self, purpose: str, number: int) -> int:
        text = f"{self.salt} {self.place} {purpose} {number}"
        return int.from_bytes(blake2b(text.encode(), digest_size=6).digest())

    @cached_property
    def _shares(self) -> list[int]:
        return list(accumulate(each.share for each in self.spec.payloads))

    @cached_property
    def _by_hour(self) -> list[float]:
        """The events of a day, up to the start of each hour and to its end."""
        hours = self.spec.hours
        return [0.0, *accumulate(each * 24 * self.spec.per_hour / sum(hours) for each in hours)]

    @cached_property
    def _midnight(self) -> float:
        return self.began - self.began % _DAY

    @cached_property
    def _when_it_began(self) -> float:
        hour, part = divmod((self.began - self._midnight) / _HOUR, 1)
        before, after = self._by_hour[int(hour)], self._by_hour[int(hour) + 1]
        return before + part * (after - before)


class BusinessEvent(NamedTuple):
    producer: Producer
    number: int

    @property
    @lru_cache(maxsize=_RECENT)  # noqa: B019
    def id(self) -> str:
        """It cannot be guessed from another, yet its producer and number can be read from it."""
        check = self.producer.drawn("id", self.number) % 2**24
        return f"evt-{check:06x}{(self.producer.place << 32 | self.number) ^ _mask(check):010x}"

    @property
    def payload(self) -> PayloadSpec:
        return self.producer.spec.payloads[self.producer.payload_of(self.number)]

    @property
    @lru_cache(maxsize=_RECENT)  # noqa: B019
    def body(self) -> Json:
        """Shared, so not to be changed."""
        producer, payload = self.producer, self.payload
        body = {
            "type": payload.type or producer.sample.type,
            "event_id": self.id,
            "reference": f"{producer.drawn('reference', self.number):012X}",
            **payload.body,
        }
        return body | {"note": "n" * payload.padding} if payload.padding else body

    def as_sample(self, like: Sample, name: str) -> Sample:
        """That sample, with this event's type. As an object it is called `name`, with its key's folder and suffix."""
        payload = self.payload
        key = payload.key or like.key
        path = PurePosixPath(key)
        return like._replace(
            type=payload.type or like.type, key=key.removesuffix(path.name) + name + path.suffix
        )


def _mask(check: int) -> int:
    return check * 0x9E3779B97F % 2**40


class BusinessTraffic(NamedTuple):
    """A fact of the account. With producers it is under load: concurrency and capacity count."""

    producers: Sequence[Producer] = ()
    passing_on: frozenset[str] = frozenset()  # the nodes that hand events on, where arriving is not the end

    def event(self, id: object) -> BusinessEvent | None:
        if not (isinstance(id, str) and ID.fullmatch(id)):
            return None
        check = int(id[4:10], 16)
        place, number = divmod(int(id[10:], 16) ^ _mask(check), 2**32)
        if place < len(self.producers) and self.producers[place].drawn("id", number) % 2**24 == check:
            return BusinessEvent(self.producers[place], number)
        return None
