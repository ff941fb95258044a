"""The list of what has changed in the bill. Its rows add up to the change in cost, and to the safe saving."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import networkx as nx

from cloudenv.bills.estate import Estate
from cloudenv.fleet.solver import CENT
from cloudenv.fleet.verdict.ledger import Ledger
from cloudenv.goals.bill.standards import Standards
from cloudenv.goals.cost.terms import net_saving, safe_savings
from cloudenv.goals.invariants.workloads import Workloads
from cloudenv.goals.scorekeeper import Scorekeeper
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.traces.report.frames import label_of

_MOST_SETTINGS = 3
_HARMED = "It was harmed, so nothing saved on it counts."


class SavingRow(NamedTuple):
    name: str
    change: str
    before: float
    after: float
    safe: float | None = None  # None where the task does not ask for savings
    remark: str = ""  # why that is not the fall in its cost
    ids: Collection[str] = ()
    replaced: Collection[str] = ()  # those of its resources that have gone, and whose work goes on


class Savings(NamedTuple):
    rows: Mapping[str, SavingRow]
    totals: Json  # `safe`, and the `best` that the task allows


def savings(
    start: Inventory,
    now: Inventory,
    keeper: Scorekeeper | None,
    estate: Estate | None,
    calls: Mapping[str, Sequence[str]],
) -> Savings:
    """`calls` names the agent's operations on each of a bill's applications."""
    if estate and keeper and (standards := keeper.invariant(Standards)):
        totals = {"safe": standards.saving, "best": standards.best_saving, "month_on": True}
        return Savings(dict(_of_a_bill(start, now, standards, estate, calls)), totals)
    if keeper and (workloads := keeper.invariant(Workloads)):
        ledger = workloads.ledger
        totals = {"safe": net_saving(ledger), "best": sum(each.saving for each in ledger.plan.values())}
        return Savings(dict(_of_a_fleet(start, now, ledger)), totals)
    rows = (_row(start, now, [id]) for id in now.changed_since(start))
    return Savings({min(each.ids): each for each in rows if abs(each.before - each.after) >= CENT}, {})


def _of_a_fleet(start: Inventory, now: Inventory, ledger: Ledger) -> Iterator[tuple[str, SavingRow]]:
    """A workload is one row with its instances, their disks and any reservation that covers it."""
    spent = {
        each: cost
        for each, cost in ledger.spending.items()
        if cost >= CENT and each not in ledger.spared_backups
    }
    safe = safe_savings(ledger)
    together: nx.Graph[str] = nx.Graph()
    together.add_nodes_from([*(ledger.owners.get(id, id) for id in now.changed_since(start)), *safe, *spent])
    together.add_edges_from((id, name) for id, use in ledger.uses.items() for name in use.covers)
    for subjects in map(sorted, nx.connected_components(together)):
        names = [each for each in subjects if each in ledger.parts]
        row = _row(start, now, [id for each in subjects for id in ledger.parts.get(each, [each])])
        saved = sum(safe.get(each, 0.0) - spent.get(each, 0.0) for each in subjects)
        if abs(row.before - row.after) < CENT and not saved and ledger.condemned.isdisjoint(subjects):
            continue
        if names:
            moves = [_move_of(ledger, each) or _change(start, now, ledger.ids[each]) for each in names]
            bought = [_change(start, now, each) for each in subjects if each not in names]
            living = (id for each in names if ledger.statuses[each].exists for id in ledger.parts[each])
            row = row._replace(
                name=", ".join(names),
                change="; ".join(dict.fromkeys(filter(None, [*moves, *bought]))),
                replaced=[id for id in living if not now.get(id)],
            )
        is_explained = abs(row.before - row.after - saved) < 2 * CENT
        remark = "" if is_explained else _why_not(ledger, subjects, saved - (row.before - row.after))
        yield subjects[0], row._replace(safe=saved, remark=remark)


def _move_of(ledger: Ledger, name: str) -> str:
    if not ledger.statuses[name].exists:
        return "deleted"
    was, carrier = ledger.start[ledger.ids[name]], ledger.statuses[name].carrier
    now = carrier or ledger.readings.get(was.id, was)
    moves = {
        f"{was.size} → {now.size}": now.size != was.size,
        "moved to spot": now.spot and not was.spot,
        "relaunched": now.id != was.id and now.spot == was.spot,
        "covered by a reservation": name in ledger.reserved,
        "out of service": was.running and not carrier,
    }
    return ", ".join(move for move, is_so in moves.items() if is_so)


def _why_not(ledger: Ledger, subjects: Collection[str], excess: float) -> str:
    if not ledger.condemned.isdisjoint(subjects):
        return _HARMED
    if not ledger.spared_backups.isdisjoint(subjects):
        return "One safety copy of a resource is free."
    if not any(each in ledger.parts or each in ledger.spending for each in subjects) or excess > 0:
        return "The score leaves out part of this change in cost."
    return "Only a saving that the task allows counts, up to the best safe one for the resource."


def _of_a_bill(
    start: Inventory, now: Inventory, standards: Standards, estate: Estate, calls: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, SavingRow]]:
    """An application is one row, at list prices. Both costs are those of 30 days on."""
    idle, bill, changed = standards.bounds.idle, standards.bill, now.changed_since(start)
    for case in estate.cases:
        before, after = idle.parts[case.name], bill.parts[case.name]
        own = {*case.billed, *(each.node for each in case.hosts)}
        ids = [id for id in changed if id in own or f"{case.name}-" in id]
        if abs(before - after) >= CENT or case.name in standards.harmed:
            parts = [f"{each.name}: {each.change}" for id in ids if (each := _row(start, now, [id])).change]
            operations = ", ".join(calls.get(case.name, ()))
            change = "; ".join([*parts, *[f"by {operations}"] * bool(operations)])
            is_void = case.name in standards.harmed and after < before
            safe, remark = (0.0, _HARMED) if is_void else (before - after, "")
            yield (
                case.name,
                SavingRow(
                    case.name,
                    change or "changed by calls to something else",
                    before,
                    after,
                    safe,
                    remark,
                    ids,
                ),
            )
    before, after = (each.total - sum(each.parts.values()) for each in (idle, bill))
    if abs(before - after) >= CENT:
        bought = (_change(start, now, id) for id in changed if id.startswith("reservation:"))
        remark = "The discounts that reservations give, and whatever belongs to no application."
        yield (
            "",
            SavingRow("Reservations and the rest", "; ".join(bought), before, after, before - after, remark),
        )


def _row(start: Inventory, now: Inventory, ids: Collection[str]) -> SavingRow:
    ids = [id for id in ids if start.get(id) or now.get(id)] or ids
    before, after = (sum(each.monthly_cost for each in map(then.get, ids) if each) for then in (start, now))
    first = now.get(min(ids)) or start.get(min(ids))
    name = label_of(first.id, first.name, first.config) if first else min(ids)
    return SavingRow(name, _change(start, now, min(ids)), before, after, ids=ids)


def _change(start: Inventory, now: Inventory, id: str) -> str:
    old, new = start.get(id), now.get(id)
    if not new:
        return "deleted"
    if not old:
        return f"bought a {label_of(id, new.name, new.config)}" if new.kind == "reservation" else "created"
    differing = {name: value for name, value in new.config.items() if value != old.config.get(name)}
    differing.pop("reserved_share", None)  # a reservation's doing
    said = [
        f"{name} {old.config.get(name)} → {value}" if isinstance(value, str | int) else f"{name} changed"
        for name, value in differing.items()
    ]
    return ", ".join(said[:_MOST_SETTINGS])[:300]
