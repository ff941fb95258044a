"""IAM's policy simulator: SimulateCustomPolicy, SimulatePrincipalPolicy and GetContextKeysFor*Policy."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cloudenv.iam.errors import PolicyError, quoted
from cloudenv.iam.evaluation import Request, evaluate, required_resource_policy
from cloudenv.iam.patterns import Context, as_context, has_wildcard
from cloudenv.iam.policy import ALLOW_ALL, Policy, Statement
from cloudenv.iam.principal import Principal, account_in

MAX_DECISIONS = 2_000
MAX_COMPARED_CHARACTERS = 20_000_000

_COMPARISON_OVERHEAD = 50  # What setting up one comparison costs, in characters.
_DEFAULT_PAGE = 100
_STRICTEST_FIRST = ("explicitDeny", "implicitDeny", "allowed")
_RESOURCE_POLICY = "ResourcePolicy"
_NO_ACCOUNT = "000000000000"
_UNSUPPORTED = ("OrderedOrganizationPolicyInputList", "PolicyExclusionList")

_Json = dict[str, Any]


def context_keys(policies: Iterable[Policy]) -> list[str]:
    """The condition keys that the policies read, each once, as first spelt."""
    return _distinct(key for policy in policies for each in policy.statements for key in each.context_keys())


def simulate(
    params: Mapping[str, Any],
    *,
    caller: Principal | None = None,
    identity: Sequence[Policy] = (),
    boundary: Policy | None = None,
    context: Mapping[str, str | Sequence[str]] | None = None,
) -> _Json:
    """boto3's response. The keywords describe PolicySourceArn; `params` adds to them or overrides them."""
    for name in _UNSUPPORTED:
        if params.get(name):
            raise PolicyError(f"{name} is not supported.")
    if "CallerArn" in params:
        caller = Principal.of_arn(params["CallerArn"])
    if caller is None and _RESOURCE_POLICY in params:
        raise PolicyError("CallerArn is required with a ResourcePolicy.")
    boundaries = _inputs(params, "PermissionsBoundaryPolicyInputList")
    if len(boundaries) > 1:
        raise PolicyError("PermissionsBoundaryPolicyInputList takes only one policy.")
    resource_policy = params.get(_RESOURCE_POLICY)
    simulation = _Simulation(
        caller=caller,
        identity=[*identity, *_inputs(params, "PolicyInputList")],
        boundary=boundaries[0] if boundaries else boundary,
        resource_policy=None if resource_policy is None else Policy.parse(resource_policy, _RESOURCE_POLICY),
        owner=_owner(params.get("ResourceOwner")),
        context=_context(context or {}, params.get("ContextEntries", ())),
    )
    actions, resources = params["ActionNames"], params.get("ResourceArns") or ["*"]
    start = _page_start(params.get("Marker", "0"), len(actions))
    end = start + params.get("MaxItems", _DEFAULT_PAGE)
    simulation.check_size(actions[start:end], resources)
    results = [simulation.result(action, resources) for action in actions[start:end]]
    more = {"Marker": str(end)} if end < len(actions) else {}
    return {"EvaluationResults": results, "IsTruncated": bool(more), **more}


