"""Faults in a stack's wiring: its rules, subscriptions, mappings, notifications, APIs and schedules."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from cloudenv.aws.fields import without_none
from cloudenv.frozen import thaw
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.bucket_notification import BucketNotification, configure
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.connections.mapping import EventSourceMapping
from cloudenv.graph.connections.sqs_to_dead_letter import QueueToDeadLetters
from cloudenv.graph.connections.to_server import ToServer
from cloudenv.graph.kind import Calls, Edit, RequiredEdge, ends, renamed
from cloudenv.graph.route import Route
from cloudenv.graph.sample import Sample
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.resources.serverless import is_http
from cloudenv.tasks.faults.as_built import web
from cloudenv.tasks.faults.fault import FaultSite, calling, setting, switching

_MAPPING_SETTINGS = {
    "window": "MaximumBatchingWindowInSeconds",
    "parallelism": "ParallelizationFactor",
    "record_age": "MaximumRecordAgeInSeconds",
    "bisects": "BisectBatchOnFunctionError",
}


def wiring_faults(site: FaultSite) -> dict[str, Edit]:
    link, route = site.link, site.link.built
    assert route
    if isinstance(link.kind, EventSourceMapping):
        return _of_a_mapping(site, route)
    if isinstance(link.kind, BucketNotification):
        return _of_a_notification(link, route)
    if isinstance(link.kind, QueueToDeadLetters):
        off = {"QueueUrl": route.source.config["url"], "Attributes": {"RedrivePolicy": ""}}
        on = off | {"Attributes": {"RedrivePolicy": json.dumps(route.source.config["redrive"])}}
        return {"missing_wiring": setting("sqs", "SetQueueAttributes", off, on)}
    if isinstance(link.kind, FunctionCall):
        # A pool's variable gets no fault, since the mend would relaunch it with our settings and not the stack's.
        in_code = {} if link.kind.source in POOL_KINDS else _in_code(site)
        return in_code | (web.of_a_server(site, route) if isinstance(link.kind, ToServer) else {})
    if own := _BY_SOURCE.get(link.kind.source):
        return own(site, route)
    return link.kind.wiring_faults(link, site.decoy)


def _in_code(site: FaultSite) -> dict[str, Edit]:
    kind = site.link.kind
    if isinstance(kind, ToServer):  # its own faults assume security groups that we made
        return FunctionCall.wiring_faults(kind, site.link, site.decoy)
    return kind.wiring_faults(site.link, site.decoy)


def _misaimed(site: FaultSite, route: Route, text: str) -> str:
    """The text with the decoy's ARN in place of the target's."""
    return text.replace(route.target.arn, renamed(route.target.arn, route.target, site.decoy))


def _mistyped(pattern: Any) -> Any:
    """The pattern with a typing mistake in each text that it matches exactly."""
    if isinstance(pattern, dict):
        return {name: _mistyped(each) for name, each in pattern.items()}
    return [Sample(each, "", "").near_miss if isinstance(each, str) else each for each in pattern]


def _with_a_slip(pattern: Json) -> str:
    """The pattern as JSON, with typing mistakes in its first field."""
    return json.dumps(thaw(pattern) | _mistyped(dict(list(thaw(pattern).items())[:1])))


def _of_a_rule(site: FaultSite, route: Route) -> dict[str, Edit]:
    rule, entry, bus = route.config["rule"], thaw(route.config["target"]), {"EventBusName": route.source.name}
    named, of_rule = bus | {"Name": rule["name"]}, bus | {"Rule": rule["name"]}
    right = of_rule | {"Targets": [entry]}
    wrong = of_rule | {"Targets": [entry | {"Arn": _misaimed(site, route, entry["Arn"])}]}
    removal = ApiCall("events", "RemoveTargets", of_rule | {"Ids": [entry["Id"]]})
    faults = {
        "disabled_rule": switching("events", "DisableRule", "EnableRule", named),
        "missing_wiring": calling([removal], [ApiCall("events", "PutTargets", right)]),
        "wrong_target": setting("events", "PutTargets", wrong, right),
    }
    if rule["pattern"] and not rule["settings"].get("schedule"):
        patterns = (_with_a_slip(rule["pattern"]), json.dumps(rule["pattern"]))
        faults["wrong_filter"] = setting(
            "events", "PutRule", *(named | {"EventPattern": each} for each in patterns)
        )
    return faults


def _of_a_subscription(site: FaultSite, route: Route) -> dict[str, Edit]:
    own = route.config
    attributes = {"RawMessageDelivery": "true"} if own["raw"] else {}
    attributes |= {"RedrivePolicy": json.dumps(own["redrive"])} if own["redrive"] else {}
    if own["filter"]:
        attributes |= {"FilterPolicy": json.dumps(own["filter"]), "FilterPolicyScope": own["filter_scope"]}
    again: Json = {"TopicArn": route.source.arn, "Protocol": own["protocol"], "Endpoint": own["target"]}
    named = {"SubscriptionArn": own["arn"]}
    filtering = named | {"AttributeName": "FilterPolicy"}
    return {
        "missing_wiring": calling(
            [ApiCall("sns", "Unsubscribe", named)],
            [ApiCall("sns", "Subscribe", again | {"Attributes": attributes})],
        ),
        "wrong_filter": setting(
            "sns",
            "SetSubscriptionAttributes",
            filtering | {"AttributeValue": _with_a_slip(own["filter"] or {"type": [site.link.sample.type]})},
            filtering | {"AttributeValue": attributes.get("FilterPolicy", "")},
        ),
    }


def _of_a_mapping(site: FaultSite, route: Route) -> dict[str, Edit]:
    kind, own, settings = site.link.kind, route.config, route.config["settings"]
    assert isinstance(kind, EventSourceMapping)
    named, update = {"UUID": own["uuid"]}, partial(setting, "lambda", "UpdateEventSourceMapping")
    patterns = list(map(json.loads, own["filters"])) or [kind.pattern(site.link.sample.type)]
    right = {"FilterCriteria": {"Filters": [{"Pattern": each} for each in own["filters"]]}}
    wrong = {"FilterCriteria": {"Filters": [{"Pattern": _with_a_slip(each)} for each in patterns]}}
    again = {
        "FunctionName": route.target.arn,
        "EventSourceArn": own["source"],
        "BatchSize": own["batch_size"],
        "StartingPosition": own["starting_position"] if kind.source != "sqs" else None,
        "MaximumRetryAttempts": own["max_retries"] if kind.source != "sqs" else None,
        "FilterCriteria": right["FilterCriteria"] if own["filters"] else None,
        "DestinationConfig": own["on_failure"] and {"OnFailure": {"Destination": own["on_failure"]}},
        "ScalingConfig": settings.get("most_at_once") and {"MaximumConcurrency": settings["most_at_once"]},
        "FunctionResponseTypes": ["ReportBatchItemFailures"] if settings.get("reports_failures") else None,
        **{field: settings.get(name) for name, field in _MAPPING_SETTINGS.items()},
    }
    create = ApiCall("lambda", "CreateEventSourceMapping", without_none(again))
    faults = {
        "missing_wiring": calling([ApiCall("lambda", "DeleteEventSourceMapping", named)], [create]),
        "disabled_mapping": update(named | {"Enabled": False}, named | {"Enabled": True}),
        "wrong_filter": update(named | wrong, named | right),
    }
    if kind.source == "sqs":
        queue, seconds = route.source.config, route.target.config["timeout"] // 2
        changes = (
            {"QueueUrl": queue["url"], "Attributes": {"VisibilityTimeout": str(each)}}
            for each in (seconds, queue["visibility_timeout"])
        )
        faults["short_visibility"] = setting("sqs", "SetQueueAttributes", *changes)
    return faults


def _of_a_notification(link: RequiredEdge, route: Route) -> dict[str, Edit]:
    own = route.config

    def wired(*entries: Any) -> Calls:
        def calls(inventory: Inventory) -> list[ApiCall]:
            bucket = ends(link, inventory)[0]
            kept = [each for each in bucket.config["notifications"] if each["id"] != own["id"]]
            return [configure(bucket, [*kept, *entries], bucket.config["sends_to_eventbridge"])]

        return calls

    slips: dict[str, Json] = {
        "wrong_filter": {"prefix": f"/{link.sample.key.partition('/')[0]}/"},
        "wrong_suffix": {"suffix": f"*.{link.sample.key.rpartition('.')[2]}"},
        "wrong_event_type": {"events": ["s3:ObjectCreated:Copy"]},
    }
    damages = {"missing_wiring": wired(), **{name: wired({**own, **each}) for name, each in slips.items()}}
    return {name: Edit(each, wired(own)) for name, each in damages.items()}


def _of_a_machine(site: FaultSite, route: Route) -> dict[str, Edit]:
    named, right = {"stateMachineArn": route.source.arn}, json.dumps(route.source.config["definition"])
    both = (named | {"definition": each} for each in (_misaimed(site, route, right), right))
    return {"wrong_target": setting("stepfunctions", "UpdateStateMachine", *both)}


def _of_an_api(site: FaultSite, route: Route) -> dict[str, Edit]:
    if is_http(route.source):
        return _of_an_http_api(site, route)
    method, api = route.config["method"], {"restApiId": route.source.config["api_id"]}
    named = api | {"resourceId": method["resource_id"], "httpMethod": method["method"]}

    def aimed(uri: str) -> list[ApiCall]:
        patch = {"patchOperations": [{"op": "replace", "path": "/uri", "value": uri}]}
        return [
            ApiCall("apigateway", "UpdateIntegration", named | patch),
            ApiCall("apigateway", "CreateDeployment", api | {"stageName": route.config["stage"]}),
        ]

    return {"wrong_target": calling(aimed(_misaimed(site, route, method["uri"])), aimed(method["uri"]))}


def _of_an_http_api(site: FaultSite, route: Route) -> dict[str, Edit]:
    method, api = route.config["method"], {"ApiId": route.source.config["api_id"]}
    named, stage = api | {"IntegrationId": method["integration_id"]}, route.config["stage"]
    by_hand = not route.source.config["stages"][stage]["deploys_itself"]

    def aimed(uri: str) -> list[ApiCall]:
        deploy = ApiCall("apigatewayv2", "CreateDeployment", api | {"StageName": stage})
        return [
            ApiCall("apigatewayv2", "UpdateIntegration", named | {"IntegrationUri": uri}),
            *[deploy] * by_hand,
        ]

    return {"wrong_target": calling(aimed(_misaimed(site, route, method["uri"])), aimed(method["uri"]))}


def _of_a_schedule(site: FaultSite, route: Route) -> dict[str, Edit]:
    """An update replaces all of a schedule, so it starts from the call that made it."""
    group, _, name = route.source.name.partition("/")
    own, update = route.source.config, partial(setting, "scheduler", "UpdateSchedule")
    made = (each.payload for each in reversed(site.task.stack) if each.service == "scheduler")
    given: Json = next(
        (each for each in made if (each.get("GroupName", "default"), each.get("Name")) == (group, name)), {}
    )
    target = thaw(own["target"]) | {"RoleArn": own["role"]}
    right = given | {"Target": target} | ({"KmsKeyArn": own["key"]} if own["key"] else {})
    misaimed = target | {"Arn": _misaimed(site, route, target["Arn"])}
    return {
        "disabled_schedule": update(right | {"State": "DISABLED"}, right),
        "wrong_target": update(right | {"Target": misaimed}, right),
    }


_BY_SOURCE: dict[str, Callable[[FaultSite, Route], dict[str, Edit]]] = {
    "events": _of_a_rule,
    "sns": _of_a_subscription,
    "stepfunctions": _of_a_machine,
    "apigateway": _of_an_api,
    "scheduler": _of_a_schedule,
    "elb": web.of_a_balancer,
    "target-group": web.of_a_target_group,
    "route53": lambda site, route: {},
}
