"""How deep a JSON value is, found without recursion, so that no input can overflow the stack."""

from typing import Any

_CONTAINERS = (dict, list, tuple)


def nests_deeper_than(value: Any, limit: int) -> bool:
    """A scalar has a depth of 0, and `[[]]` of 2."""
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(limit):
        if not level:
            break
        children = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
        level = [child for child in children if isinstance(child, _CONTAINERS)]
    return bool(level) or limit < 0
