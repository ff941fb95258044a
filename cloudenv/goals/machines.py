"""The calls that a state machine may yet make. The graph has only the functions that it names."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Self

from cloudenv.aws.account import Account
from cloudenv.aws.catalog import Effect
from cloudenv.aws.errors import AwsError
from cloudenv.aws.foresight import could_not_see
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.aws.services.awslambda import function_named
from cloudenv.aws.services.stepfunctions import records
from cloudenv.aws.services.stepfunctions.language.definitions import (
    expressions_in,
    function_in,
    is_activity,
    states_in,
    template_of,
)
from cloudenv.aws.services.stepfunctions.language.integrations import integration_at
from cloudenv.aws.services.stepfunctions.language.values import Failure, parsed
from cloudenv.goals.scenario import Scenario
from cloudenv.graph.application import Application
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.serverless import StateMachine
from cloudenv.simulation import executions

_MOST_TRIED = 20  # of one machine's calls, and of its executions
_ADDRESSES = {"sqs:sendMessage": "QueueUrl", "sns:publish": "TopicArn"}


class _TaskState(NamedTuple):
    """One Task state, as the role that it would run under."""

    state: Json
    role: str

    @property
    def function(self) -> str | None:
        return function_in(self.state["Resource"], template_of(self.state))

    @property
    def is_spelt_out(self) -> bool:
        """Whether it calls a service and not a function, with the same request for every input."""
        language = {"QueryLanguage": "JSONata" if "Arguments" in self.state else "JSONPath"}
        return not (self.function or any(expressions_in(_request(self.state) | language)))

    @property
    def only_reads(self) -> bool:
        with suppress(Failure, AwsError):
            return integration_at(self.state["Resource"]).operation.effect is Effect.READ
        return False

    @property
    def is_open_ended(self) -> bool:
        """Whether it makes a change that depends on its input."""
        return not (self.function or self.is_spelt_out or self.only_reads)


class Machines(NamedTuple):
    """Built once for a task, and shared by its episodes."""

    start: Inventory
    healthy: Inventory
    since: float

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        return cls(scenario.account.inventory, scenario.healthy, scenario.account.now)

    def unasked_calls(self, account: Account, machine: StateMachine) -> list[_TaskState]:
        """The calls that the machine can come to make, and that neither the task nor its solution gave it."""
        own = (each for state in (self.start, self.healthy) if (each := state.get(machine.id)))
        known = [
            _aim(_TaskState(state, ""), machine, account.inventory)
            for each in own
            for state in _tasks(each.config["definition"])
        ]
        found = account.inspect(lambda: list(self._task_states(account, machine)))
        return [
            each
            for each in found
            if _aim(each, machine, account.inventory) not in known
            and not self._is_harmless(account.inventory, machine, each)
        ]

    def _task_states(self, account: Account, machine: StateMachine) -> Iterator[_TaskState]:
        """The Task states of its running executions and, if anything starts it, of its definition and versions."""
        stored = records.machine_at(account, machine.region, machine.arn)
        assert stored
        settings = [
            each.settings
            for each in stored.runs.values()
            if each.run.stopped is None and each.run.started > self.since
        ]
        if self._is_set_off(account.inventory, machine):
            versions = (
                each
                for each in stored.published.values()
                if each.about["creationDate"].timestamp() > self.since
            )
            settings += (stored.settings, *(each.settings for each in versions))
        for text, role in dict.fromkeys((each["definition"], each["roleArn"]) for each in settings):
            yield from (_TaskState(state, role) for state in _tasks(parsed(text)))

    def _is_set_off(self, inventory: Inventory, machine: StateMachine) -> bool:
        others = (each for each in inventory if each.service != "iam" and each.id != machine.id)
        return bool(self.start.get(machine.id)) or any(machine.arn in str(each.config) for each in others)

    def _is_harmless(self, inventory: Inventory, machine: StateMachine, task: _TaskState) -> bool:
        """Whether the call ends at something that the agent made, or is a new machine's edge in the graph."""
        if name := task.function:
            if self.start.get(machine.id) or task.state not in _tasks(machine.config["definition"]):
                found = function_named(inventory, name, machine.region)
                return not (found and self.start.get(found.id))
            return True
        resource = task.state["Resource"].removesuffix(".waitForTaskToken")
        field = next((each for end, each in _ADDRESSES.items() if resource.endswith(end)), "")
        address = template.get(field) if isinstance(template := template_of(task.state), dict) else None
        if not isinstance(address, str) or ACCOUNT_ID not in address or f"{field}.$" in template:
            return False
        name = address.replace(":", "/").rpartition("/")[2]
        ends = [each for kind in ("sqs", "sns") for each in inventory.of_kind(kind) if each.name == name]
        readers = str([each.config["mappings"] for each in inventory.of_kind("lambda")])
        return bool(ends) and not any(
            self.start.get(each.id) or each.config.get("subscriptions") or each.arn in readers
            for each in ends
        )

    def try_out(self, account: Account, machine: StateMachine) -> None:
        """In a copy: starts the machine, skips its waits, and makes each call that is spelt out, on any branch."""
        calls = self.unasked_calls(account, machine)
        links = (each for each in account.facts[Application].required if each.source == machine.id)
        start = {"stateMachineArn": machine.arn, "input": next((each.sample.text for each in links), "{}")}
        if self._is_set_off(account.inventory, machine):
            with suppress(AwsError):
                account.call("stepfunctions", "StartExecution", start, region=machine.region)
        with suppress(AwsError):
            for _ in range(_MOST_TRIED if any(each.is_open_ended for each in calls) else 1):
                account.transact(partial(executions.hurry, account, machine, _MOST_TRIED))
        if self.is_unfinished(account, machine):
            could_not_see(f"{machine.id} does not come to an end, and may yet make any call")
        spelt_out = sorted((each for each in calls if each.is_spelt_out), key=lambda each: each.only_reads)
        if not all(each.only_reads for each in spelt_out[_MOST_TRIED:]):
            could_not_see(f"{machine.id} may make more than {_MOST_TRIED} different changes")
        for task in spelt_out[:_MOST_TRIED]:
            with suppress(AwsError):
                account.transact(partial(_make, account, machine, task))

    def is_unfinished(self, account: Account, machine: StateMachine) -> bool:
        """Whether it is running, with a change that can be known only by getting there."""
        is_running = account.inspect(partial(executions.running, account, machine))
        return bool(is_running) and any(each.is_open_ended for each in self.unasked_calls(account, machine))


def _tasks(definition: Json) -> list[Json]:
    states = (each for _, each in states_in(definition))
    return [each for each in states if each["Type"] == "Task" and not is_activity(each["Resource"])]


def _request(state: Json) -> Json:
    return {name: state[name] for name in ("Resource", "Parameters", "Arguments") if name in state}


def _aim(task: _TaskState, machine: StateMachine, inventory: Inventory) -> Any:
    """A function is the same by any of its names."""
    if name := task.function:
        return (found := function_named(inventory, name, machine.region)) and found.id
    return _request(task.state)


def _make(account: Account, machine: StateMachine, task: _TaskState) -> None:
    with suppress(Failure):
        integration = integration_at(task.state["Resource"])
        payload = integration.request(template_of(task.state), [machine.arn])
        executions.call_as(account, machine, task.role, integration.operation, payload)
