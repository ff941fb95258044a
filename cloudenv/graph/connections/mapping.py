"""Event source mappings: Lambda reads a queue or a stream under the function's role."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from typing_extensions import TypeVar

from cloudenv.aws import access
from cloudenv.aws.services import events
from cloudenv.graph import functions
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge, ends
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource, document
from cloudenv.resources.serverless import Function, MappingConfig, as_invoked

_Source = TypeVar("_Source", bound=Resource, default=Resource)
MappingRoute = Route[_Source, Function, MappingConfig]


class EventSourceMapping(ConnectionKind):
    target = "lambda"
    acts_as = "target"
    holder = "lambda"
    reads: ClassVar[tuple[str, ...]]

    def source_arn(self, source: Resource) -> str | None:
        return source.arn

    def caller(self, source: Resource, target: Function) -> Caller:
        return functions.caller_of(target)

    def routes(self, context: CheckContext, source: Resource) -> Iterator[MappingRoute]:
        for function in context.inventory.of_kind("lambda"):
            for mapping in function.config["mappings"]:
                if mapping["source"] == self.source_arn(source):
                    yield self.route(source, as_invoked(function, mapping["qualifier"]), mapping)

    def discover(self, context: CheckContext, holder: Function) -> Iterator[MappingRoute]:
        for mapping in holder.config["mappings"]:
            source = access.owner_of(context.inventory, mapping["source"])
            if source and source.kind == self.source and self.source_arn(source) == mapping["source"]:
                yield self.route(source, as_invoked(holder, mapping["qualifier"]), mapping)

    def unwired(self, context: CheckContext, link: RequiredEdge, source: Resource) -> str:
        return f"{link.target} has no event source mapping from {link.source}"

    def switched_off(self, route: MappingRoute) -> str | None:
        return None if route.config["enabled"] else "the event source mapping is disabled"

    def is_filtered(self, route: MappingRoute) -> bool:
        return bool(route.config["filters"])

    def filters_out(self, route: MappingRoute, event: Json) -> str | None:
        return None if self.wants(route, event) else "the mapping's filter does not match the record"

    def wants(self, route: MappingRoute, record: Json) -> bool:
        patterns = route.config["filters"]
        return not patterns or any(
            events.matches(document(each), self.filtered_on(record)) for each in patterns
        )

    def needs(self, route: MappingRoute, event: Json) -> list[tuple[str, str]]:
        return [(action, self.source_arn(route.source) or route.source.arn) for action in self.reads]

    @abstractmethod
    def filtered_on(self, record: Json) -> Json:
        """The record as filters see it."""

    @abstractmethod
    def pattern(self, event_type: str) -> Json:
        """The filter for events of one type."""

    def wire(
        self,
        link: RequiredEdge,
        inventory: Inventory,
        *,
        present: bool = True,
        enabled: bool = True,
        types: str = "",
    ) -> list[ApiCall]:
        function: Function
        source, function = ends(link, inventory)
        source_arn = self.source_arn(source)
        existing = [each["uuid"] for each in function.config["mappings"] if each["source"] == source_arn]
        if not present:
            return [ApiCall("lambda", "DeleteEventSourceMapping", {"UUID": existing[0]})]
        filters = (
            [{"Pattern": json.dumps(self.pattern(types or link.sample.type))}]
            if types or link.filtered
            else []
        )
        payload: Json = {"Enabled": enabled, "FilterCriteria": {"Filters": filters}}
        if existing:
            return [ApiCall("lambda", "UpdateEventSourceMapping", payload | {"UUID": existing[0]})]
        payload |= {"FunctionName": function.name, "EventSourceArn": source_arn}
        position = {} if self.source == "sqs" else {"StartingPosition": "LATEST"}
        window = {"MaximumBatchingWindowInSeconds": link.window} if link.window else {}
        return [ApiCall("lambda", "CreateEventSourceMapping", payload | position | window)]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(
            link,
            missing_wiring={"present": False},
            disabled_mapping={"enabled": False},
            wrong_filter={"types": link.sample.near_miss},
        )
