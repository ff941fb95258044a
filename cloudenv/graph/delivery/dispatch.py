"""Hands each event to whatever its source is wired to."""

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.inventory import Resource
from cloudenv.graph.connection import Connection, scene_of
from cloudenv.graph.delivery.failures import log_failure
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


outbox.listen(push, "s3", "sns", "events", "firehose")
