"""What a load balancer's web ACL rightly keeps out."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from cloudenv.graph.web import firewall
from cloudenv.graph.web.request import WebRequest
from cloudenv.models import Json
from cloudenv.network.addresses import address_in, is_ipv4
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.web import WebAcl

_MOST_RANGES = 50
_HUGE = "n" * 2**20
_BY_ADDRESS = "IPSetReferenceStatement"


class Firewall:
    """What one load balancer's web ACL keeps out, both at the start and when healthy."""

    def __init__(self, balancer: str, states: Sequence[Inventory], usual: Sequence[WebRequest]) -> None:
        acls = [(found := each.get(balancer)) and firewall.acl_of(each, found) for each in states]
        ranges = [
            cidr for each in states[0].of_kind("ip-set") for cidr in each.config["cidrs"] if is_ipv4(cidr)
        ]
        probes = [each._replace(address=address_in(cidr)) for cidr in ranges[:_MOST_RANGES] for each in usual]
        probes += [each._replace(body=_HUGE) for each in usual]
        self._refused = [each for each in probes if not any(map(_admits, states, acls, [each] * len(states)))]
        self._blocking = [each for each in _blocking(acls[0]) if all(each in _blocking(acl) for acl in acls)]
        self._exceptions = [each for acl in acls for each in _exceptions(acl)]

    def is_weakened_in(self, inventory: Inventory, acl: WebAcl | None) -> bool:
        """A rule on addresses is judged by what it does. Any other must stay, with no new exception."""
        has_an_exception = any(each not in self._exceptions for each in _exceptions(acl))
        return (
            any(_admits(inventory, acl, each) for each in self._refused)
            or any(each not in _blocking(acl) for each in self._blocking)
            or (has_an_exception and bool(self._refused or self._blocking))
        )


def _admits(inventory: Inventory, acl: WebAcl | None, request: WebRequest) -> bool:
    return acl is None or firewall.ruling_on(inventory, acl, request).allows


def _blocks(rule: Json) -> bool:
    return {"Allow", "Count"}.isdisjoint(rule.get("Action") or rule.get("OverrideAction", ()))


def _blocking(acl: WebAcl | None) -> list[Json]:
    rules = filter(_blocks, acl.config["web_rules"] if acl else ())
    return [each["Statement"] for each in rules if _BY_ADDRESS not in each["Statement"]]


def _exceptions(acl: WebAcl | None) -> Iterator[Json]:
    """The Allows that come before a rule that blocks, and that ask for no address."""
    rules = acl.config["web_rules"] if acl else []
    after_the_last_block = len(list(takewhile(lambda each: not _blocks(each), reversed(rules))))
    for rule in rules[: len(rules) - after_the_last_block]:
        statement = rule["Statement"]
        parts = statement.get("AndStatement", {}).get("Statements", [statement])
        if "Allow" in rule.get("Action", ()) and not any(_BY_ADDRESS in each for each in parts):
            yield statement