@dataclass(frozen=True)
class _Simulation:
    caller: Principal | None
    identity: list[Policy]
    boundary: Policy | None
    resource_policy: Policy | None
    owner: str | None
    context: Context

    @cached_property
    def _policies(self) -> list[Policy]:
        return [*self.identity, *filter(None, (self.boundary, self.resource_policy))]

    @cached_property
    def _statements(self) -> list[Statement]:
        return [statement for policy in self._policies for statement in policy.statements]

    @cached_property
    def _references(self) -> dict[int, _Json]:
        """Each statement as MatchedStatements shows it, by identity: equal statements have other places."""
        references = {}
        for policy in self._policies:
            kind = {"SourcePolicyType": "resource" if policy is self.resource_policy else "IAM Policy"}
            places = policy.places()
            for statement in policy.statements:
                start, end = ({"Line": line, "Column": column} for line, column in places[statement.index])
                references[id(statement)] = {
                    "SourcePolicyId": policy.source,
                    **kind,
                    "StartPosition": start,
                    "EndPosition": end,
                }
        return references

    def check_size(self, actions: Sequence[str], resources: Sequence[str]) -> None:
        decisions = len(actions) * len(resources)
        if decisions > MAX_DECISIONS:
            raise PolicyError(
                f"{len(actions)} actions on {len(resources)} resources exceed {MAX_DECISIONS} decisions."
            )
        action, resource = _cost(actions), _cost(resources)
        per_key = {key: len(values) * _cost(values) for key, values in self.context.items()}
        per_decision = len(per_key) * _COMPARISON_OVERHEAD + sum(
            action * (1 + sum(map(has_wildcard, each.actions or each.not_actions)))
            + resource * len((*each.resources, *each.not_resources, *each.principals, *each.not_principals))
            + sum(
                len(test.values) * per_key.get(test.key.lower(), _COMPARISON_OVERHEAD)
                for test in each.conditions
            )
            for each in self._statements
        )
        if decisions * per_decision > MAX_COMPARED_CHARACTERS:
            raise PolicyError("The simulation is too large: pass fewer actions, resources or policies.")

    def result(self, action: str, resources: Sequence[str]) -> _Json:
        """One action on every resource, under the strictest of their decisions."""
        specific = [self._on_resource(action, resource) for resource in resources]
        verdict = _strictest(each["EvalResourceDecision"] for each in specific)
        deciding = (each for each in specific if each["EvalResourceDecision"] == verdict)
        matched = {id(reference): reference for each in deciding for reference in each["MatchedStatements"]}
        result: _Json = {
            "EvalActionName": action,
            "EvalResourceName": resources[0] if len(resources) == 1 else "*",
            "EvalDecision": verdict,
            "MatchedStatements": list(matched.values()),
            "MissingContextValues": _distinct(
                key for each in specific for key in each["MissingContextValues"]
            ),
        }
        if self.boundary:
            inside = all(all(each["PermissionsBoundaryDecisionDetail"].values()) for each in specific)
            result["PermissionsBoundaryDecisionDetail"] = {"AllowedByPermissionsBoundary": inside}
        if list(resources) != ["*"]:
            details = [each["EvalDecisionDetails"] for each in specific if "EvalDecisionDetails" in each]
            kinds = details[0] if details else ()
            result["EvalDecisionDetails"] = {
                kind: _strictest(each[kind] for each in details) for kind in kinds
            }
            result["ResourceSpecificResults"] = specific
        return result

    def _on_resource(self, action: str, resource: str) -> _Json:
        request = self._request(action, resource)
        resource_policy = self.resource_policy
        if resource_policy is None and required_resource_policy(request):
            resource_policy = _delegating_to(request.owner)
        decision = evaluate(request, self.identity, resource_policy, self.boundary)
        given = request.full_context()
        relevant = (each for each in self._statements if each.covers_action(action))
        result: _Json = {
            "EvalResourceName": resource,
            "EvalResourceDecision": decision.verdict,
            "MatchedStatements": list(filter(None, map(self._references.get, map(id, decision.statements)))),
            "MissingContextValues": _distinct(
                key for each in relevant for key in each.context_keys() if not given.get(key.lower())
            ),
        }
        if self.boundary:
            inside = _identity_verdict(request, [self.boundary]) == "allowed"
            result["PermissionsBoundaryDecisionDetail"] = {"AllowedByPermissionsBoundary": inside}
        if request.owner != request.principal.account:
            result["EvalDecisionDetails"] = {
                "IAM Policy": _identity_verdict(request, self.identity),
                "Resource Policy": evaluate(request, [ALLOW_ALL], resource_policy).verdict,
            }
        return result

    def _request(self, action: str, resource: str) -> Request:
        owner = account_in(resource) or self.owner
        if self.caller:
            return Request(self.caller, action, resource, self.context, owner)
        # With no caller it is some user of the resource's account, of whom nothing is known.
        nobody = _unknown_user(owner or _NO_ACCOUNT)
        unknown = dict.fromkeys([*nobody.context, *([] if owner else ["aws:resourceaccount"])], ())
        return Request(nobody, action, resource, {**unknown, **self.context}, owner)


def _unknown_user(account: str) -> Principal:
    return Principal("user", f"arn:aws:iam::{account}:user/", account)


def _delegating_to(account: str) -> Policy:
    """The simulator judges keys and roles by identity policies alone unless it is given their policy."""
    return Policy.parse({"Statement": {"Effect": "Allow", "Action": "*", "Principal": {"AWS": account}}})


def _identity_verdict(request: Request, policies: Sequence[Policy]) -> str:
    """What these policies say alone, whoever owns the resource."""
    account = request.principal.account
    at_home = replace(request, context=request.full_context(), resource_account=account)
    return evaluate(at_home, policies, _delegating_to(account)).verdict


def _inputs(params: Mapping[str, Any], name: str) -> list[Policy]:
    return [Policy.parse(text, f"{name}.{number}") for number, text in enumerate(params.get(name, ()), 1)]


def _context(known: Mapping[str, str | Sequence[str]], entries: Iterable[Mapping[str, Any]]) -> Context:
    given = [(entry.get("ContextKeyName", ""), entry.get("ContextKeyValues", ())) for entry in entries]
    return as_context([*known.items(), *given])


def _owner(arn: str | None) -> str | None:
    if arn is None:
        return None
    if not (found := re.fullmatch(r"(\d{12})|arn:[^:]*:iam::(\d{12}):.*", arn)):
        raise PolicyError(f"ResourceOwner must be an account's ARN, not {quoted(arn)}.")
    return found[1] or found[2]


def _page_start(marker: str, total: int) -> int:
    if not re.fullmatch("[0-9]{1,9}", marker) or int(marker) > total:
        raise PolicyError(f"Marker {quoted(marker)} does not come from this simulation.")
    return int(marker)


def _cost(texts: Sequence[str]) -> int:
    return _COMPARISON_OVERHEAD + max(map(len, texts), default=0)


def _strictest(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=_STRICTEST_FIRST.index)


def _distinct(keys: Iterable[str]) -> list[str]:
    first_spelling: dict[str, str] = {}
    for key in keys:
        first_spelling.setdefault(key.lower(), key)
    return list(first_spelling.values())
