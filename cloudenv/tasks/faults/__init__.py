"""What can go wrong with a connection. Each kind of fault is a paired break and mend."""

from collections.abc import Sequence

from cloudenv.errors import TaskError, suggestion
from cloudenv.graph.kind import Edit, RequiredEdge
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.faults import denials, grants, keys, pools, settings, web
from cloudenv.tasks.faults.as_built.wiring import wiring_faults
from cloudenv.tasks.faults.fault import Fault, FaultSite
from cloudenv.tasks.schema import FaultSpec, Task

_OF_THE_NETWORK = ("closed_port", "wrong_port", "wrong_source_group", "blocked_egress", "stopped_database")


def possible(site: FaultSite) -> dict[str, Fault]:
    """Every fault that the connection could have, by name."""
    link = site.link
    part = (link.source, link.variable) if link.variable else link
    edits = wiring_faults(site) if link.built else link.kind.wiring_faults(link, site.decoy)
    wiring = {
        name: Fault(("wiring", link if name in _OF_THE_NETWORK else part), edit, miswires=True)
        for name, edit in edits.items()
    }
    of_any = (
        wiring
        | grants.possible(site)
        | denials.possible(site)
        | keys.possible(site)
        | settings.possible(site)
    )
    return of_any if link.built else of_any | pools.possible(site) | web.possible(site)


def edits_of(
    task: Task, links: Sequence[RequiredEdge], now: float, healthy: Inventory | None = None
) -> list[tuple[int, Edit]]:
    """The task's faults, each with its place in the file, in the order in which to break things.

    Wiring goes first and so is mended last, because AWS refuses to wire what is not yet authorised.
    """
    by_ends = {spec.ends: link for spec, link in zip(task.connections, links, strict=True)}
    chosen: dict[object, tuple[int, Fault]] = {}
    for number, spec in enumerate(task.faults):
        site = FaultSite(task, links, by_ends[spec.ends], spec.setting, spec.value, now, healthy)
        fault = _find(spec, site, number)
        if fault.part in chosen:
            raise TaskError(f"faults[{number}]: it changes the same thing as faults[{chosen[fault.part][0]}]")
        chosen[fault.part] = number, fault
    ordered = sorted(chosen.values(), key=lambda each: not each[1].miswires)
    return [(number, fault.edit) for number, fault in ordered]


def _find(spec: FaultSpec, site: FaultSite, number: int) -> Fault:
    faults = possible(site)
    if spec.kind not in faults:
        needs = " (wrong_setting needs one of the connection's settings, and a value)" * (
            spec.kind == "wrong_setting"
        )
        raise TaskError(
            f"faults[{number}].kind: this connection cannot have {spec.kind!r}{needs}; it can have "
            f"{', '.join(sorted(faults))}.{suggestion(spec.kind, faults)}"
        )
    return faults[spec.kind]
