"""A call as it is compared with another: by what it does, and by the resources that it names."""

from collections.abc import Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import Any

from cloudenv.aws.catalog import find_operation
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.models import Json
from cloudenv.walkthrough import WORD, as_lines, leaves

_LONGEST_NAME = 512
# They narrow a read, but do not say what is read.
FILTERS = {"filterPattern", "LookupAttributes", "FilterExpression", "ExpressionAttributeValues", "Filters"}
# They say what is read, though that is not a resource of its own.
_PLACES = ("logGroupName", "Key", "Attribute", "Name")
# Other ways to do the same thing, each under the name of the first.
_ALIKE = {
    other: names[0]
    for names in (
        ("FilterLogEvents", "GetLogEvents", "GetQueryResults"),
        ("GetMetricData", "GetMetricStatistics"),
        ("Scan", "Query", "GetItem", "BatchGetItem", "ExecuteStatement"),
        ("GetFunction", "GetFunctionConfiguration", "ListFunctions"),
        ("ListEventSourceMappings", "GetEventSourceMapping"),
        ("GetRole", "ListRoles"),
        ("ListObjectsV2", "ListObjects", "ListObjectVersions"),
        ("SendMessage", "SendMessageBatch"),
        ("DeleteMessage", "DeleteMessageBatch"),
    )
    for other in names
}


class ComparedCall:
    """`known` has the names of the account's resources."""

    _required: Sequence[str] = ()
    message: str | None = None  # the body of the one that it deletes, where that is known

    def __init__(self, action: Json, result: Json, known: Set[str]) -> None:
        self.service, self.operation = str(action.get("service")), str(action.get("operation"))
        with suppress(AwsError):
            found = find_operation(self.service, self.operation)
            self.service, self.operation = found.service, found.name
            self._required = getattr(found.model.input_shape, "required_members", ())
        self.kind = self.service, _ALIKE.get(self.operation, self.operation)
        self.region = action.get("region") or DEFAULT_REGION
        self.payload: Json = action.get("payload") or {}
        self.action, self.result, self._known = action, result, known
        self.words = words_in([self.payload, action.get("instance_id")])

    @property
    def name(self) -> str:
        return f"{self.service} {self.operation}"

    @cached_property
    def text(self) -> str:
        return as_lines(self.result)

    @cached_property
    def names(self) -> Set[str]:
        """The resources that it is about. A call by id, as to a mapping's UUID, names them only in its result."""
        return self.words & self._known or words_in(self.result) & self._known

    @cached_property
    def targets(self) -> Set[str]:
        """Those that it acts on, without any that only a new setting names."""
        return words_in([self.payload.get(each) for each in self._required]) & self._known or self.names

    @cached_property
    def source(self) -> Set[str]:
        """What any read of the same thing has to name."""
        asked = {name: each for name, each in self.payload.items() if name not in FILTERS}
        places = {asked[each] for each in _PLACES if isinstance(asked.get(each), str)}
        return places | words_in(asked) & self._known

    @cached_property
    def settings(self) -> Json:
        """Its optional parameters, with a queue's attributes as some of them."""
        given = {name: each for name, each in self.payload.items() if name not in self._required}
        attributes = self.payload.get("Attributes")
        return given | attributes if isinstance(attributes, dict) else given


def words_in(value: Any) -> set[str]:
    """Each text whole, and the names in it, as in an ARN, a URL or a log group's path."""
    texts = [each for _, each in leaves(value) if isinstance(each, str)]
    names = [each for each in texts if len(each) < _LONGEST_NAME]
    return {*names, *(part for each in names for part in each.split(":")), *WORD.findall(" ".join(texts))}
