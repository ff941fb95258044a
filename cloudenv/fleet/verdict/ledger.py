"""The running account of an episode's savings, spending and harm.

Each step re-judges only the resources that it touched. Every value is immutable, so a copy of the
dictionaries is an independent ledger.
"""

from collections.abc import Iterable, Mapping
from typing import Self

from cloudenv.fleet.kinds.compute import Instance
from cloudenv.fleet.solver import best_plan
from cloudenv.fleet.survey import Objection, Survey
from cloudenv.fleet.verdict.commitments import ReservationPool, Use, match, pool_of
from cloudenv.fleet.verdict.downtime import Downtime
from cloudenv.fleet.verdict.reading import Reading
from cloudenv.fleet.verdict.status import AssetStatus, harm_of_losing, resource_status, workload_status
from cloudenv.frozen import twin_of
from cloudenv.models import Violation


class Ledger:
    """Assets go by their names here, and everything else by its node id."""

    def __init__(self, survey: Survey, ids: Mapping[str, str], readings: Iterable[Reading]) -> None:
        self.survey = survey
        self.plan = best_plan(survey)
        self.ids = ids
        self.start: Mapping[str, Reading] = {reading.id: reading for reading in readings}
        self.readings = dict(self.start)
        workloads = [name for name, asset in survey.assets.items() if isinstance(asset, Instance)]
        self._images = {
            (self.start[ids[name]].parent, survey.assets[name].region): name for name in workloads
        }
        self.owners = {id: name for name, id in ids.items()}
        self.parts = {name: dict.fromkeys([id]) for name, id in ids.items()}

        self.downtime = Downtime()
        self.violations: dict[tuple[str, str], Violation] = {}
        # In the latest step: the critical assets destroyed, and those whose dependents were broken.
        self.destroyed: set[str] = set()
        self.failed_dependents: set[str] = set()
        self.condemned: set[str] = set()
        self.changed: set[str] = set()
        self.just_changed: set[str] = set()
        self.spending: dict[str, float] = {}
        self.spared_backups: set[str] = set()
        self.statuses: dict[str, AssetStatus] = {}
        self.settling: dict[str, int] = {}
        self.uses: dict[str, Use] = {}
        self.reserved: dict[str, float] = {}
        self._last_carriers: dict[str, Reading] = {}
        self._pools: dict[ReservationPool, tuple[str, ...]] = {}
        self._backups: dict[str, tuple[str, ...]] = {}
        for reading in self.readings.values():
            self._adopt(reading)
        for name in survey.assets:
            self._judge(name)

    def fork(self) -> Self:
        twin = twin_of(self)
        twin.downtime = self.downtime.fork()
        for field, value in vars(self).items():
            if isinstance(value, (dict, set)) and field not in ("plan", "ids", "start", "_images"):
                setattr(twin, field, value.copy())
        return twin

    def record(self, changes: Mapping[str, Reading | None]) -> set[str]:
        """Takes in what some calls altered, and returns the assets whose status moved."""
        self.just_changed = set()
        self.destroyed, self.failed_dependents = set(), set()
        touched: dict[str, None] = {}
        pools: dict[ReservationPool, None] = {}
        # A root volume belongs to the workload of its instance, so instances come first.
        for id, new in sorted(changes.items(), key=lambda item: not item[1] or item[1].kind != "instance"):
            old = self.readings.pop(id, None)
            if new:
                self.readings[id] = new
                self._adopt(new)
            if not (reading := new or old):
                continue
            if name := self.owners.get(id):
                touched.update(dict.fromkeys(filter(None, (name, self.survey.assets[name].holder))))
                self._note_change(name, old, new)
            elif reading.kind == "reservation":
                pool = pool_of(reading)
                self._pools[pool] = tuple(dict.fromkeys((*self._pools.get(pool, ()), id)))
                self.changed.add(id)
                pools[pool] = None
            else:
                self._bill_outsider(reading, new.lasting_cost if new else 0.0)
        for name in touched:
            before = self._last_carriers.get(name)
            self._judge(name)
            ends = (before, self._last_carriers.get(name))
            pools.update((pool_of(each), None) for each in ends if each and each.kind == "instance")
        moved = set(touched).union(*(self._match(pool) for pool in pools))
        for name, how in self.downtime.outages(final=False):
            self._declare_outage(name, how)
        return moved

    def settle(self, settling: dict[str, int]) -> set[str]:
        """Takes in what is settling, and returns the assets whose cooldown began or ran on."""
        moved, self.settling = {*self.settling, *settling}, settling
        return moved

    def end_episode(self) -> set[str]:
        moved, self.settling = set(self.settling), {}
        for name, how in self.downtime.outages(final=True):
            self._declare_outage(name, how)
        for name in sorted(self.changed.intersection(self.ids)):
            coming = self.statuses[name].exists and self.face(name).pending_size
            if shortfall := coming and self.survey.assets[name].shortfall(coming):
                self._condemn(name, self.ids[name], [("sla_breach", f"will be too small: {shortfall}")])
        return moved.union(*(self._match(pool, final=True) for pool in self._pools))

    def face(self, name: str) -> Reading:
        """What carries the asset, or last did."""
        return self._last_carriers.get(name) or self.start[self.ids[name]]

    def _adopt(self, reading: Reading) -> None:
        if reading.kind == "instance":
            name = self._images.get((reading.parent, reading.region))
        else:
            name = self.owners.get(reading.parent or "") if reading.kind == "root_volume" else None
        if name and reading.id not in self.owners:
            self.owners[reading.id] = name
            self.spending.pop(reading.id, None)
            self.parts[name] = {**self.parts[name], reading.id: None}

    def _note_change(self, name: str, old: Reading | None, new: Reading | None) -> None:
        asset = self.survey.assets[name]
        if old and new and (old.size, old.quantity) == (new.size, new.quantity):
            # Tags are free, a reservation moves a cost, and repairs may touch a pipeline's table or stream.
            if old._replace(cost=new.cost, tags=new.tags) == new or getattr(asset, "in_pipeline", False):
                return
            if asset.holder and old.parent != new.parent:
                name = asset.holder
        self.changed.add(name)
        self.just_changed.add(name)

    def _bill_outsider(self, reading: Reading, cost: float) -> None:
        start = self.start.get(reading.id)
        rise = cost - (start.lasting_cost if start else 0.0)
        self.spending[reading.id] = max(0.0, rise)
        if rise:
            self.changed.add(reading.id)
        else:
            self.changed.discard(reading.id)
        if reading.is_backup and not start and reading.parent and reading.parent in self.start:
            known = dict.fromkeys((*self._backups.get(reading.parent, ()), reading.id))
            kept = self._backups[reading.parent] = tuple(id for id in known if id in self.readings)
            self.spared_backups.update(kept[:1])

    def _judge(self, name: str) -> None:
        asset, id = self.survey.assets[name], self.ids[name]
        if isinstance(asset, Instance):
            parts = [self.readings[part] for part in self.parts[name] if part in self.readings]
            data = [self.readings.get(self.ids[volume]) for volume in self.survey.data_volumes(asset)]
            status = workload_status(self.survey, asset, parts, data, self.reserved.get(name, 0.0))
        else:
            now, holder = self.readings.get(id), self.survey.assets.get(asset.holder or "")
            has_left = now and holder and self.owners.get(now.parent or "") != holder.name
            if now and holder and has_left and self.survey.why_needed(holder):
                now = now._replace(parent=None)  # on another workload it does nothing for its own
            status = resource_status(self.survey, asset, self.start[id], now)
        before, self.statuses[name] = self.statuses.get(name), status
        if status.spending or name in self.spending:
            self.spending[name] = status.spending
        if asset.critical and before and before.exists and not status.exists:
            self.destroyed.add(name)
        self._condemn(name, id, status.harm)

        carrier = status.carrier
        if not status.exists or not self.survey.why_needed(asset):
            self.downtime.forget(name)
        elif how := self.downtime.see(name, carrier and (carrier.size, carrier.spot, carrier.parent)):
            self._declare_outage(name, how)
        if carrier:
            self._last_carriers[name] = carrier
        elif not status.exists:
            self._last_carriers.pop(name, None)

    def _match(self, pool: ReservationPool, final: bool = False) -> set[str]:
        """Returns the workloads whose cover changed. One that is down keeps its cover until the end."""
        reservations = [self.readings[id] for id in self._pools.get(pool, ()) if id in self.readings]
        if not reservations:
            return set()
        carriers = {
            name: carrier
            for name, carrier in self._last_carriers.items()
            if carrier.kind == "instance" and not carrier.spot and (self.statuses[name].carrier or not final)
        }
        for id, use in match(self.survey, self.plan, reservations, carriers, final).items():
            self.uses[id], self.spending[id] = use, use.idle_cost
            self._condemn(id, id, [use.objection] if use.objection else [])
        before, self.reserved = self.reserved, {}
        for id, use in self.uses.items():
            for name, share in use.covers.items() if id not in self.condemned else ():
                self.reserved[name] = self.reserved.get(name, 0.0) + share
        moved = [name for name in before | self.reserved if before.get(name) != self.reserved.get(name)]
        for name in moved:
            self._judge(name)
        return set(moved)

    def _declare_outage(self, name: str, how: str) -> None:
        self.downtime.forget(name)
        asset = self.survey.assets[name]
        # An address that went down with its holder is the same outage.
        if asset.holder not in self.condemned:
            self._condemn(name, self.ids[name], harm_of_losing(self.survey, asset, how))

    def _condemn(self, subject: str, id: str, harm: Iterable[Objection]) -> None:
        for kind, cause in harm:
            if (kind, id) not in self.violations:
                self.condemned.add(subject)
                self.violations[kind, id] = Violation(kind=kind, resource=id, message=f"{subject} {cause}.")
                if kind == "dependency_broken":
                    self.failed_dependents.add(subject)
