"""How often AWS lets a volume, a database's storage or a table's billing mode be changed."""

from typing import Any

from cloudenv.aws.dates import as_iso
from cloudenv.aws.errors import AwsError
from cloudenv.aws.timers import DAY

PER_DAY = 4


def count_change(holder: Any, now: float, code: str, what: str) -> None:
    """Refuses a fifth in any 24 hours. `holder` is moto's object, which keeps the times of the others."""
    recent = [time for time in vars(holder).get("changed_at", ()) if time > now - DAY]
    if len(recent) >= PER_DAY:
        raise AwsError(code, f"{what} {PER_DAY} times in 24 hours at most. {try_again_at(recent[0] + DAY)}")
    holder.changed_at = [*recent, now]


def try_again_at(time: float) -> str:
    return f"The next can be made at {as_iso(time)}."
