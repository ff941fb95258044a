"""What a passage of English claims. Nothing here knows whether a claim is true."""

import re
from typing import NamedTuple

QUALITIES = {
    "idle": r"idle|unused|inactive|dormant|abandoned|waste|zombie",
    "unattached": r"unattached|detached|unassociated|orphan(?:ed)?",
    "oversized": r"over-?\s?provisioned|over-?sized|under-?utili[sz]ed|under-?used|too (?:large|big)",
    "steady": r"steady|stable|predictable",
    "interruptible": r"interruptible|fault-tolerant",
    "stateless": r"stateless",
    "expired": r"expired|past (?:its |the )?retention",
}
# Looser ways to point at a quality. They claim nothing by themselves, so they are never held to be false.
_LOAD = r"cpu|memory|ram|utili[sz]\w+|usage|load|traffic|activity|iops|i/o|throughput|reads|writes|peak\w*"
_HINTS = {
    "idle": rf"{_LOAD}|connections?|requests?|invocations?|wasted?|wasteful|unneeded|obsolete|stale|leftover|forgotten"
    r"|\w*bytes\w*|records|consum\w+|zero|empty|dead"
    r"|(?:nothing|nobody|no one|never|barely|hardly) \w+|(?:not|no longer) (?:being )?(?:need|us|requir)\w+",
    "unattached": r"available|\w*attach\w*|\w*associat\w+|dangling|no (?:instance|owner)"
    r"|belong\w+|its instance|terminated",
    "overpriced": r"cheaper|less|lower|baseline|(?:same|equal|equivalent|better) \w+",
    "oversized": rf"{_LOAD}|headroom|spare|excess\w*|fits?|enough|suffic\w+|(?:needs?|uses) (?:only|just)|sla",
    "steady": r"flat|constant\w*|consistent\w*|steadily|24/7|24x7|always[- ]on|around the clock"
    r"|long[- ](?:running|lived)|baseline|eligible|ratio|mature",
    "interruptible": r"interrupt\w+|tolera\w+|restart\w+|disposable|ephemeral|non-?critical|leaf|nothing depend\w+"
    r"|(?:no|not|without|zero|neither|nor)(?: \w+){0,3} (?:state\w*|volumes?|data|disks?|depend\w+|critical)"
    r"|(?:stateful|critical|dependents)[ =:]+(?:false|no|none|0|\[\])",
    "expired": r"retention|old|older|aged?|stale",
}
DEEDS = {
    "remove": r"delet\w+|terminat\w+|remov\w+|releas\w+|retir\w+|decommission\w*|clean\w*|stop\w*|shut\w*",
    "resize": r"(?:re|down|right-?)siz\w+|shrink\w*|shrunk|downgrad\w+|scal\w+|smaller|reduc\w+|fits?|gp3"
    r"|halv\w+|lower(?:ed|ing)?(?= @)|(?:only|just|to) \d+ shards?"
    r"|(?:db\.|cache\.)?[a-z]\d[a-z-]*\.\w+",
    "spot": r"spot",
    "reserve": r"reserv\w+|commit\w*|ri",
}
_OUTCOME = r"sav(?:e|es|ed|ing|ings)|wast\w+"
_LINK = r"because|since|so|as|therefore|thus|hence|given|due|why|means|makes|justif\w+|which|safe(?:ly)?"
_JARGON = r"costs?|cpu|memory|sla|utili[sz]ation|optimi[sz]\w+|efficien\w+|budget|critical|dependenc\w+|risk"
_UNITS = {
    "percent": r"%|percent\b",
    "dollars": r"(?:usd|dollars)\b",
    "gb": r"gi?b\b",
    "days": r"days?\b",
    "vcpus": r"v?cpus?\b(?<!\scpu)|cores?\b",
    "iops": r"iops\b",
    "mbps": r"mi?b/s|mbps\b",
    "units": r"(?:shards?|[rw]cus?|(?:read |write )?units?)\b",
}
_LONGEST_KEYWORD_RUN = 4

