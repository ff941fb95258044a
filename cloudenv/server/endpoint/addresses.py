"""The addresses in a text, and the three forms of each: the account's, and two that cannot lead to AWS."""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import urlsplit

from cloudenv.aws.names import DEFAULT_REGION

# Each dot stands for itself, or in the dead form for a dash.
_DOMAINS = (
    "amazonaws.com(?:.cn)?|amazoncognito.com|amazonses.com|cloudfront.net"
    r"|awsdns-\d+.(?:com|net|org|co.uk)|(?:on|api|ecr|acm-validations).aws"
)
_REAL, _DEAD = _DOMAINS.replace(".", r"\."), _DOMAINS.replace(".", "-")
_WAS_A_DOT = re.compile(r"-(?=(?:com|net|org|co|uk|cn|aws)\b)")
_REGION = r"[a-z]{2,4}(?:-[a-z]+){1,2}-\d"
HINT = re.compile("amazon|aws|cloudfront|://")  # A text without it has no address.
# A service principal is at most a service and a region, or else has no region: delivery.logs.amazonaws.com.
_OF_A_RESOURCE = re.compile(rf"\.[^.]+[.-]{_REGION}\.|\.{_REGION}\..|\.(?:compute-1|cache|global\.rds)\.$")
NAMES_OF_GROUPS = "acs."  # S3's grantees are URIs, which nothing opens


class AddressForm(Enum):
    AWS = auto()  # https://sqs.us-east-1.amazonaws.com/123456789012/orders
    DEAD = auto()  # https://sqs.us-east-1.amazonaws-com.invalid/123456789012/orders
    LIVE = auto()  # http://127.0.0.1:PORT/123456789012/orders; for all but a queue, the same as DEAD


class Mention(NamedTuple):
    form: AddressForm
    address: str  # with its path, as the account has it
    is_plain: bool  # it is an address wherever it stands, and cannot be a service principal


class Addresses:
    """Rewrites addresses for the endpoint at `url`. Inward is toward the account, and outward toward a client."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._pattern = re.compile(
            rf"(?:https://sqs\.(?P<region>{_REGION})\.amazonaws(?:\.com|(?P<dead_queue>-com\.invalid))"
            rf"|{re.escape(self._origin)}(?:{re.escape(parts.path)})?(?:/(?P<live_region>{_REGION}))?)"
            r"(?P<queue>/\d{12}/[\w-]*)"
            r"|(?<![\w*-])(?P<scheme>https?://|wss?://)?(?P<labels>(?:[\w*-]{1,128}\.){0,12})"
            rf"(?:(?P<real>{_REAL})|(?P<dead>{_DEAD})\.invalid)(?![\w-]|\.\w)(?=(?P<path>/[\w/-]{{0,200}})?)",
            re.ASCII,
        )

    def inward(self, text: str) -> str:
        return self.rewritten(text, lambda mention: AddressForm.AWS)

    def outward(self, text: str) -> str:
        return self.rewritten(text, lambda mention: AddressForm.LIVE if mention.is_plain else mention.form)

    def rewritten(self, text: str, choose: Callable[[Mention], AddressForm]) -> str:
        """Asks for the form of each mention in turn."""
        if not HINT.search(text):
            return text
        return self._pattern.sub(
            lambda found: (self._queue if found["queue"] else _host)(found, choose), text
        )

    def _queue(self, found: re.Match[str], choose: Callable[[Mention], AddressForm]) -> str:
        region = found["region"] or found["live_region"] or DEFAULT_REGION
        place = "" if region == DEFAULT_REGION else f"/{region}"
        forms = {
            AddressForm.AWS: f"https://sqs.{region}.amazonaws.com{found['queue']}",
            AddressForm.DEAD: f"https://sqs.{region}.amazonaws-com.invalid{found['queue']}",
            AddressForm.LIVE: f"{self._origin}{place}{found['queue']}",
        }
        form = AddressForm.DEAD if found["dead_queue"] else AddressForm.AWS
        return forms[
            choose(Mention(form if found["region"] else AddressForm.LIVE, forms[AddressForm.AWS], True))
        ]


def _host(found: re.Match[str], choose: Callable[[Mention], AddressForm]) -> str:
    scheme, labels = found["scheme"] or "", found["labels"]
    domain = found["real"] or _WAS_A_DOT.sub(".", found["dead"])
    is_plain = labels != NAMES_OF_GROUPS and bool(
        scheme or not domain.startswith("amazonaws") or _OF_A_RESOURCE.search(labels)
    )
    form = AddressForm.AWS if found["real"] else AddressForm.DEAD
    if choose(Mention(form, f"{labels}{domain}{found['path'] or ''}".lower(), is_plain)) is AddressForm.AWS:
        return scheme + labels + domain
    return f"{scheme}{labels}{domain.replace('.', '-')}.invalid"
