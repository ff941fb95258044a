"""Who calls an API. They have the credentials that it asks for when it is healthy, and no others."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cloudenv.aws import access
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID, arn
from cloudenv.graph.context import CheckContext
from cloudenv.graph.sample import Sample
from cloudenv.graph.trials import APPLICATION
from cloudenv.iam import Principal, Request, evaluate
from cloudenv.models import Json
from cloudenv.resources.resource import parse_policy
from cloudenv.resources.serverless import DEFAULT_ROUTE, ApiMethodConfig, RestApi, StageConfig

STAGE = "prod"  # the one that a required connection's clients call


class ApiClients(NamedTuple):
    """A fact of the account."""

    healthy: Mapping[str, RestApi] = {}


def client_request(sample: Sample, body: str) -> Json:
    if not (sample.particulars and sample.particulars.request):
        return {"httpMethod": "POST", "path": "/", "body": body}
    stage, verb, path = sample.particulars.request
    return {"httpMethod": verb, "path": path, "body": body, "stage": stage}


def method_for(methods: Iterable[ApiMethodConfig], verb: str, path: str) -> ApiMethodConfig | None:
    served = {(each["method"], each["path"]): each for each in methods}
    return served.get((verb, path)) or served.get(("ANY", path)) or served.get(("ANY", DEFAULT_ROUTE))


def request_arn(api: RestApi, stage: str, verb: str, path: str) -> str:
    route = path if path == DEFAULT_ROUTE else f"{'POST' if verb == 'ANY' else verb}{path}"
    return arn("execute-api", f"{api.config['api_id']}/{stage}/{route}", api.region)


def turned_away(context: CheckContext, api: RestApi, name: str, method: ApiMethodConfig) -> AwsError | None:
    """Why the clients of one of a stage's methods no longer get as far as its integration."""
    healthy, stage = context.facts[ApiClients].healthy.get(api.id), api.config["stages"].get(name)
    usual = healthy.config["stages"].get(name) if healthy else None
    was = method_for(usual["methods"], method["method"], method["path"]) if usual else None
    if not (stage and usual and was):
        return None
    request = request_arn(api, name, method["method"], method["path"])

    def admits(served: StageConfig, client: Principal) -> bool:
        if (policy := parse_policy(served["policy"], api.id)) is None:
            return True
        keys = {**access.ordinary_context(api.region, context.now), **access.ELSEWHERE}
        decision = evaluate(Request(client, "execute-api:Invoke", request, keys, ACCOUNT_ID), (), policy)
        # One that signs its requests is allowed by its own policy.
        return decision.verdict != "explicitDeny" if client.account else decision.allowed

    clients = (APPLICATION, access.ROOT) if was["authorization"] == "AWS_IAM" else (Principal.anonymous(),)
    if stage["closed"] and not usual["closed"]:
        why = "its endpoint is disabled, private or behind a web ACL that blocks by default"
    elif method["authorization"] not in ("NONE", was["authorization"]):
        why = f"the method now needs {method['authorization']} authorisation, which they do not have"
    elif method["api_key_required"] and not was["api_key_required"]:
        why = "the method now needs an API key, which they do not have"
    elif any(admits(usual, each) and not admits(stage, each) for each in clients):
        why = "its resource policy does not let them in"
    else:
        return None
    return AwsError("AccessDeniedException", f"stage {name} of {api.id} turns its clients away: {why}", 403)