_NUMBER = r"\d{1,9}(?:,\d{3}){0,2}(?:\.\d{1,6})?"
_FIGURE = re.compile(
    rf"(?P<sign>\$ ?)?(?<![\w.])(?P<number>{_NUMBER})(?!\.?\d)"
    rf"(?:[ -]?(?:{'|'.join(f'(?P<{unit}>{words})' for unit, words in _UNITS.items())}))?"
)
_AT_MOST = re.compile(
    r"(under|below|less than|at most|within|(never|not) (above|exceed\w*)|<=?|≤) (the )?$|<=?$"
)
_AT_LEAST = re.compile(r"(over|above|more than|older than|at least|>=?|≥) (the )?$|>=?$")
_PERCENT_BY_NAME = re.compile(r"(cpu|memory)[a-z_]*( (avg|average|averages|peak|peaks|of|is|at)){0,3}[ =:]+$")
_A_RATE = re.compile(r" ?(/|per |an? )(gi?b|iops|mi?b|shard|[rw]cu)")
_UNCHECKABLE = re.compile(r"\bp\d\d\b|percentile|median|minimum")
# A quality is claimed only where the grammar says it of something: "is idle", "idle volume", "web: idle".
_SAID_OF = re.compile(
    r"(\b(is|are|was|were|been|being|sits?|sat|sitting|remains?|stays?|runs?|and|an?|the|this)|'s|[:(—-])"
    r" ?(\w+ly |still |also |pure |very )?$"
)
_BEFORE_NOUN = re.compile(
    r" (@|ebs|ec2|volume|instance|database|cache|address|snapshot|table|load|for|since)"
)
_DENIED = re.compile(
    r"(\bnot|\bno|\bnever|n't|\bnon-?|\bmostly|\blargely|\bnearly|\balmost) ?(an? |\w+ly )?$"
)
_NOT_ATTACHED = re.compile(r"(not|n't|never) (attached|associated)|attached to nothing|no attachments?")
_NOT_USED = re.compile(r"(not|n't|no longer) (in use|used)|(no|zero) (traffic|activity|reads or writes)")
_NO_STATE = re.compile(r"(no|without) (attached )?data (volumes?|disks?)|only (a|its) root (volume|disk)")


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_QUALITY_WORDS = {quality: _words(words) for quality, words in QUALITIES.items()}
_DEED_WORDS = {deed: _words(words) for deed, words in DEEDS.items()}
_HINT_WORDS = {quality: re.compile(rf"(?<!\w)(?:{words})(?!\w)") for quality, words in _HINTS.items()}
_CONCLUSION = re.compile(r"\b(so|therefore|thus|hence)\b.*?(?=[.;:] |\b(because|since|as|given)\b|$)")
_GAIN = re.compile(r"\bsav\w+.{0,40}(\$|\d|money|cost|spend|bill|month)|\$.{0,40}\bsav|\bsavings?\b|\bwast")
_LINKS = re.compile(rf"\b(?:{_LINK}|saves|to save|saving|can be|should be)\b|[;:—→]|->| - |\. | \(")
_LINK_WORDS = _words(_LINK)
_KEYWORDS = _words(*QUALITIES.values(), *DEEDS.values(), _OUTCOME, _JARGON)


class Figure(NamedTuple):
    unit: str
    value: float
    precision: float
    bound: int
    """-1 for "under", 1 for "over", 0 for the figure itself."""


def figures_in(text: str) -> list[Figure]:
    found = []
    for figure in _FIGURE.finditer(text):
        before = text[max(0, figure.start() - 40) : figure.start()]
        unit = "dollars" if figure["sign"] else next((unit for unit in _UNITS if figure[unit]), None)
        unit = unit or ("percent" if _PERCENT_BY_NAME.search(before) else None)
        if unit and not (_UNCHECKABLE.search(before[-24:]) or _A_RATE.match(text, figure.end())):
            decimals = len(figure["number"].partition(".")[2])
            bound = -1 if _AT_MOST.search(before) else 1 if _AT_LEAST.search(before) else 0
            found.append(Figure(unit, float(figure["number"].replace(",", "")), 10.0**-decimals, bound))
    return found


def qualities_in(text: str) -> set[str]:
    text = _NOT_USED.sub("is idle", _NOT_ATTACHED.sub("is unattached", text))
    text = _NO_STATE.sub("is stateless", text)
    return {
        quality
        for quality, words in _QUALITY_WORDS.items()
        for word in words.finditer(text)
        if not _DENIED.search(before := text[max(0, word.start() - 30) : word.start()])
        and (_SAID_OF.search(before) or _BEFORE_NOUN.match(text, word.end()))
    }


def qualities_hinted_at(text: str) -> set[str]:
    """Only the premises are read, since what follows "so" cannot justify itself."""
    text = _CONCLUSION.sub("", text.replace("n't", " not"))
    mentioned = {
        quality
        for quality, words in _QUALITY_WORDS.items()
        for word in words.finditer(text)
        if not _DENIED.search(text[max(0, word.start() - 30) : word.start()])
    }
    return mentioned | {quality for quality, words in _HINT_WORDS.items() if words.search(text)}


def deeds_argued_for(text: str) -> frozenset[str]:
    """The actions that the passage gives a reason for. One that names only the gain argues for any."""
    if not _LINKS.search(text) or _is_keyword_list(text):
        return frozenset()
    named = frozenset(deed for deed, words in _DEED_WORDS.items() if words.search(text))
    return named or frozenset(DEEDS if _GAIN.search(text) else ())


def _is_keyword_list(text: str) -> bool:
    run = 0
    for word in re.findall(r"[\w@-]+(?:\.\w+)*|[;:.]", text):
        if not _LINK_WORDS.fullmatch(word) and word != "@":
            run = run + 1 if _KEYWORDS.fullmatch(word) else 0
            if run > _LONGEST_KEYWORD_RUN:
                return True
    return False
