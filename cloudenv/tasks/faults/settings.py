"""Faults in a function's configuration, and in the settings that an objective asks for."""

from functools import partial
from math import ceil

from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.application import HANDLER
from cloudenv.graph.kind import Edit
from cloudenv.models import Json
from cloudenv.tasks.faults.fault import Fault, FaultSite, calling, setting
from cloudenv.tasks.schema import ResourceSpec
from cloudenv.tasks.setup.resources import apply_setting


def possible(site: FaultSite) -> dict[str, Fault]:
    link, faults = site.link, {}
    for right in link.settings:
        if right.name == site.setting and site.value is not None:
            wrong = right._replace(value=site.value)
            edit = Edit(partial(apply_setting, wrong), partial(apply_setting, right))
            faults["wrong_setting"] = Fault((right.resource, right.name), edit)
    functions = [site.task.nodes[id] for id in (link.source, link.target) if id.startswith("lambda:")]
    if functions and link.kind.via != "dead-letter":
        faults |= _of_function(site, functions[0])
    return faults


def _of_function(site: FaultSite, function: ResourceSpec) -> dict[str, Fault]:
    named = {"FunctionName": function.name}

    def configured(field: str, wrong: object, right: object) -> Fault:
        edit = setting(
            "lambda", "UpdateFunctionConfiguration", named | {field: wrong}, named | {field: right}
        )
        return Fault((function.id, field.lower()), edit)

    def reserving(number: int | None) -> ApiCall:
        if number is None:
            return ApiCall("lambda", "DeleteFunctionConcurrency", named)
        return ApiCall("lambda", "PutFunctionConcurrency", named | {"ReservedConcurrentExecutions": number})

    built = site.healthy.get(function.id) if site.healthy and site.link.built else None
    usual = {"handler": HANDLER, "runtime": "python3.12", "timeout": function.timeout, "concurrency": None}
    right: Json = built.config if built else usual
    handler = next(each for each in ("lambda_function.lambda_handler", HANDLER) if each != right["handler"])
    runtime = "python3.12" if str(right["runtime"]).startswith("nodejs") else "nodejs22.x"
    faults = {
        "zero_concurrency": Fault(
            (function.id, "concurrency"), calling([reserving(0)], [reserving(right["concurrency"])])
        ),
        "wrong_handler": configured("Handler", handler, right["handler"]),
        "wrong_runtime": configured("Runtime", runtime, right["runtime"]),
    }
    # A queue's visibility timeout is reckoned from its consumer's timeout, so that one is left alone.
    consumes_a_queue = any(
        link.target == function.id and link.source.startswith("sqs:") for link in site.links
    )
    if function.seconds > 1 and not consumes_a_queue:
        faults["short_timeout"] = configured("Timeout", min(3, ceil(function.seconds) - 1), right["timeout"])
    return faults
