"""The hidden events that a required connection must let through or keep out, and who sends events in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cloudenv.aws import access
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID, role_arn
from cloudenv.graph.context import CheckContext
from cloudenv.graph.entries import entering
from cloudenv.graph.kind import RequiredEdge
from cloudenv.graph.route import Route
from cloudenv.graph.sample import Sample, hidden_like
from cloudenv.iam import Principal, requirements
from cloudenv.resources.resource import Resource

MONTH = 30 * 86_400  # how far ahead a connection must work, and data must last
# Stands for whichever of the account's applications sends events in, and is allowed to by its own policy.
APPLICATION = Principal.of_arn(role_arn("the-producer"))
# The entry points that have a policy or a key with which to refuse an event.
_TAKE_EVENTS = ("s3", "sqs", "sns", "events", "kinesis", "dynamodb")


class Trial(NamedTuple):
    link: RequiredEdge  # with the hidden event for its sample
    name: str
    must_pass: bool


class Trials(NamedTuple):
    """A fact of the account."""

    of: Mapping[RequiredEdge, Sequence[Trial]] = {}
    producers: Mapping[RequiredEdge, Sequence[Principal]] = {}  # for those that leave an entry point


def trials_for(links: Sequence[RequiredEdge], healthy: CheckContext, start: CheckContext) -> Trials:
    """The events that the pipeline is for must pass. Any other is tried only if the healthy account and the
    starting one treat it alike, and must then be treated that way.

    Nothing is asked that a fault has hidden: a filter that was deleted with its route cannot be guessed.
    """
    producers = {
        link: [
            access.ROOT,
            *[APPLICATION] * (not any(_keeps_out_applications(link, each) for each in (healthy, start))),
        ]
        for link in entry_links(links)
        if link.kind.source in _TAKE_EVENTS
    }
    return Trials({link: list(_trials(link, links, healthy, start)) for link in links}, producers)


def entry_links(links: Sequence[RequiredEdge]) -> list[RequiredEdge]:
    """Those whose source gets its events from outside the pipeline."""
    links = [link for link in links if not link.unprompted]
    fed = {link.target for link in links if link.kind.carries_events and link.object is None}
    return [link for link in links if link.source not in fed and link.kind.via != "dead-letter"]


def _trials(
    link: RequiredEdge, links: Sequence[RequiredEdge], healthy: CheckContext, start: CheckContext
) -> Iterator[Trial]:
    if not link.kind.carries_events or link.object or link.unprompted or link.kind.source == "ec2":
        return
    hidden = hidden_like(link.sample)
    feeders = {each.kind.source for each in links if each.target == link.source and each.kind.carries_events}
    is_wrapped = bool(feeders - {"lambda"}) and not link.origin
    routes = [(context, routes_of(context, link)) for context in (healthy, start)]
    for name, sample in hidden._asdict().items():
        if sample.wrapped and not is_wrapped:
            continue
        varied = replace(link, sample=sample)
        if link.origin and sample is hidden.from_another_source:  # all buckets' events are from aws.s3
            varied = replace(varied, origin=sample.source)
        when_healthy, at_start = (_passes(context, varied, each) for context, each in routes)
        if link.built and when_healthy is None:
            continue  # the stack's own grant is too narrow for it
        if (
            link.built
            and when_healthy
            and link.kind.garbles(link.built, link.kind.sample(varied), sample.mark)
        ):
            continue  # the stack itself hands on only a part of it
        if when_healthy == at_start or (when_healthy and sample in hidden[:4]):
            yield Trial(varied, name, bool(when_healthy))


def _passes(context: CheckContext, link: RequiredEdge, routes: Sequence[Route]) -> bool | None:
    """None where that cannot be told, with no route or no permission."""
    kind = link.kind
    if not (routes and (kind.permission_varies or any(map(kind.is_filtered, routes)))):
        return True if routes else None
    event = kind.sample(link)
    taken = [route for route in routes if not kind.filters_out(route, event)]
    if taken and kind.permission_varies and all(kind.refusal(context, route, event) for route in taken):
        return None
    return bool(taken)


def routes_of(context: CheckContext, link: RequiredEdge) -> list[Route]:
    source = context.source(link.source)
    return (
        [each for each in link.kind.routes(context, source) if each.target.id == link.target]
        if source
        else []
    )


def _keeps_out_applications(link: RequiredEdge, context: CheckContext) -> bool:
    source = context.inventory.get(link.source)
    return source is None or bool(refused_entry(context, source, link.sample, APPLICATION))


def refused_entry(
    context: CheckContext, entry: Resource, sample: Sample, producer: Principal
) -> AwsError | None:
    if not entry.is_guarded:
        return None
    call = entering(entry, sample, {}, "id")
    keys = {
        **access.ordinary_context(entry.region, context.now),
        **access.call_context(context.inventory, *call, entry.region),
        **(access.ELSEWHERE if producer == APPLICATION else {}),
    }
    for action, arn in requirements(*call, entry.region, ACCOUNT_ID):
        if producer != APPLICATION:
            if error := access.refuse(context.inventory, producer, action, arn, keys):
                return error
        elif (
            decision := access.decide(context.inventory, producer, action, arn, keys)
        ).verdict == "explicitDeny":
            return access.Denied("AccessDenied", f"An application is denied {action}", decision.statements)
    return None
