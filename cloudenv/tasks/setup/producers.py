"""Gives a task's producers their roles, and the account its traffic."""

from collections.abc import Sequence
from math import inf

from cloudenv.aws import encryption
from cloudenv.aws.account import Account
from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.errors import TaskError, suggestion
from cloudenv.graph.kind import Arrivals, RequiredEdge
from cloudenv.graph.sample import Sample
from cloudenv.graph.trials import entry_links
from cloudenv.iam.operations import requirements
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.simulation.traffic.events import BusinessEvent, BusinessTraffic, Producer
from cloudenv.simulation.traffic.ledger import note_delivery
from cloudenv.simulation.traffic.sending import request_for
from cloudenv.simulation.web.clients import WEB_ENTRIES
from cloudenv.tasks.schema import ResourceSpec, Task
from cloudenv.tasks.setup import resources
from cloudenv.tasks.setup.calls import blaming, perform
from cloudenv.tasks.setup.policies import policy_text

_ENTRIES = (
    "apigateway", "dynamodb", "events", "firehose", "kinesis", "lambda", "s3", "sns", "sqs", "stepfunctions",
    *WEB_ENTRIES,
)  # fmt: skip


def add_producers(account: Account, task: Task, links: Sequence[RequiredEdge]) -> None:
    producers, sample = list[Producer](), Sample(**task.event.model_dump())
    for place, spec in enumerate(task.traffic):
        with blaming(f"traffic[{place}]"):
            target = _entry(account, task, spec.to)
            start = account.now + task.past  # of the episode
            began = account.now if spec.starts_ago is None else max(account.now, start - spec.starts_ago)
            ends = inf if spec.stops_ago is None else start - spec.stops_ago
            own = events_entering(links).get(target.id, [sample])
            turn = sum(each.target == target.id for each in producers) % len(own)
            producers.append(Producer(spec, place, target.id, own[turn], began, task.digest, ends))
            if target.kind not in ("apigateway", *WEB_ENTRIES):  # whose clients need no role
                _give_a_role(account, producers[-1], target)
    passing_on = frozenset(each.source for each in links if each.kind.carries_events and each.object is None)
    account.facts = account.facts.plus(BusinessTraffic(tuple(producers), passing_on), Arrivals(note_delivery))


def events_entering(links: Sequence[RequiredEdge]) -> dict[str, list[Sample]]:
    """The different events that each entry point of a stack takes. Its producers send one each, in turn."""
    events: dict[str, dict[Sample, None]] = {}
    for link in (each for each in entry_links(links) if each.built):
        own = events.setdefault(link.source, {})
        if not (own and link.kind.source == "lambda"):  # whose calls all follow from one event
            own[link.sample] = None
    return {id: list(each) for id, each in events.items()}


def _entry(account: Account, task: Task, given: str) -> Resource:
    kind, _, name = given.partition(":")
    id = f"{kind.strip().lower()}:{name.strip()}"
    if (found := account.inventory.get(id)) is None or found.kind not in _ENTRIES:
        known = [each.id for each in account.inventory if each.kind in _ENTRIES]
        hint = suggestion(id, known) or f" Events can go in at {', '.join(_ENTRIES)}."
        raise TaskError(f"to: the account has no {given[:100]!r} that takes events.{hint}")
    if id in task.nodes and task.nodes[id].bystander:
        raise TaskError(f"to: {id} is a bystander")
    return found


def _give_a_role(account: Account, producer: Producer, target: Resource) -> None:
    role = producer.spec.role
    if account.inventory.get(f"iam:{role}") is None:
        perform(account, resources.create_role(ResourceSpec(id=f"iam:{role}")))
    [(action, _), *_] = requirements(
        *request_for(BusinessEvent(producer, 0), target), target.region, ACCOUNT_ID
    )
    statements: list[Json] = [
        {"Effect": "Allow", "Action": action, "Resource": target.arn + "/*" * (target.kind == "s3")}
    ]
    key = target.config.get("key") and encryption.key_of(account.inventory, target)
    if key and (uses := encryption.KEY_ACTIONS.get(action)):
        statements.append({"Effect": "Allow", "Action": list(uses), "Resource": key.arn})
    grant = {"RoleName": role, "PolicyName": producer.spec.name, "PolicyDocument": policy_text(statements)}
    account.call("iam", "PutRolePolicy", grant)
