"""What the backlog meets once it is let go."""

from typing import Any

from cloudenv.aws.names import queue_url
from cloudenv.graph.application import MEMORY_AT_REST
from cloudenv.graph.connections import KINDS
from cloudenv.models import Json
from cloudenv.tasks.generator.incidents.calls import HOUR, LONG_AGO, MINUTE, PAST, read_log, step
from cloudenv.tasks.generator.incidents.flow import WINDOWS, Flow
from cloudenv.tasks.generator.repair import is_held_out

_FITTING = 3.6  # events in one batch: fewer than a backlog has, and more than usually come together
_UNSEEN_FAULTS = ("wrong_action", "wrong_region", "wrong_account", "missing_key_grant")


def slow_worker(flow: Flow) -> None:
    """The backlog arrives as one batch, which times out half written, and is written again."""
    _slow_down(flow, flow.function)


def slow_second_stage(flow: Flow) -> None:
    """The same, in a later function that has never failed."""
    _, function = _second_stage(flow)
    _slow_down(flow, function)


def hungry_worker(flow: Flow) -> None:
    """The backlog arrives as one batch, which runs out of memory half written."""
    flow.keeps_its_size = True
    _starve(flow, flow.function)


def hungry_second_stage(flow: Flow) -> None:
    _, function = _second_stage(flow)
    _starve(flow, function)


def _slow_down(flow: Flow, name: str) -> None:
    function = flow.resources[f"lambda:{name}"]
    function["seconds_per_event"] = round(function["timeout"] / _FITTING, 1)
    _fails_on_a_backlog(flow, name, "timeout", Timeout=4 * function["timeout"])


def _starve(flow: Flow, name: str) -> None:
    size = flow.rng.choice((128, 256))
    flow.resources[f"lambda:{name}"]["megabytes_per_event"] = int((size - MEMORY_AT_REST) / _FITTING)
    flow.setup += flow.past(
        LONG_AGO - 2 * HOUR, _configured("", name, MemorySize=size), by=flow.site.somebody()
    )
    _fails_on_a_backlog(flow, name, "memory", MemorySize=4 * size)


def _fails_on_a_backlog(flow: Flow, name: str, limit: str, **cure: int) -> None:
    """Its log has a batch of two, which shows what each event adds."""
    feed = next(each for each in flow.connections if each["to"] == f"lambda:{name}")
    feed["window"] = flow.rng.choice(WINDOWS)  # so that even messages sent one by one come as a batch
    once: dict[str, Any] = {"starts_ago": PAST, "stops_ago": PAST - 20 * MINUTE}
    flow.traffic.append(flow.producer(f"{flow.sender}-catch-up", at_once=2, per_hour=6, **once))
    why = f"See whether {name} can take a whole backlog in one batch."
    flow.reads.append(read_log(why, f"/aws/lambda/{name}", filterPattern="REPORT", limit=8))
    why = f"Four events take it past its {limit}, and a retry doubles their rows."
    if flow.is_controlled and name == flow.function:
        flow.first += flow.mapping(why, BatchSize=1)
    else:
        flow.first.append(_configured(why, name, **cure))


def _configured(why: str, function: str, **settings: Any) -> Json:
    return step(why, "lambda UpdateFunctionConfiguration", FunctionName=function, **settings)


def _second_stage(flow: Flow) -> tuple[str, str]:
    queue, function = flow.next_stage()
    flow.connect(f"lambda:{flow.function}", f"sqs:{queue}", variable="NEXT_URL")
    flow.variables["NEXT_URL"] = queue_url(queue)
    about = f"Files {flow.noun} in TABLE, and then passes them to NEXT_URL."
    flow.setup += flow.past(LONG_AGO - HOUR, _configured("", flow.function, Description=about))
    return queue, function


def hidden_fault(flow: Flow) -> None:
    """The call after the write is broken too, so each retry would write again."""
    following, _ = _second_stage(flow)
    sending = KINDS["lambda", "sqs", None]
    kinds = [each for each in _UNSEEN_FAULTS if flow.site.split == "test" or not is_held_out(sending, each)]
    function, kind = f"lambda:{flow.function}", flow.rng.choice(kinds)
    flow.add(f"sqs:{following}", encrypted=kind == "missing_key_grant" or flow.rng.random() < 0.3)
    ago = int(flow.began * flow.rng.uniform(0.2, 0.8))
    flow.faults.append({"kind": kind, "from": function, "to": f"sqs:{following}", "ago": ago, "by": "deploy"})
    why = f"{flow.function} has not got as far as its second call for hours. See whether that would work."
    flow.reads += [
        step(why, "sqs GetQueueAttributes", QueueUrl=queue_url(following), AttributeNames=["All"]),
        step(why, "iam GetRolePolicy", RoleName=flow.role, PolicyName="pipeline"),
    ]
