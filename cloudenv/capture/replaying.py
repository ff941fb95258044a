"""Makes a stack's calls again as a task would, with a reference in place of each id that the account generated."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from cloudenv.aws.errors import AwsError
from cloudenv.aws.facts import OwnStack
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.payloads import HOLDS_JSON
from cloudenv.call_specs import CallSpec, parts_of
from cloudenv.capture.recording import Recorded, map_texts
from cloudenv.errors import TaskError
from cloudenv.models import Json
from cloudenv.nesting import nests_deeper_than
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.setup.calls import empty_account
from cloudenv.tasks.setup.stack import make

_SHORTEST_ID = 6
_A_TIME = re.compile(r"\d{4}-\d\d-\d\dT.*")
_HOLDS_AN_ID = re.compile(r"(id|arn|name|endpoint|ur[il])s?(\[\d+\])?$", re.IGNORECASE)
_VERB = re.compile(r"^[A-Z][a-z]+")
_DEEPEST_DOCUMENT = 20  # a task file has a limit


class Rebuilt:
    """An account with the calls made in it. An id was generated if it comes out differently this time."""

    def __init__(self) -> None:
        self.account = empty_account()
        self.account.facts = self.account.facts.plus(OwnStack(is_built=True))
        self.made: list[Recorded] = []
        self.inventories: list[Inventory] = [self.account.inventory]  # at the start, and after each call made
        self.failed: list[tuple[Recorded, str]] = []
        self.generated: set[str] = set()  # the ids as they are this time
        self._specs: list[CallSpec] = []
        self._results: dict[str, Json] = {}
        self._references: dict[str, str] = {}  # by the id as it was recorded
        self._names = Counter[str]()
        self._given = ""  # all the changes' payloads

    @property
    def specs(self) -> list[CallSpec]:
        """The changes, and the reads whose results they use. Only a result that is used has a name."""
        used, kept = set[str | None](), []
        for call, spec in zip(reversed(self.made), reversed(self._specs), strict=True):
            if spec.name in used or not call.only_reads:
                kept.append(spec if spec.name in used else spec.model_copy(update={"name": None}))
                used.update(re.findall(r"\$\{(\w+)\.", json.dumps(spec.payload)))
        return kept[::-1]

    def add(self, call: Recorded) -> None:
        noun = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", _VERB.sub("", call.operation)).lower() or "result"
        name = f"{noun}_{self._names[noun] + 1}"
        spec = CallSpec.model_validate(
            {
                "service": call.service,
                "operation": call.operation,
                "payload": _readable(map_texts(call.payload, self._referring), ""),
                "region": None if call.region == DEFAULT_REGION else call.region,
                "as": name,
            }
        )
        try:
            result = make(self.account, spec, self._results)
        except (AwsError, TaskError) as error:
            self.failed += [(call, str(error))] * (not call.only_reads)
            return
        known = len(self._references)
        self._given += json.dumps(spec.payload) * (not call.only_reads)
        for old, new, path in _differences(call.result, result, ""):
            # A list in another order differs too, in names that the stack chose.
            if old not in self._given and old not in str(result):
                self._references.setdefault(old, f"${{{name}.{path}}}")
                self.generated.add(new)
        if len(self._references) > known:
            self._names[noun] += 1
            self._results[name] = result
        elif call.only_reads:
            return
        self.made.append(call)
        self._specs.append(spec if name in self._results else spec.model_copy(update={"name": None}))
        self.inventories.append(self.account.inventory)

    def _referring(self, text: str) -> str:
        for id in sorted((each for each in self._references if each in text), key=len, reverse=True):
            text = text.replace(id, self._references[id])
        return text


def replayed(calls: Sequence[Recorded]) -> Rebuilt:
    built = Rebuilt()
    for call in calls:
        built.add(call)
    return built


def _differences(old: Any, new: Any, path: str) -> Iterator[tuple[str, str, str]]:
    """Each id as it was and as it is, with its JMESPath. Whole values come before the parts of an ARN."""
    leaves = list(_leaves(old, new, path))
    yield from leaves
    for was, now, where in leaves:
        if len(parts := parts_of(was)) == len(parts_of(now)) > 1:
            for number, (one, other) in enumerate(zip(parts, parts_of(now), strict=True)):
                if _is_an_id(one, other, where):
                    yield one, other, f"part({where}, `{number}`)"


def _leaves(old: Any, new: Any, path: str) -> Iterator[tuple[str, str, str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (each for each in old if each in new and each.isidentifier() and each.isascii()):
            yield from _leaves(old[key], new[key], f"{path}.{key}" if path else key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from _leaves(one, other, f"{path}[{number}]")
    elif isinstance(old, str) and isinstance(new, str) and _is_an_id(old, new, path):
        yield old, new, path


def _is_an_id(old: str, new: str, path: str) -> bool:
    """Ids of one kind are about as long, and are not times, documents or words such as `pending`."""
    is_alike = old != new and len(old) >= _SHORTEST_ID and abs(len(old) - len(new)) <= 1
    is_no_word = _HOLDS_AN_ID.search(path) or any(map(str.isdigit, old))
    return bool(is_alike and is_no_word and not _A_TIME.fullmatch(old) and not re.search(r"[\s{]", old))


def _readable(value: Any, name: str) -> Any:
    """With each policy or pattern as an object, and not as JSON in a text."""
    if isinstance(value, dict):
        return {key: _readable(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_readable(item, name) for item in value]
    if isinstance(value, str) and value.lstrip().startswith("{") and HOLDS_JSON.search(name):
        try:
            document = json.loads(value)
        except (ValueError, RecursionError):
            return value
        return value if nests_deeper_than(document, _DEEPEST_DOCUMENT) else document
    return value
