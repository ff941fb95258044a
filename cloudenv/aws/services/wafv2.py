"""Web ACLs, their IP sets, and samples of the requests that they saw."""

from base64 import b64decode
from collections import deque
from collections.abc import Iterator
from typing import Any

from moto.wafv2.models import WAFV2Backend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError
from cloudenv.aws.fields import without_none
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.names import node_id
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.resources.web import IpSetConfig, WebAcl, WebAclConfig

hooks = Hooks()

_MOST_SAMPLES, _SAMPLED_FOR = 500, 3 * 3600


@hooks.reads(WAFV2Backend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region, tags_of = backend.region_name, backend.tagging_service.get_tag_dict_for_resource
    for arn, acl in backend.wacls.items():
        rules = (without_none(each.to_dict()) for each in acl.rules)
        config: WebAclConfig = {
            "allows_by_default": "Block" not in acl.default_action,
            "web_rules": sorted(map(_decoded, rules), key=lambda each: each["Priority"]),
            "protects": acl.associated_resources,
            "tags": tags_of(arn),
        }
        yield Resource(node_id("web-acl", acl.name, region), "wafv2", acl.name, arn, region, config)
    for arn, each in backend.ip_sets.items():
        addresses: IpSetConfig = {
            "cidrs": each.addresses,
            "lock_token": each.lock_token,
            "tags": tags_of(arn),
        }
        yield Resource(node_id("ip-set", each.name, region), "wafv2", each.name, arn, region, addresses)


def _decoded(part: Any, name: str = "") -> Any:
    """moto keeps a search string as it came over the wire."""
    if isinstance(part, dict):
        return {key: _decoded(each, key) for key, each in part.items()}
    if isinstance(part, list):
        return list(map(_decoded, part))
    return b64decode(part).decode(errors="replace") if name == "SearchString" else part


@hooks.before("wafv2", "AssociateWebACL")
def _take_the_place_of_any_other(call: Call) -> None:
    """A resource has one web ACL at most, and moto would add a second."""
    call.backend(WAFV2Backend).disassociate_web_acl(call.params["ResourceArn"])


@hooks.after("wafv2", "UpdateWebACL")
def _drop_the_rules_left_out(call: Call, _: Json) -> None:
    """moto takes no rules to mean no change."""
    if not call.params.get("Rules"):
        call.backend(WAFV2Backend).get_web_acl(None, call.params["Name"], call.params["Id"]).rules = []


@hooks.before("wafv2", "DeleteWebACL")
def _refuse_one_in_use(call: Call) -> None:
    acl: WebAcl | None = call.resource("web-acl", call.params["Name"])
    if acl and any(map(call.account.inventory.at, acl.config["protects"])):
        raise AwsError("WAFAssociatedItemException", "The web ACL is associated with another resource.")


def _acl_at(call: Call, arn: str) -> Any:
    if (acl := call.backend(WAFV2Backend).wacls.get(arn)) is None:
        raise AwsError("WAFNonexistentItemException", f"There is no web ACL {arn[:200]}.")
    return acl


@hooks.instead("wafv2", "ListResourcesForWebACL")
def _list_resources(call: Call) -> Json:
    wants_balancers = (
        call.params.get("ResourceType", "APPLICATION_LOAD_BALANCER") == "APPLICATION_LOAD_BALANCER"
    )
    protected = _acl_at(call, call.params["WebACLArn"]).associated_resources
    return {"ResourceArns": [each for each in protected if (":loadbalancer/" in each) == wants_balancers]}


def sample(account: Account, acl: WebAcl, metric: str, action: str, request: Json) -> None:
    held = account.backend(WAFV2Backend, acl.region).wacls[acl.arn]
    vars(held).setdefault("samples", deque(maxlen=_MOST_SAMPLES)).append(
        (account.now, metric, action, request)
    )


@hooks.instead("wafv2", "GetSampledRequests")
def _sampled_requests(call: Call) -> Json:
    """Under the name of the deciding rule's metric, or of the web ACL's where its default action decided."""
    params, window = call.params, call.params["TimeWindow"]
    start = max(window["StartTime"].timestamp(), call.account.now - _SAMPLED_FOR)
    found = [
        {"Request": request, "Weight": 1, "Timestamp": as_date(time), "Action": action}
        for time, metric, action, request in vars(_acl_at(call, params["WebAclArn"])).get("samples", ())
        if metric == params["RuleMetricName"] and start <= time <= window["EndTime"].timestamp()
    ]
    covered = window | {"StartTime": as_date(start)}
    return {
        "SampledRequests": found[: params["MaxItems"]],
        "PopulationSize": len(found),
        "TimeWindow": covered,
    }


def metric_of(account: Account, acl: WebAcl) -> str:
    return str(account.backend(WAFV2Backend, acl.region).wacls[acl.arn].visibility_config["MetricName"])
