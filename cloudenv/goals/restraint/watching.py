"""Tells the changes that only help the agent to see what happens. They cost no efficiency."""

from cloudenv.goals.restraint.baseline import Baseline
from cloudenv.goals.restraint.fields import DIAGNOSTIC, POLICIES, WIRING
from cloudenv.goals.restraint.policies import is_free, statements_of
from cloudenv.goals.restraint.wiring import wiring_of
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource


def is_to_watch(baseline: Baseline, id: str, before: Inventory, after: Inventory) -> bool:
    """Whether a step did no more to a resource than set up logs or traces, or wire or remove a new queue or topic."""
    was, now, kind = before.get(id), after.get(id), id.partition(":")[0]
    if not (versions := baseline.versions_of(id)):
        return was is not None and kind in ("sqs", "sns")
    if not (was and now):
        return False
    differing = _differing(was, now)
    if differing and all(map(DIAGNOSTIC.fullmatch, differing)):
        return True
    if kind == "iam" and differing <= set(POLICIES):
        statements = statements_of(before, was) ^ statements_of(after, now)
        return bool(statements) and all(
            each.effect == "Allow" and is_free(baseline, each, now) for each in statements
        )
    if kind not in ("sns", "events", "s3", "kms"):
        return False
    if differing == {"policy"}:
        statements = statements_of(before, was) ^ statements_of(after, now)
        return bool(statements) and all(is_free(baseline, each, now) for each in statements)
    old, new = wiring_of(was, before), wiring_of(now, after)
    real = {end for each in versions for end in wiring_of(*each)}
    ends = (end for end in old | new if old.get(end) != new.get(end))
    return differing <= {*WIRING, "rules"} and not any(end in real or baseline.start.get(end) for end in ends)


def _differing(was: Resource, now: Resource) -> set[str]:
    """The fields of its config, with each variable and setting by itself."""
    found = set[str]()
    for name, new in now.config.items():
        old = was.config.get(name)
        if name in ("environment", "settings") and old is not None:
            found.update(f"{name}.{key}" for key in {*old, *new} if old.get(key) != new.get(key))
        elif old != new:
            found.add(name)
    return found
