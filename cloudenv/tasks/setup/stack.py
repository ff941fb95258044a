"""Builds a task whose `stack` of calls makes and wires everything."""

from collections.abc import Mapping
from contextlib import nullcontext

from cloudenv.aws import payloads
from cloudenv.aws.account import Account
from cloudenv.aws.catalog import find_operation
from cloudenv.aws.facts import OwnStack
from cloudenv.aws.json_calls import make_call
from cloudenv.aws.names import DEFAULT_REGION, START_TIME
from cloudenv.call_specs import CallSpec
from cloudenv.errors import TaskError
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.tasks.pipeline_schema import can_be_created
from cloudenv.tasks.schema import Task
from cloudenv.tasks.setup.calls import blaming
from cloudenv.tasks.setup.pipeline import build_pipeline, start_pools
from cloudenv.tasks.setup.resources import code_of
from cloudenv.tasks.setup.stack_links import adopt

_SAYS_WHAT_CODE_DOES = {"id", "seconds", "seconds_per_event", "megabytes_per_event"}
# A table's stream has its creation time in its ARN, and no id may depend on when the episode starts.
_DATED = ("CreateTable", "UpdateTable")


def build_working(account: Account, task: Task) -> list[RequiredEdge]:
    """The task's pipeline without its faults, whichever way it is built."""
    if not task.stack:
        return build_pipeline(account, task)
    results: dict[str, Json] = {}
    account.facts = account.facts.plus(OwnStack(is_built=True))
    for number, spec in enumerate(task.stack):
        with blaming(f"stack[{number}]"):
            # In a repair, CloudTrail would give away how things should be.
            result = make(account, spec, results, recorded=bool(task.incident))
        if spec.name:
            results[spec.name] = result
    _add_resources(account, task)
    links = adopt(account, task)
    if task.has_a_web_stack:
        start_pools(account)
    return links


def make(account: Account, spec: CallSpec, results: Mapping[str, Json], *, recorded: bool = False) -> Json:
    """Makes one of a stack's calls. `recorded` puts it in CloudTrail."""
    result: Json = {}
    operation = find_operation(spec.service, spec.operation)
    for action in spec.actions(results, account.now):
        payload = _with_code(account.inventory, operation.name, action["payload"])
        call, region = (spec.service, spec.operation, payload), spec.region or DEFAULT_REGION
        with account.clock.set_to(START_TIME) if operation.name in _DATED else nullcontext():
            if recorded or spec.principal_arn:
                result = make_call(account, *call, region, action.get("principal_arn"))
            else:
                result = payloads.plain(account.call(*call, region=region))
    return result


def _with_code(inventory: Inventory, operation: str, payload: Json) -> Json:
    """Code never runs, so a stack leaves it out, and each function gets a package that only has to be unique."""
    name = str(payload.get("FunctionName") or payload.get("LayerName"))
    match operation:
        case "CreateFunction" | "PublishLayerVersion":
            field = "Code" if operation == "CreateFunction" else "Content"
            return {field: payloads.plain({"ZipFile": code_of(name)})} | payload
        case "UpdateFunctionCode" if function := inventory.get(f"lambda:{name}") or inventory.at(name):
            return payloads.plain({"ZipFile": code_of(function.config["code_sha256"])}) | payload  # type: ignore[no-any-return]
    return payload


def _add_resources(account: Account, task: Task) -> None:
    """Creates the `resources` that the stack did not make."""
    new = []
    for spec in task.resources:
        if account.inventory.get(spec.id) is None and can_be_created(spec.id):
            new.append(spec)
        elif options := spec.model_dump(exclude_defaults=True).keys() - _SAYS_WHAT_CODE_DOES:
            raise TaskError(f"resources: {spec.id}: the `stack` made it, so it can have no `{min(options)}`")
    if new:
        build_pipeline(account, task.model_copy(update={"resources": tuple(new), "connections": ()}))
