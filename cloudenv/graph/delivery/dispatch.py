"""Hands each event to whatever its source is wired to."""

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.inventory import Resource
from cloudenv.graph.connection import Connection, Route, scene_of
from cloudenv.graph.delivery.failures import log_failure
from cloudenv.graph.sinks import hand_to
from cloudenv.models import Json


def push(account: Account, source: Resource, event: Json, via: str | None = None) -> None:
    scene = scene_of(account)
    for kind in Connection.kinds.values():
        if kind.source == source.kind and kind.via == via:
            for route in kind.routes(scene, source):
                if kind.obstacle(route, event) is None and outbox.spend():
                    try:
                        kind.deliver(account, route, event)
                    except AwsError as error:
                        log_failure(account, source, route.target, error)
                        if letter := kind.dead_letter(route, event):
                            _set_aside(account, route, *letter, group=event.get("group"))


def _set_aside(account: Account, route: Route, arn: str, message: Json | str, group: str | None) -> None:
    queue = account.inventory.at(arn)
    if queue and queue.kind == "sqs":
        try:
            request = hand_to(queue, message, group=group)
            account.call(*request, region=queue.region, caller=route.caller.as_service)
        except AwsError as error:
            log_failure(account, route.source, queue, error)


outbox.listen(push, "s3", "sns", "events", "firehose")
