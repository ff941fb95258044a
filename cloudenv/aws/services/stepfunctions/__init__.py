"""State machines. cloudenv.simulation runs their executions."""

from collections.abc import Iterator
from typing import Any

from moto.stepfunctions.models import StepFunctionBackend

from cloudenv.aws.account import Account
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import regional
from cloudenv.resources.resource import document
from cloudenv.resources.serverless import StateMachine, StateMachineConfig

hooks = Hooks()


@hooks.reads(StepFunctionBackend)
def _read(account: Account, backend: Any) -> Iterator[StateMachine]:
    region = backend.region_name
    for machine in backend.state_machines:
        config: StateMachineConfig = {
            "definition": document(machine.settings["definition"]),
            "role": machine.settings["roleArn"],
            "tags": backend.tagger.get_tag_dict_for_resource(machine.arn),
        }
        yield regional("stepfunctions", machine.name, machine.arn, region, config)
