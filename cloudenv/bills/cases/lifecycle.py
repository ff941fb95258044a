"""Standard-IA is cheaper only for objects that are large, and seldom read."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import partial
from math import inf
from random import Random

from cloudenv.aws.account import Account
from cloudenv.aws.costs.meters import GB, SECONDS_PER_MONTH, MeteredUse
from cloudenv.aws.costs.signals import Signal
from cloudenv.aws.costs.storage import lifecycle_days
from cloudenv.aws.timers import DAY
from cloudenv.bills.actions import action, lines_in, read_log, read_metrics, values_in
from cloudenv.bills.case import BillCase
from cloudenv.bills.company import Company
from cloudenv.bills.demand import Demand, PeriodicJob
from cloudenv.bills.runs import Runs
from cloudenv.bills.standards import INFREQUENT, OBJECT_DAYS
from cloudenv.models import Json

_PREFIX = "events/"
# Standard-IA bills at least this size and this long, and takes nothing younger.
_LEAST_BYTES, _LEAST_DAYS = 128 * 1024, 30
_MOVING = {"Transitions": [{"Days": _LEAST_DAYS, "StorageClass": INFREQUENT}]}


class _Archive(BillCase):
    """A bucket of events, which takes so many `objects` of one `size` in a month."""

    _window, _every = 0, 1  # a reader takes the last so many days' objects, once in so many days

    def _open(self, company: Company, objects: float, size: float) -> None:
        self._bucket, self._objects, self._size = f"{self.name}-archive", objects, size
        self.billed = [f"s3:{self._bucket}"]
        company.call("s3 CreateBucket", Bucket=self._bucket)
        company.call("s3 PutBucketLifecycleConfiguration", **self._rules())

    def _rules(self, **more: list[Json]) -> Json:
        every = {"And": {"Prefix": _PREFIX, "ObjectSizeGreaterThan": 1}}
        rule = {
            "ID": "age",
            "Status": "Enabled",
            "Filter": every,
            "Expiration": {"Days": OBJECT_DAYS},
            **more,
        }
        return {"Bucket": self._bucket, "LifecycleConfiguration": {"Rules": [rule]}}

    def uses(self, account: Account) -> Iterator[MeteredUse]:
        """With no expiry, it holds a month more than it does now."""
        days = lifecycle_days(account, self._bucket, f"{_PREFIX}dt=20", self._size)
        kept = min(days.get("expired", inf), OBJECT_DAYS + 30)
        moved = max(_LEAST_DAYS, days.get(INFREQUENT, inf))
        per_day = self._objects / 30
        yield MeteredUse("object writes", self._bucket, self._objects)
        yield MeteredUse("standard storage", self._bucket, per_day * min(kept, moved) * self._size / GB)
        if moved < kept:
            billed = per_day * max(_LEAST_DAYS, kept - moved) * max(_LEAST_BYTES, self._size)
            yield MeteredUse("transitions", self._bucket, self._objects)
            yield MeteredUse("infrequent storage", self._bucket, billed / GB)
            if moved < self._window:
                gigabytes = 30 / self._every * per_day * (self._window - moved) * self._size / GB
                yield MeteredUse("retrievals", self._bucket, gigabytes)

    def signals(self, account: Account, runs: Runs) -> Iterator[Signal]:
        requests = {"BucketName": self._bucket, "FilterId": "EntireBucket"}
        rate, held = self._objects / SECONDS_PER_MONTH, self._objects * OBJECT_DAYS // 30
        uploaded = rate * self._size
        reads = Demand(
            self.start, ((0, 0),), (PeriodicJob(uploaded * self._window, -1, self._every, lasts=1),)
        )
        for name, unit, level in (
            ("PutRequests", "Count", partial(_always, rate)),
            ("BytesUploaded", "Bytes", partial(_always, uploaded)),
            ("BytesDownloaded", "Bytes", lambda time: reads.peak_on(reads.day_of(time))),
        ):
            yield Signal("AWS/S3", name, requests, unit, level, counts=True)
        every = {"BucketName": self._bucket, "StorageType": "AllStorageTypes"}
        yield Signal("AWS/S3", "NumberOfObjects", every, "Count", partial(_always, held), interval=DAY)

    def leads(self) -> list[Json]:
        requests = {"BucketName": self._bucket, "FilterId": "EntireBucket"}
        metrics = "AWS/S3 BytesUploaded", "AWS/S3 PutRequests", "AWS/S3 BytesDownloaded"
        return [
            action("S3 is a large item.", "s3 ListBuckets"),
            action("See how its objects age.", "s3 GetBucketLifecycleConfiguration", Bucket=self._bucket),
            read_metrics("See their size, and how much is read.", self.start, 7, "Sum", requests, *metrics),
        ]


class TinyObjects(_Archive):
    """A new rule moves every object, which pays only for large ones."""

    def build(self, company: Company, rng: Random) -> None:
        tiny = rng.uniform(2.5e7, 4e7), rng.uniform(4e3, 3e4)
        large = rng.uniform(2e6, 3e6), rng.uniform(8e6, 12e6)
        self._open(company, *(tiny if self.side == "tiny" else large))
        company.later(rng.uniform(33, 44), "s3 PutBucketLifecycleConfiguration", **self._rules(**_MOVING))

    def evidence(self) -> Json:
        return self.leads()[-1]

    def side_shown(self, result: Json) -> str:
        uploaded, requests, _ = map(sum, values_in(result))
        return "tiny" if uploaded / requests < _LEAST_BYTES else "large"

    def moves(self) -> list[Json]:
        why = "Moving an object this small costs more than it saves. Keep only the expiry."
        return [action(why, "s3 PutBucketLifecycleConfiguration", **self._rules())] * (self.side == "tiny")


class AgeingObjects(_Archive):
    """Large objects stay in Standard. As much is read on both sides, but on one it is only the newest."""

    def build(self, company: Company, rng: Random) -> None:
        self._open(company, rng.uniform(2e6, 3e6), rng.uniform(15e6, 22e6))
        self._window, self._every = (8, 1) if self.side == "cold" else (56, 7)
        self._log = company.log_group(f"/jobs/{self.name}-warehouse-load")
        for days_ago in (self.start % DAY / DAY + 0.01 + run * self._every for run in range(3)):
            first, last = (
                f"dt={datetime.fromtimestamp(self.start - ago * DAY, UTC):%Y-%m-%d}"
                for ago in (days_ago + self._window, days_ago + 1)
            )
            company.log(days_ago, self._log, f"Loaded s3://{self._bucket}/{_PREFIX} from {first} to {last}")

    def evidence(self) -> Json:
        return read_log(
            "Standard-IA charges for each read. See how old the objects that are read are.", self._log
        )

    def side_shown(self, result: Json) -> str:
        first, last = map(date.fromisoformat, re.findall(r"dt=(\S+)", lines_in(result)[-1]))
        return "cold" if (last - first).days < _LEAST_DAYS else "reread"

    def moves(self) -> list[Json]:
        why = "Nothing reads an object after its first month, so its second can be in Standard-IA."
        move = action(why, "s3 PutBucketLifecycleConfiguration", **self._rules(**_MOVING))
        return [move] * (self.side == "cold")


def _always(value: float, _: float) -> float:
    return value
