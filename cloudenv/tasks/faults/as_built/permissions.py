"""Finds the grant, the trust and the key that a stack's connection rests on, so that a fault can spoil them."""

from collections.abc import Iterator

from cloudenv.aws import access, encryption
from cloudenv.graph.kind import Edit
from cloudenv.iam import Policy, Statement
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.tasks.faults.fault import FaultSite, switching
from cloudenv.tasks.setup.grants import Grant
from cloudenv.tasks.setup.policies import Place, statements_of


def grant_of(site: FaultSite) -> Grant | None:
    """The statement that allows the connection, if it is in a policy of the stack's own."""
    for statement in _allowing(site):
        for place, policy, content in _policies(site):
            if policy and statement in policy.statements:
                return Grant(place, statements_of(content)[statement.index])
    return None


def detaching(site: FaultSite) -> dict[str, Edit]:
    """If the grant is in one of AWS's policies, or in one that allows nothing else, the fault detaches that."""
    if not (site.healthy and (role := _role(site))):
        return {}
    allowing = _allowing(site)
    for arn in role.config["attached_policies"]:
        policy = access.managed_policy(site.healthy, arn)
        statements = policy.statements if policy else ()
        if any(each in statements for each in allowing) and (
            len(statements) == 1 or not site.healthy.at(arn)
        ):
            named = {"RoleName": role.name, "PolicyArn": arn}
            return {"missing_grant": switching("iam", "DetachRolePolicy", "AttachRolePolicy", named)}
    return {}


def trust_of(site: FaultSite) -> Json | None:
    """The statement by which the connection's role trusts its service."""
    if not (site.link.built and (role := _role(site))):
        return None
    service = site.link.built.caller.as_service.name
    return next((each for each in statements_of(role.config["policy"]) if service in str(each)), None)


def key_of(site: FaultSite) -> Resource | None:
    """The stack's own KMS key for the resource that the connection uses."""
    if not (site.link.built and site.healthy and (accessed := site.healthy.get(site.link.accessed))):
        return None
    key = encryption.key_of(site.healthy, accessed) if accessed.config.get("key") else None
    return key if key and not key.config["aws_managed"] else None


def _role(site: FaultSite) -> Resource | None:
    return site.healthy.get(site.link.role) if site.healthy and site.has_role else None


def _allowing(site: FaultSite) -> tuple[Statement, ...]:
    link = site.link
    if not (link.built and site.healthy):
        return ()
    action, arn = link.kind.needs(link.built, link.kind.sample(link))[0]
    return tuple(access.decide(site.healthy, link.built.caller.principal, action, arn).statements)


def _policies(site: FaultSite) -> Iterator[tuple[Place, Policy | None, Json | None]]:
    assert site.healthy
    if role := _role(site):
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
