"""Hands each event to whatever its source is wired to."""

from itertools import islice

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.graph.connections import ALL_KINDS
from cloudenv.graph.context import context_of
from cloudenv.graph.route import Route
from cloudenv.graph.sinks import hand_to
from cloudenv.models import Json
from cloudenv.resources.serverless import as_invoked, qualifier_in
from cloudenv.simulation import undelivered
from cloudenv.simulation.delivery_metrics import count_arrival, count_outcome
from cloudenv.simulation.failures import log_failure
from cloudenv.simulation.rule_records import record

hooks = Hooks()


@hooks.handles(outbox.PUSH)
def push(account: Account, arn: str, event: Json, via: str | None = None, done: int | None = None) -> None:
    """A refusal is final, as on AWS. `done` routes have had the event in an earlier transaction."""
    if (source := account.inventory.at(arn)) is None:
        return
    if done is None:
        count_arrival(account, source, event)
        if source.kind == "events":
            record(account, source, event)
        undelivered.keep_for_lost_subscribers(account, source, event)
    context = context_of(account)
    source = as_invoked(source, qualifier_in(arn)) if source.kind == "lambda" else source
    kinds = (kind for kind in ALL_KINDS.values() if kind.source == source.kind and kind.via == via)
    routes = ((kind, route) for kind in kinds for route in kind.routes(context, source))
    for number, (kind, route) in islice(enumerate(routes), done, None):
        if kind.obstacle(route, event):
            count_outcome(account, route, "filtered")
            continue
        if account.clock.is_busy:
            account.clock.schedule(outbox.PUSH, {"arn": arn, "event": event, "via": via, "done": number}, 1)
            return
        account.clock.deliveries += 1
        try:
            kind.deliver(account, route, event)
            count_outcome(account, route, "delivered")
        except AwsError as error:
            count_outcome(account, route, "failed")
            log_failure(account, source, route.target, error)
            if source.kind == "sns":
                undelivered.keep(account, route.source, route.config, event)
            if letter := kind.dead_letter(route, event):
                _set_aside(account, route, *letter, group=event.get("group"))


def _set_aside(account: Account, route: Route, arn: str, message: Json | str, group: str | None) -> None:
    queue = account.inventory.at(arn)
    if queue and queue.kind == "sqs":
        try:
            request = hand_to(queue, message, group=group)
            account.call(*request, region=queue.region, caller=route.caller.as_service)
            count_outcome(account, route, "set aside")
            return
        except AwsError as error:
            log_failure(account, route.source, queue, error)
    count_outcome(account, route, "not set aside")
