"""When a poller runs: as its source gets data, when a delay or a back-off ends, and when a change lets it."""

from collections.abc import Iterable, Iterator

from cloudenv.aws import access, outbox
from cloudenv.aws.account import Account, Call
from cloudenv.aws.clock import Trail
from cloudenv.aws.errors import AwsError
from cloudenv.aws.hooks import Hooks
from cloudenv.graph.connections import KINDS
from cloudenv.graph.connections.mapping import EventSourceMapping
from cloudenv.graph.context import context_of
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.memo import Watched
from cloudenv.resources.resource import Resource
from cloudenv.simulation.backoff import Backoff
from cloudenv.simulation.failures import log_failure
from cloudenv.simulation.polling.feed import Feed, LastResults
from cloudenv.simulation.polling.queues import QueueFeed
from cloudenv.simulation.polling.streams import StreamFeed

hooks = Hooks()

_REFUSED_FOR_NOW = Backoff(60, rate=1)


class _NextPolls:
    """When each source is next polled, so that it has one event waiting and not one for each message."""

    def __init__(self, region: str, account_id: str) -> None:
        self.by_arn: dict[str, float] = {}


@hooks.handles(outbox.POLL)
def _poll(account: Account, arn: str, quietly: bool = False) -> None:
    """A refusal is logged for data that is new, and not each time that the poller looks again."""
    source = account.inventory.at(arn)
    for feed in _feeds(account, [source] if source else []):
        due = feed.next_due() if feed.route.config["enabled"] else None
        if due is not None and due <= account.now:
            watched = Watched(account.inventory)  # only a refusal needs watching, which is slower
            if error := _refusal(feed, account.inventory) and _refusal(feed, watched):
                feed.note(f"PROBLEM: {error.message}")
                if not quietly:
                    log_failure(account, feed.route.source, feed.route.target, error)
                if watched.saw_the_clock:  # otherwise only a change can lift it
                    _poll_after(
                        account, arn, _REFUSED_FOR_NOW.after_failure(account.clock, 1)[0], quietly=True
                    )
                continue
            feed.run()
            due = feed.next_due()
        if due is not None:
            _poll_after(account, arn, max(1, max(due, feed.free_at()) - account.now))


def _refusal(feed: Feed, inventory: Inventory) -> AwsError | None:
    return feed.kind.refusal(context_of(feed.account)._replace(inventory=inventory), feed.route, {})


def _poll_after(account: Account, arn: str, delay: float, quietly: bool = False) -> None:
    polls = account.backend(_NextPolls).by_arn
    if not account.now < polls.get(arn, 0) <= account.now + delay:
        polls[arn] = account.now + delay
        account.clock.schedule(outbox.POLL, {"arn": arn, "quietly": quietly}, delay, Trail())


@hooks.on_change
def _look_again(account: Account, before: Inventory) -> None:
    """What has failed is not due until its back-off ends, so this runs only what a change has unblocked."""
    for source in _mapped_sources(account.inventory):
        if before.get(source.id) is None:
            for feed in _feeds(account, [source]):
                feed.forget()
        _poll(account, source.arn, quietly=True)


def start_on_backlog(account: Account, sources: Iterable[Resource]) -> None:
    """Has the pollers of these sources start on what a task was built with."""
    for feed in _feeds(account, sources):
        if feed.next_due() is not None:
            _poll_after(account, feed.route.source.arn, 1)


def _cannot_read(source: Resource, arn: str) -> str:
    """In AWS's words, by which clients know to try again while a new policy takes hold."""
    if source.kind == "sqs":
        return "The function execution role does not have permissions to call ReceiveMessage on SQS."
    actions = "GetRecords, GetShardIterator, DescribeStream, and ListStreams Actions"
    return (
        f"Cannot access stream {arn}. Please ensure the role can perform the {actions} on your stream in IAM."
    )


@hooks.after("lambda", "CreateEventSourceMapping", "UpdateEventSourceMapping")
def _start(call: Call, result: Json) -> None:
    if "FunctionName" not in call.params and not call.params.get("Enabled"):
        return  # an update that starts no new reading
    feeds = list(_feeds(call.account, _mapped_sources(call.account.inventory)))
    for feed in (each for each in feeds if each.route.config["uuid"] == result["UUID"]):
        if sum(other.route[:2] == feed.route[:2] for other in feeds) > 1:
            message = "The function already has a mapping from this source."
            raise AwsError("ResourceConflictException", message, 409)
        if error := feed.kind.refusal(context_of(call.account), feed.route, {}):
            message = f"{_cannot_read(feed.route.source, result['EventSourceArn'])} {error.message}"
            raise AwsError("InvalidParameterValueException", message)
        if problem := feed.kind.repeats(feed.route):
            raise AwsError("InvalidParameterValueException", problem.partition(",")[0])
        since = call.params.get("StartingPosition") == "AT_TIMESTAMP" and call.params.get(
            "StartingPositionTimestamp"
        )
        feed.start(since.timestamp() if since else None)


@hooks.after(
    "lambda",
    "ListEventSourceMappings",
    *(f"{verb}EventSourceMapping" for verb in ("Create", "Get", "Update", "Delete")),
)
def _show_last_result(call: Call, result: Json) -> None:
    """As on AWS, a queue's mapping has none to begin with."""
    results = call.account.backend(LastResults).by_mapping
    for mapping in result.get("EventSourceMappings", [result]):
        if mapping["UUID"] in results or ":sqs:" not in mapping["EventSourceArn"]:
            mapping["LastProcessingResult"] = results.get(mapping["UUID"], "No records processed")


def _feeds(account: Account, sources: Iterable[Resource]) -> Iterator[Feed]:
    context = context_of(account)
    for source in sources:
        if isinstance(kind := KINDS.get((source.kind, "lambda", None)), EventSourceMapping):
            for route in kind.routes(context, source):
                yield (QueueFeed if source.kind == "sqs" else StreamFeed)(account, kind, route)


def _mapped_sources(inventory: Inventory) -> list[Resource]:
    arns = (mapping["source"] for each in inventory.of_kind("lambda") for mapping in each.config["mappings"])
    return list(dict.fromkeys(filter(None, (access.owner_of(inventory, arn) for arn in arns))))
