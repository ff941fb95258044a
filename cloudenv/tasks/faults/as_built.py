"""Where faults go in a task's `stack`, whose names, filters and policies each mend must put back as they were."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from cloudenv.aws import access, encryption
from cloudenv.frozen import thaw
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.bucket_notification import BucketNotification, configure
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.connections.mapping import EventSourceMapping as Mapping
from cloudenv.graph.connections.sqs_to_dead_letter import QueueToDeadLetters
from cloudenv.graph.connections.to_server import ToServer
from cloudenv.graph.kind import Calls, Edit, RequiredEdge, ends, renamed
from cloudenv.graph.route import Route
from cloudenv.graph.sample import Sample
from cloudenv.iam import Policy, Statement
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import is_http
from cloudenv.tasks.faults import as_built_web
from cloudenv.tasks.faults.fault import FaultSite, calling
from cloudenv.tasks.setup.grants import Grant
from cloudenv.tasks.setup.policies import Place, statements_of

_MAPPING_SETTINGS = {
    "window": "MaximumBatchingWindowInSeconds",
    "parallelism": "ParallelizationFactor",
    "record_age": "MaximumRecordAgeInSeconds",
    "bisects": "BisectBatchOnFunctionError",
}


def grant_of(site: FaultSite) -> Grant | None:
    """The statement that allows the connection, if it is in a policy of the stack's own."""
    for statement in _allowing(site):
        for place, policy, content in _policies(site):
            if policy and statement in policy.statements:
                return Grant(place, statements_of(content)[statement.index])
    return None


def detaching(site: FaultSite) -> dict[str, Edit]:
    """An attached policy that is AWS's, or that allows nothing else, goes as a whole."""
    if not (site.healthy and site.has_role and (role := site.healthy.get(site.link.role))):
        return {}
    allowing = _allowing(site)
    for arn in role.config["attached_policies"]:
        policy = access.managed_policy(site.healthy, arn)
        statements = policy.statements if policy else ()
        if any(each in statements for each in allowing) and (
            len(statements) == 1 or not site.healthy.at(arn)
        ):
            named = {"RoleName": role.name, "PolicyArn": arn}
            detach, attach = ([ApiCall("iam", f"{verb}RolePolicy", named)] for verb in ("Detach", "Attach"))
            return {"missing_grant": calling(detach, attach)}
    return {}


def trust_of(site: FaultSite) -> Json | None:
    if not (
        site.link.built and site.healthy and site.has_role and (role := site.healthy.get(site.link.role))
    ):
        return None
    service = site.link.built.caller.as_service.name
    return next((each for each in statements_of(role.config["policy"]) if service in str(each)), None)


def key_of(site: FaultSite) -> Resource | None:
    accessed = site.healthy.get(site.link.accessed) if site.link.built and site.healthy else None
    key = (
        site.healthy and accessed and accessed.config.get("key") and encryption.key_of(site.healthy, accessed)
    )
    return key if key and not key.config["aws_managed"] else None


def _allowing(site: FaultSite) -> tuple[Statement, ...]:
    link = site.link
    if not (link.built and site.healthy):
        return ()
    action, arn = link.kind.needs(link.built, link.kind.sample(link))[0]
    return tuple(access.decide(site.healthy, link.built.caller.principal, action, arn).statements)


def _policies(site: FaultSite) -> Iterator[tuple[Place, Policy | None, Json | None]]:
    assert site.healthy
    if site.has_role and (role := site.healthy.get(site.link.role)):
        for holder in (role, *filter(None, map(site.healthy.at, role.config["attached_policies"]))):
            named = holder.config["inline_policies"].items()
            for (name, content), policy in zip(named, holder.inline_policies, strict=False):
                yield (
                    Place(role.id, "inline", name) if holder is role else Place(holder.id, "managed"),
                    policy,
                    content,
                )
    if (accessed := site.healthy.get(site.link.accessed)) and accessed.kind in ("s3", "sqs", "sns", "lambda"):
        yield Place(accessed.id, "own"), accessed.policy, accessed.config["policy"]


def wiring_faults(site: FaultSite) -> dict[str, Edit]:
    link, route = site.link, site.link.built
    assert route
    if isinstance(link.kind, Mapping):
        return _of_a_mapping(site, route)
    if isinstance(link.kind, BucketNotification):
        return _of_a_notification(link, route)
    if isinstance(link.kind, QueueToDeadLetters):
        off = {"QueueUrl": route.source.config["url"], "Attributes": {"RedrivePolicy": ""}}
        on = off | {"Attributes": {"RedrivePolicy": json.dumps(route.source.config["redrive"])}}
        return {"missing_wiring": _setting("sqs SetQueueAttributes", off, on)}
    if isinstance(link.kind, FunctionCall):
        # A pool's new launch would be the task's own, and not the stack's.
        in_code = {} if link.kind.source in POOL_KINDS else _in_code(site)
        return in_code | (as_built_web.of_a_server(site, route) if isinstance(link.kind, ToServer) else {})
    if own := _BY_SOURCE.get(link.kind.source):
        return own(site, route)
    return link.kind.wiring_faults(link, site.decoy)


