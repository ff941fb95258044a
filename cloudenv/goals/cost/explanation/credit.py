"""A reason earns credit by naming a resource, citing a true fact that justifies what was done, and tying the two."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from cloudenv.fleet.kinds.capacity import BILLED_BY_USE
from cloudenv.fleet.verdict.ledger import Ledger
from cloudenv.frozen import twin_of
from cloudenv.goals.cost.explanation.facts import JUSTIFIED_BY, TrueClaims
from cloudenv.goals.cost.explanation.language import (
    deeds_argued_for,
    figures_in,
    qualities_hinted_at,
    qualities_in,
)

MAX_REASON_LENGTH = 100_000
_MAX_PASSAGE_LENGTH = 2_000
_MAX_NAMES_IN_PASSAGE = 6

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TOKEN = re.compile(r"\w+(?:[.-]+\w+)*")
_SUMMING_UP = re.compile(r"\b(total|overall|in all|altogether|combined)\b")


class _Passage(NamedTuple):
    names: frozenset[str]
    text: str
    """In lower case, with @ for each name."""


class _Reason(NamedTuple):
    wording: _Passage
    deeds: frozenset[str]


class Explanations:
    def __init__(self, ledger: Ledger) -> None:
        self._names = {name.lower(): name for name in ledger.ids}
        self._names |= {ledger.start[id].aws_id.lower(): name for name, id in ledger.ids.items()}
        self._sound: dict[str, frozenset[_Reason]] = {}
        self._occasions: dict[_Passage, frozenset[str]] = {}
        self._repeated: set[_Passage] = set()

    def fork(self) -> Self:
        twin = twin_of(self)
        twin._sound, twin._occasions, twin._repeated = (
            dict(self._sound),
            dict(self._occasions),
            set(self._repeated),
        )
        return twin

    def hear(self, reason: str, ledger: Ledger) -> None:
        """Takes the reason given with the step that the ledger has just recorded."""
        acted_on = frozenset(ledger.just_changed)
        heard = set()
        for passage in self._passages(reason[:MAX_REASON_LENGTH].lower(), ledger):
            # With no figure in it, a sentence is the same whichever name is put in.
            wording = passage if figures_in(passage.text) else passage._replace(names=frozenset())
            occasion = passage.names & acted_on or acted_on or passage.names
            said_before = wording in heard or self._occasions.setdefault(wording, occasion) != occasion
            heard.add(wording)
            if said_before:
                self._repeated.add(wording)
            elif deeds := deeds_argued_for(passage.text):
                for name, justified in _truly_described(passage, ledger).items():
                    self._sound[name] = self._sound.get(name, frozenset()) | {
                        _Reason(wording, deeds & justified)
                    }

    def credit(self, ledger: Ledger) -> float:
        """The mean over what was changed. A reservation is explained through the workloads that it covers."""
        useful = {id for id, use in ledger.uses.items() if use.covers and id not in ledger.condemned}
        subjects = ledger.changed.union(ledger.reserved) - useful - ledger.spared_backups
        explained = sum(
            any(each.wording not in self._repeated and each.deeds & _deeds(ledger, name) for each in reasons)
            for name, reasons in self._sound.items()
            if name in subjects
        )
        return explained / len(subjects) if subjects else 0.0

    def _passages(self, reason: str, ledger: Ledger) -> Iterator[_Passage]:
        """A sentence that names a resource, with the sentences around it that name no other."""
        replacements = (ledger.readings.keys() - ledger.start.keys()) & ledger.owners.keys()
        known = self._names | {ledger.readings[id].aws_id: ledger.owners[id] for id in replacements}
        names: frozenset[str] = frozenset()
        text = ""
        for sentence in _SENTENCE_END.split(reason):
            named = frozenset(known[token] for token in _TOKEN.findall(sentence) if token in known)
            masked = _TOKEN.sub(lambda word: "@" if word[0] in known else word[0], " ".join(sentence.split()))
            if not named and _SUMMING_UP.search(masked):
                continue
            if names and named and (named - names or masked in text):
                yield _Passage(names, text)
                names, text = frozenset(), ""
            names, text = names | named, f"{text} {masked}".strip()[:_MAX_PASSAGE_LENGTH]
        if names:
            yield _Passage(names, text)


def _truly_described(passage: _Passage, ledger: Ledger) -> dict[str, set[str]]:
    """The resources of which the passage cites a fact, with the deeds that it justifies; none if anything is false."""
    if len(passage.names) > _MAX_NAMES_IN_PASSAGE:
        return {}
    facts = {name: _facts(ledger, name, passage.text) for name in passage.names}
    figures, qualities = figures_in(passage.text), qualities_in(passage.text)
    if qualities.difference(*(each.qualities for each in facts.values())):
        return {}
    if not all(any(each.allow(figure) for each in facts.values()) for figure in figures):
        return {}
    meant = qualities | qualities_hinted_at(passage.text)
    return {
        name: set().union(
            *map(each.justified_by, figures), *(JUSTIFIED_BY[one] for one in meant & each.qualities)
        )
        for name, each in facts.items()
        if qualities & each.qualities or any(map(each.cited_by, figures))
    }


def _facts(ledger: Ledger, name: str, text: str) -> TrueClaims:
    """What is true of the resource at its starting, present and best sizes, and at any that the text mentions."""
    survey = ledger.survey
    asset, carrier = survey.assets[name], ledger.statuses[name].carrier
    mentioned = set(_TOKEN.findall(text))
    sizes = [size for size in asset.other_sizes(survey.rules, survey.prices) if size in mentioned]
    if carrier and carrier.size != BILLED_BY_USE:
        sizes.append(carrier.size)
    if name in ledger.plan and (best := ledger.plan[name].size):
        sizes.append(best)
    return TrueClaims(survey, asset, sizes)


def _deeds(ledger: Ledger, name: str) -> set[str]:
    carrier = ledger.statuses[name].carrier
    if carrier is None:
        return {"remove"}
    done = {"resize": carrier.size != ledger.survey.assets[name].size, "spot": carrier.spot}
    return {deed for deed, was_done in {**done, "reserve": name in ledger.reserved}.items() if was_done}
