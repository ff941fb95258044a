"""Where an account's permissions are written, and who runs under which role."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Literal

from cloudenv.aws import access
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.iam import PolicyError, Principal, Statement
from cloudenv.iam.audience import Grantee, audience
from cloudenv.iam.coverage import Reach, applies_whenever, coverage, names_all_of
from cloudenv.iam.scope import Scope
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource
from cloudenv.resources.serverless import every_method

Effect = Literal["Allow", "Deny"]
HOLDERS = ("iam", "iam-user")  # roles and users, which hold identity policies
WORKLOADS = ("lambda", "firehose", "stepfunctions", "apigateway", "events", "scheduler", "ecs", "autoscaling")
WITH_A_POLICY = (
    "iam", "s3", "sqs", "sns", "lambda", "kms", "dynamodb", "kinesis", "events", "secretsmanager", "apigateway",
)  # fmt: skip


def holders_in(inventory: Inventory) -> Iterator[Resource]:
    """The account's roles and users."""
    return chain.from_iterable(map(inventory.of_kind, HOLDERS))


def guarded_in(inventory: Inventory) -> Iterator[Resource]:
    """The resources that can have a policy or a key of their own."""
    return chain.from_iterable(map(inventory.of_kind, (*WITH_A_POLICY, "ssm")))


def roles_of(workload: Resource | None) -> list[str]:
    """The ARNs of the roles that it runs under. A version, an API's method and a rule's target each have one."""
    config = workload.config if workload and workload.kind in WORKLOADS else {}
    targets = (target for rule in config.get("rules", ()) for target in rule["targets"])
    arns = (
        config.get("role"),
        config.get("execution_role"),
        *(version.get("role") for version in config.get("versions", {}).values()),
        *(method["role"] for method in every_method(workload)),
        *(target.get("RoleArn") for target in targets),
    )
    return list(dict.fromkeys(filter(None, arns)))


def roles_under(workload: Resource | None, inventory: Inventory) -> list[Resource]:
    """The roles that it runs under and that exist. An instance runs under its profile's."""
    if workload and workload.kind in ("ec2", "autoscaling") and (profile := workload.config["profile"]):
        return [each for each in inventory.of_kind("iam") if profile in each.config["instance_profiles"]]
    return list(filter(None, map(inventory.at, roles_of(workload))))


def users_of(role: Resource, inventory: Inventory) -> Iterator[Resource]:
    """The workloads that run under the role."""
    every = chain.from_iterable(map(inventory.of_kind, (*WORKLOADS, "ec2")))
    return (each for each in every if any(one.id == role.id for one in roles_under(each, inventory)))


def trusted_by(role: Resource | None) -> set[str]:
    """The services that may assume it, as in `lambda`, with `*` for anybody else."""
    principals = (principal for each in own_statements(role, "Allow") for principal in each.principals)
    return {name.partition(".")[0] if kind == "Service" else "*" for kind, name in principals}


def identity_statements(inventory: Inventory, holder: Resource | None, effect: Effect) -> list[Statement]:
    """A boundary's Denies are among them, but its Allows grant nothing."""
    identity = access.identity_of(inventory, holder)
    policies = (*identity.policies, *[identity.boundary] * (effect == "Deny"))
    return [each for policy in policies if policy for each in policy.statements if each.effect == effect]


def boundary_allows(inventory: Inventory, holder: Resource | None) -> list[Statement] | None:
    boundary = access.identity_of(inventory, holder).boundary
    return [each for each in boundary.statements if each.effect == "Allow"] if boundary else None


def own_statements(resource: Resource | None, effect: Effect) -> list[Statement]:
    policy = resource.policy if resource else None
    return [each for each in policy.statements if each.effect == effect] if policy else []


def content_of(statement: Statement) -> Statement:
    """The same for two statements that say the same, wherever they are and whatever they are called."""
    return replace(statement, source="", sid="")


def as_broad_as(statement: Statement, others: Iterable[Statement]) -> list[Statement]:
    """Those of the others that apply to every principal, and under every condition, that the statement does."""
    return [each for each in others if names_all_of(each, statement) and applies_whenever(each, statement)]


def scopes_of(resource: Resource) -> list[Scope]:
    """The resource, and those of its parts that have ARNs of their own."""
    own = Scope.of(resource.arn)
    if resource.kind == "apigateway":
        return [Scope("execute-api", resource.region, ACCOUNT_ID, f"{resource.config['api_id']}/*")]
    part = {"s3": "/*", "dynamodb": "/stream/*"}.get(resource.kind)
    return [own, own._replace(resource=own.resource + part)] if part else [own]


def prefix_of(resource: Resource) -> str:
    """The service prefix of the actions that its own policy governs."""
    return "sts" if resource.kind == "iam" else scopes_of(resource)[0].service


def reach_on(resource: Resource, statement: Statement, prefix: str = "") -> Iterator[Reach]:
    """All that the statement might cover of one resource."""
    covered, prefix = coverage(statement), prefix or prefix_of(resource)
    for whole in scopes_of(resource) if covered.actions(prefix) else ():
        versions = whole._replace(resource=f"{whole.resource}:*") if resource.kind == "lambda" else whole
        for scope in covered.scopes:
            if scope.overlaps(whole) or scope.overlaps(versions):
                narrower = scope if whole.contains(scope) or versions.contains(scope) else whole
                if (reach := Reach(prefix, covered.actions(prefix), narrower).on(narrower)).actions:
                    yield reach


def let_in_by(statement: Statement, inventory: Inventory) -> Iterator[Grantee]:
    return audience(statement, ACCOUNT_ID, partial(_arn_of, inventory))


def _arn_of(inventory: Inventory, name: str) -> str | None:
    """Takes a bucket's ARN, a network's id, or a user's or role's unique id."""
    if name.startswith(("AROA", "AIDA")):
        holders = holders_in(inventory)
        found = next((each for each in holders if each.config["unique_id"] == name.partition(":")[0]), None)
    else:
        name = name.replace("arn:aws:s3:*:*:", "arn:aws:s3:::")  # as S3's guide writes a source
        found = inventory.at(name) or inventory.get(f"vpc:{name}") or inventory.get(f"vpc-endpoint:{name}")
    return found.arn if found else None


def holder_at(inventory: Inventory, arn: str) -> Resource | None:
    """Takes a user's, a role's or a session's ARN."""
    try:
        return access.holder_of(inventory, Principal.of_arn(arn))
    except PolicyError:
        return None


def statements_naming(inventory: Inventory, holder: Resource) -> Iterator[tuple[Resource, Statement]]:
    """The Allows in resources' own policies that name it."""
    for resource in chain.from_iterable(map(inventory.of_kind, WITH_A_POLICY)):
        for statement in own_statements(resource, "Allow"):
            members = (each.name for each in let_in_by(statement, inventory) if each.kind == "member")
            if any(holder_at(inventory, arn) is holder for arn in members):
                yield resource, statement
