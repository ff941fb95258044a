"""State machines. cloudenv.graph runs their executions."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from moto.stepfunctions.models import Execution, StepFunctionBackend

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import override
from cloudenv.aws.inventory import Resource, document
from cloudenv.aws.names import node_id
from cloudenv.aws.services import reads
from cloudenv.models import Json


@reads(StepFunctionBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    for machine in backend.state_machines:
        config = {"definition": document(machine.definition), "role": machine.roleArn}
        id = node_id("stepfunctions", machine.name, region)
        yield Resource(id, "stepfunctions", machine.name, machine.arn, region, config)


@override(Execution, "__init__")
def _emit(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    self.history = []
    outbox.emit(self.state_machine_arn, {"execution": self.execution_arn, "input": self.execution_input})


@override(Execution, "get_execution_history")
def _real_history(original: Any, self: Any, role_arn: str) -> Any:
    return self.history


def finish(account: Account, machine: Resource, execution_arn: str, history: list[Json]) -> None:
    """Ends an execution with the outcome that its last history event gives."""
    execution = account.backend(StepFunctionBackend, machine.region).describe_execution(execution_arn)
    now = datetime.fromtimestamp(account.now, UTC)
    execution.history = [
        {"id": id, "previousEventId": id - 1, "timestamp": now, **event}
        for id, event in enumerate(history, 1)
    ]
    execution.stop_date = now
    if failure := history[-1].get("executionFailedEventDetails"):
        execution.status, execution.error, execution.cause = "FAILED", failure["error"], failure["cause"]
    else:
        execution.status, execution.output = (
            "SUCCEEDED",
            history[-1]["executionSucceededEventDetails"]["output"],
        )
