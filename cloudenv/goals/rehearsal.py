"""Sends hidden events through a copy of the account, now and a month on, to confirm what the graph says."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from cloudenv.aws import outbox
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.graph.application import Application
from cloudenv.graph.kind import Crossing, RequiredEdge, Witness
from cloudenv.graph.sample import Sample, hidden_like
from cloudenv.graph.trials import MONTH, Trial, Trials, entry_links
from cloudenv.simulation.producers import send_in
from cloudenv.simulation.traffic.events import BusinessTraffic
from cloudenv.simulation.traffic.tally import TO_SETTLE
from cloudenv.simulation.web.controllers import TO_CONVERGE, has_controllers


class Round(NamedTuple):
    """`event` names a hidden event. Without one, each function that has a dead-letter queue is made to fail."""

    event: str | None
    is_later: bool = False


# These are sent only to see that they are kept out.
# The hidden events that a producer cannot make in one call are left to the graph.
_ONLY_KEPT_OUT = (
    "unrelated",
    "of_another_type",
    "from_another_source",
    "in_another_folder",
    "with_another_suffix",
)
_ROUNDS = (Round("large"), *map(Round, _ONLY_KEPT_OUT), Round(None), Round("usual", True), Round(None, True))
Mishap = tuple[Round, RequiredEdge, str]


class Rehearsal:
    """Built once for a task, and shared by its episodes."""

    def __init__(self, healthy: Callable[[], Account]) -> None:
        self._healthy = healthy
        self._mishaps_when_healthy: set[tuple[Round, str, str, str]] | None = None

    def refuting(self, account: Account, links: Collection[RequiredEdge]) -> dict[RequiredEdge, str]:
        """The links that treat some event differently than they do in the healthy account, each with how."""
        mishaps = list(_mishaps(account, links))
        if mishaps and self._mishaps_when_healthy is None:  # seldom needed, so not worked out beforehand
            healthy = self._healthy()
            healthy.facts = account.facts
            self._mishaps_when_healthy = set(
                map(_named, _mishaps(healthy, healthy.facts[Application].required))
            )
        own = (each for each in reversed(mishaps) if _named(each) not in (self._mishaps_when_healthy or ()))
        return {link: f"{'30 days on, ' * round.is_later}{what}" for round, link, what in own}


def _named(mishap: Mishap) -> tuple[Round, str, str, str]:
    round, link, what = mishap
    return round, f"{link.source} {link.kind.key}", link.target, what


def _mishaps(original: Account, links: Collection[RequiredEdge]) -> Iterator[Mishap]:
    application, trials = original.facts[Application], original.facts[Trials].of
    if not (links := [each for each in links if each.kind.source != "ec2" and not each.unprompted]):
        return
    account, crossings = original.fork(), list[Crossing]()
    if has_controllers(account.inventory):
        account.advance(TO_CONVERGE, every_retry=False)
    # A redrive ends first, or each of its messages would be passed on as a round's event.
    if any(each.kind == outbox.MOVE for each in account.clock.events):
        account.advance(TO_SETTLE, every_retry=False)
    for round in _ROUNDS:
        sample = getattr(hidden_like(application.required[0].sample), round.event or "usual")
        expected = {
            link: must for link in links if (must := _must_pass(link, round, trials.get(link))) is not None
        }
        if not expected:
            continue
        starts = _starts(round, expected, application.required)
        if round.is_later and account.now < original.now + MONTH:
            account.advance(original.now + MONTH - account.now, every_retry=False)
        account.facts = original.facts.plus(
            _carrying(round, sample, application), Witness(crossings), BusinessTraffic()
        )
        crossings.clear()
        refused = {link.source for link in starts if not _enters(account, _with(round, sample, link))}
        account.advance(TO_SETTLE, every_retry=False)
        reached = {link.source for link in starts} - refused
        reached |= {route.target.id for kind, route, _, _ in crossings if kind.carries_events}
        for link, must_pass in expected.items():
            own = [
                each
                for each in crossings
                if each.kind == link.kind
                and (each.route.source.id, each.route.target.id) == (link.source, link.target)
            ]
            if not must_pass:
                if any(sample.mark in str(each.event) for each in own):
                    yield round, link, "an event that should be kept out was let through"
            elif link.source in refused:
                yield round, link, f"an event could not enter at {link.source}"
            elif link.source in reached and (what := _went_wrong(link, own, sample.mark)):
                yield round, link, what


def _went_wrong(link: RequiredEdge, crossings: Sequence[Crossing], mark: str) -> str | None:
    if not crossings:
        return "an event did not get through"
    # By route, since a poller that tries again for a function which failed has delivered nothing twice.
    ways = {(id(each.event), str(each.route.config)) for each in crossings}
    if link.kind.fans_out and len({event for event, _ in ways}) < len(ways):
        return "an event was delivered more than once"
    is_garbled = all(mark in str(each.event) and mark not in str(each.handed_on) for each in crossings)
    carries_content = link.kind.carries_events and link.object is None
    return "an event arrived without its content" if carries_content and is_garbled else None


def _must_pass(link: RequiredEdge, round: Round, trials: Sequence[Trial] | None) -> bool | None:
    """None if the round says nothing of the link."""
    if round.event is None or link.kind.via == "dead-letter":
        return (round.event, link.kind.via, link.kind.source) == (None, "dead-letter", "lambda") or None
    sendable = (each for each in trials or () if each.link.origin == link.origin)  # not another bucket's
    must_pass = next((each.must_pass for each in sendable if each.name == round.event), None)
    if round.event in _ONLY_KEPT_OUT:
        return False if must_pass is False else None
    return must_pass if trials else True  # a read has no trials, and any event sets it off


def _starts(
    round: Round, expected: Collection[RequiredEdge], links: Sequence[RequiredEdge]
) -> list[RequiredEdge]:
    """An event that must arrive goes in at the entry points, and any other just before the link that it tests."""
    if round.event is None or round.event in _ONLY_KEPT_OUT:
        from_buckets = {each.source_name: each for each in links if each.kind.source == "s3"}
        starts = [from_buckets.get(each.origin or "", each) for each in expected]
    else:
        starts = [each for each in entry_links(links) if each.kind.source != "ec2"]
    return list({(each.source, each.object): each for each in starts}.values())


def _with(round: Round, sample: Sample, link: RequiredEdge) -> RequiredEdge:
    """The link with the round's event. In a captured stack each link keeps its own, with the round's mark."""
    if link.built:
        own = getattr(hidden_like(link.sample), round.event or "usual")
        sample = own._replace(mark=sample.mark, key=own.key.replace(own.mark, sample.mark))
    return replace(link, sample=sample)


def _carrying(round: Round, sample: Sample, application: Application) -> Application:
    """The same functions, which pass on this event in place of the objective's."""
    programs = {
        code: program._replace(links=tuple(_with(round, sample, link) for link in program.links))
        for code, program in application.programs.items()
    }
    return application._replace(programs=programs)


def _enters(account: Account, link: RequiredEdge) -> bool:
    with suppress(AwsError):
        send_in(account, link)
        return True
    return False
