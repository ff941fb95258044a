"""A state machine's Task state invokes a function and waits for it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cloudenv.aws.names import arn
from cloudenv.aws.services.awslambda import function_named
from cloudenv.aws.services.stepfunctions.language.definitions import function_in, states_in, template_of
from cloudenv.aws.services.stepfunctions.language.dry_run import DryRun, Handed, dry_run
from cloudenv.aws.services.stepfunctions.language.tasks import TaskCall
from cloudenv.aws.services.stepfunctions.language.values import written
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import ConnectionKind, Edit, RequiredEdge
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import StateMachine

_PLAIN = frozenset(("Type", "Comment", "Resource", "Next", "End", "Retry", "Catch"))


class StateMachineToFunction(ConnectionKind):
    source = "stepfunctions"
    acts_as = "source"
    target = "lambda"
    action = "lambda:InvokeFunction"
    fans_out = True

    def caller(self, source: StateMachine, target: Resource) -> Caller:
        return Caller("states", source, source.config["role"])

    def routes(self, context: CheckContext, source: StateMachine) -> Iterator[Route]:
        """One for each Task state that names a function, whether or not any event gets that far."""
        for name, state in states_in(source.config["definition"]):
            function = _function_of(state)
            if function and (route := self.route_to(context, source, function, {"state": name})):
                yield route

    def route_to(self, context: CheckContext, machine: StateMachine, name: str, visit: Json) -> Route | None:
        """`visit` names the state. An execution adds which time this is, and the invocation that it makes."""
        function = function_named(context.inventory, name, machine.region)
        return self.route(machine, function, visit) if function else None

    def sample(self, link: RequiredEdge) -> Json:
        return {"input": link.sample.text}

    def unwired(self, context: CheckContext, link: RequiredEdge, source: StateMachine) -> str:
        return f"no state that {link.source} reaches invokes {link.target}"

    def is_filtered(self, route: Route) -> bool:
        """Only a first state that takes its input as it comes is sure to hand every event on whole."""
        flow, name = route.source.config["definition"], route.config["state"]
        return name != flow["StartAt"] or not _PLAIN.issuperset(flow["States"][name])

    def filters_out(self, route: Route, event: Json) -> str | None:
        ways = _ways(route, event["input"])
        if all(len(way) == 1 for way in ways) and any(
            each.state == route.config["state"] for each in ways[0]
        ):
            return None
        return f"an execution of {route.source.id} is not sure to invoke {route.target.id} from {route.config['state']}"

    def repeats(self, route: Route) -> str | None:
        if any(len(way) > 1 for way in _ways(route, "{}")):
            return f"an execution of {route.source.id} can give its event to {route.target.id} more than once"
        return None

    def garbles(self, route: Route, event: Json, mark: str) -> bool:
        if "input" not in event:  # whether to try events at all: a later state may treat them differently
            return any(
                state["Type"] in ("Choice", "Map")
                for _, state in states_in(route.source.config["definition"])
            )
        whole, ways = json.loads(event["input"]), _ways(route, event["input"])
        return not all(any(_holds(each.payload, whole) for each in way) for way in ways)

    def request(self, route: Route, event: Json) -> ApiCall:
        invocation = route.config.get("invocation") or TaskCall(route.target.arn, event["input"], {}, None)
        payload = {"FunctionName": route.target.arn, "Payload": invocation.payload}
        return ApiCall("lambda", "Invoke", payload | invocation.options)

    def _define(self, link: RequiredEdge, inventory: Inventory, name: str = "") -> list[ApiCall]:
        machine = arn("states", f"stateMachine:{link.source_name}")
        payload = {"stateMachineArn": machine, "definition": definition(name or link.target_name)}
        return [ApiCall("stepfunctions", "UpdateStateMachine", payload)]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.rewirings(link, self._define, wrong_target={"name": decoy})


def tried(machine: StateMachine, input: str, function: str | None = None) -> DryRun:
    return dry_run(json.dumps(machine.config["definition"]), input, function)


def _function_of(state: Json) -> str | None:
    return function_in(state.get("Resource", ""), template_of(state))


def _ways(route: Route, input: str) -> list[list[Handed]]:
    state = dict(states_in(route.source.config["definition"]))[route.config["state"]]
    return tried(route.source, input, _function_of(state)).ways


def _holds(payload: str, whole: Json) -> bool:
    """Whether the event is in it: as it is, with more fields, wrapped, or written as text."""
    left: list[Any] = [payload]
    while left:
        match left.pop():
            case dict() as found:
                if whole.items() <= found.items():
                    return True
                left += found.values()
            case list() as found:
                left += found
            case str() as text:
                if written(whole) in text:
                    return True
                with suppress(ValueError, RecursionError):
                    left.append(json.loads(text))
    return False


def definition(function_name: str) -> str:
    task = {"Type": "Task", "Resource": arn("lambda", f"function:{function_name}"), "End": True}
    return json.dumps({"StartAt": "Process", "States": {"Process": task}})
