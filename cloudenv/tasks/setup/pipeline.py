"""Builds a task's pipeline in working order, through the same calls that an agent has."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from cloudenv.aws.account import Account
from cloudenv.aws.names import START_TIME, arn, role_arn
from cloudenv.errors import TaskError
from cloudenv.graph.application import Application, Program
from cloudenv.graph.checks import check
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.context import context_of
from cloudenv.graph.kind import RequiredEdge
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import POOL_KINDS
from cloudenv.simulation.traffic.history import EARLIER
from cloudenv.simulation.web import controllers
from cloudenv.tasks.schema import Task
from cloudenv.tasks.setup import grants, hosts, resources
from cloudenv.tasks.setup.calls import blaming, perform
from cloudenv.tasks.setup.guardrails import NO_IAM, guardrail
from cloudenv.tasks.setup.links import links_of, role_of
from cloudenv.tasks.setup.policies import Place, policy_text
from cloudenv.tasks.setup.web import WebStack

_MADE_LAST = ("firehose", "stepfunctions")  # since the call that creates one names its target
_LOGGING: Json = {"Effect": "Allow", "Action": "logs:*", "Resource": "*"}


def _programs(task: Task, links: Sequence[RequiredEdge], images: Mapping[str, str]) -> dict[str, Program]:
    return {
        images.get(id) or resources.hash_of(resources.code_of(spec.name)): Program(
            spec.seconds,
            tuple(link for link in links if link.source == id and isinstance(link.kind, FunctionCall)),
            spec.seconds_per_event,
            spec.megabytes_per_event,
            spec.port,
            spec.health_path,
            spec.megabytes,
        )
        for id, spec in task.nodes.items()
        if spec.kind == "lambda" or id in images
    }


def build_pipeline(account: Account, task: Task) -> list[RequiredEdge]:
    """Creates the resources, then their policies, then the wiring. Returns the links that must work."""
    links = links_of(task)
    web = WebStack(account, task, links)
    real_ids, made = {}, account.now - EARLIER * bool(task.past)
    timeouts = {id: spec.timeout for id, spec in task.nodes.items() if spec.kind == "lambda"}
    for spec in sorted(task.nodes.values(), key=lambda spec: spec.kind in _MADE_LAST):
        with blaming(f"resources: {spec.id}"):
            if spec.kind in hosts.KINDS:
                real_ids[spec.id] = hosts.create(account, spec)
            key = resources.create_key(account, spec) if spec.encrypted else None
            outgoing = [link for link in links if link.source == spec.id]
            with account.clock.set_to(made):
                perform(account, resources.create_role(spec))
            # A stream's ARN has its creation time in it, and no id may depend on when the episode starts.
            with account.clock.set_to(START_TIME if spec.kind == "dynamodb" and outgoing else made):
                perform(account, resources.create(spec, key, outgoing, timeouts))
            resources.fill(account, spec)
            web.create(spec)
    links = [replace(link, source=real_ids.get(link.source, link.source)) for link in links]
    account.facts = account.facts.plus(Application(_programs(task, links, web.images), tuple(links)))
    for place, statements in _statements(task, links, account.inventory).items():
        with blaming(f"resources: {place.resource}"):
            _write(account, place, statements)
    for number, link in enumerate(links):
        with blaming(f"connections[{number}]"):
            for setting in link.settings:
                perform(account, resources.apply_setting(setting, account.inventory))
            perform(account, link.kind.wire(link, account.inventory))
    if task.has_a_web_stack:
        start_pools(account)
    return links


def start_pools(account: Account) -> None:
    """Gives the controllers time to start each service's tasks and each group's instances."""
    account.delivers = True
    account.transact(partial(controllers.wake, account))
    account.advance(controllers.TO_CONVERGE)
    account.delivers = False


def _statements(task: Task, links: Sequence[RequiredEdge], inventory: Inventory) -> dict[Place, list[Json]]:
    """What each policy needs: the links' grants, and then the guardrails and statements that the task lists."""
    statements: dict[Place, list[Json]] = defaultdict(list)
    for number, link in enumerate(links):
        if link.kind.acts_as is None:
            continue
        if link.granted_by == "resource" and not link.accessed.startswith(("s3:", "sqs:", "sns:", "lambda:")):
            raise TaskError(
                f"connections[{number}]: granted_by: {link.accessed} cannot be given a policy here"
            )
        for grant in filter(None, (grants.main_grant(link, inventory), grants.key_grant(link, inventory))):
            statements[grant.place].append(grant.statement)
        if (
            link.kind.acts_as != "service"
            and "boundary" in task.nodes[link.actor].guardrails
            and link.role == role_of(link.actor)
        ):
            needs = filter(None, (grants.need_of(link, inventory), grants.key_need(link, inventory)))
            statements[Place(role_of(link.actor), "boundary")] += [need.statement("Allow") for need in needs]
    for id, spec in task.nodes.items():
        has_role = spec.kind in ("lambda", "iam", *POOL_KINDS)
        place = Place(role_of(id), "inline") if has_role else Place(id, "own")
        senders = [role_arn(each.role) for each in task.traffic if each.to == id]
        for name in (each for each in spec.guardrails if each != "waf"):
            if has_role and name == "boundary":
                statements[Place(role_of(id), "boundary")] += [_LOGGING, NO_IAM]
            elif resource := inventory.get(place.resource):
                with blaming(f"resources: {id}"):
                    statements[place].append(guardrail(name, resource, [*roles_using(id, links), *senders]))
        if spec.statements:
            statements[place] += spec.statements
    return statements


def roles_using(id: str, links: Sequence[RequiredEdge]) -> list[str]:
    users = (link.role for link in links if link.accessed == id and link.kind.acts_as in ("source", "target"))
    return [role_arn(user.removeprefix("iam:")) for user in dict.fromkeys(users)]


def _write(account: Account, place: Place, statements: list[Json]) -> None:
    if place.policy != "boundary":
        perform(account, place.edit(account.inventory, lambda existing: existing + statements))
        return
    role = place.resource.removeprefix("iam:")
    policy = account.call(
        "iam", "CreatePolicy", {"PolicyName": f"{role}-boundary", "PolicyDocument": policy_text(statements)}
    )
    account.call(
        "iam",
        "PutRolePermissionsBoundary",
        {"RoleName": role, "PermissionsBoundary": policy["Policy"]["Arn"]},
    )


def bystanders_of(task: Task, inventory: Inventory) -> dict[str, list[str]]:
    """A bystander's role and key are bystanders too."""
    ids = {}
    for id, spec in task.nodes.items():
        if spec.bystander:
            key = inventory.at(arn("kms", resources.key_alias(id)))
            ids[id] = [
                id,
                *[role_of(id)] * (spec.kind in resources.ROLE_SERVICES),
                *([key.id] if key else []),
            ]
    return ids


def require_healthy(account: Account, links: Sequence[RequiredEdge]) -> None:
    for number, link in enumerate(links):
        if reason := check(context_of(account), link).edge.reason:
            raise TaskError(f"connections[{number}]: it does not work even without the faults: {reason}")