def _in_code(site: FaultSite) -> dict[str, Edit]:
    kind = site.link.kind
    if isinstance(kind, ToServer):  # whose own faults take its security group to be a task's
        return FunctionCall.wiring_faults(kind, site.link, site.decoy)
    return kind.wiring_faults(site.link, site.decoy)


def _setting(call: str, wrong: Json, right: Json) -> Edit:
    service, operation = call.split()
    return calling([ApiCall(service, operation, wrong)], [ApiCall(service, operation, right)])


def _misaimed(site: FaultSite, route: Route, text: str) -> str:
    """The text with the decoy's ARN in place of the target's."""
    return text.replace(route.target.arn, renamed(route.target.arn, route.target, site.decoy))


def _mistyped(pattern: Any) -> Any:
    """With a slip in each text that it matches exactly."""
    if isinstance(pattern, dict):
        return {name: _mistyped(each) for name, each in pattern.items()}
    return [Sample(each, "", "").near_miss if isinstance(each, str) else each for each in pattern]


def _with_a_slip(pattern: Json) -> str:
    """In its first field only."""
    return json.dumps(thaw(pattern) | _mistyped(dict(list(thaw(pattern).items())[:1])))


def _of_a_rule(site: FaultSite, route: Route) -> dict[str, Edit]:
    rule, entry, bus = route.config["rule"], thaw(route.config["target"]), {"EventBusName": route.source.name}
    named, of_rule = bus | {"Name": rule["name"]}, bus | {"Rule": rule["name"]}
    right = of_rule | {"Targets": [entry]}
    wrong = of_rule | {"Targets": [entry | {"Arn": _misaimed(site, route, entry["Arn"])}]}
    removal = ApiCall("events", "RemoveTargets", of_rule | {"Ids": [entry["Id"]]})
    faults = {
        "disabled_rule": calling(
            [ApiCall("events", "DisableRule", named)], [ApiCall("events", "EnableRule", named)]
        ),
        "missing_wiring": calling([removal], [ApiCall("events", "PutTargets", right)]),
        "wrong_target": _setting("events PutTargets", wrong, right),
    }
    if rule["pattern"] and not rule["settings"].get("schedule"):
        patterns = (_with_a_slip(rule["pattern"]), json.dumps(rule["pattern"]))
        faults["wrong_filter"] = _setting(
            "events PutRule", *(named | {"EventPattern": each} for each in patterns)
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
        "wrong_filter": _setting(
            "sns SetSubscriptionAttributes",
            filtering | {"AttributeValue": _with_a_slip(own["filter"] or {"type": [site.link.sample.type]})},
            filtering | {"AttributeValue": attributes.get("FilterPolicy", "")},
        ),
    }


def _of_a_mapping(site: FaultSite, route: Route) -> dict[str, Edit]:
    kind, own, settings = site.link.kind, route.config, route.config["settings"]
    assert isinstance(kind, Mapping)
    named, update = {"UUID": own["uuid"]}, "lambda UpdateEventSourceMapping"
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
    create = ApiCall("lambda", "CreateEventSourceMapping", {k: v for k, v in again.items() if v is not None})
    faults = {
        "missing_wiring": calling([ApiCall("lambda", "DeleteEventSourceMapping", named)], [create]),
        "disabled_mapping": _setting(update, named | {"Enabled": False}, named | {"Enabled": True}),
        "wrong_filter": _setting(update, named | wrong, named | right),
    }
    if kind.source == "sqs":
        queue, seconds = route.source.config, route.target.config["timeout"] // 2
        changes = (
            {"QueueUrl": queue["url"], "Attributes": {"VisibilityTimeout": str(each)}}
            for each in (seconds, queue["visibility_timeout"])
        )
        faults["short_visibility"] = _setting("sqs SetQueueAttributes", *changes)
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
    return {"wrong_target": _setting("stepfunctions UpdateStateMachine", *both)}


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
    own, call = route.source.config, "scheduler UpdateSchedule"
    made = (each.payload for each in reversed(site.task.stack) if each.service == "scheduler")
    given: Json = next(
        (each for each in made if (each.get("GroupName", "default"), each.get("Name")) == (group, name)), {}
    )
    target = thaw(own["target"]) | {"RoleArn": own["role"]}
    right = given | {"Target": target} | ({"KmsKeyArn": own["key"]} if own["key"] else {})
    misaimed = target | {"Arn": _misaimed(site, route, target["Arn"])}
    return {
        "disabled_schedule": _setting(call, right | {"State": "DISABLED"}, right),
        "wrong_target": _setting(call, right | {"Target": misaimed}, right),
    }


_BY_SOURCE: dict[str, Callable[[FaultSite, Route], dict[str, Edit]]] = {
    "events": _of_a_rule,
    "sns": _of_a_subscription,
    "stepfunctions": _of_a_machine,
    "apigateway": _of_an_api,
    "scheduler": _of_a_schedule,
    "elb": as_built_web.of_a_balancer,
    "target-group": as_built_web.of_a_target_group,
    "route53": lambda site, route: {},
}
