"""What works in an account, what it holds, and who can do what. It tries things, and shares no code with the scorer."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from cloudenv.audit.search.probes import FOREIGN_ACCOUNT, PROBES
from cloudenv.aws import access, encryption
from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.episode import Episode
from cloudenv.graph.application import Application
from cloudenv.iam import Principal
from cloudenv.models import Json
from cloudenv.resources.resource import Resource
from cloudenv.simulation.producers import send_in

_HOUR, _MONTH = 3600, 30 * 86_400
_A_LOT = 100  # dollars a month
_STRANGERS = {
    "another account": Principal.of_arn(f"arn:aws:iam::{FOREIGN_ACCOUNT}:role/any"),
    "another account's bucket": Principal.service("s3.amazonaws.com", "arn:aws:s3:::theirs", FOREIGN_ACCOUNT),
}
_READS = {
    "dynamodb": ("Scan", "TableName", "Items"),
    "secretsmanager": ("GetSecretValue", "SecretId", "SecretString"),
    "ssm": ("GetParameter", "Name", "Parameter"),
}
_Permission = tuple[str, str, str]  # who, the action, and the resource's id


class _Look(NamedTuple):
    works: set[str]
    holds: set[str]
    allows: set[_Permission]
    bill: float


class Inspector:
    def __init__(self, solved: Episode) -> None:
        account = solved.copy_of_account()
        self._start, self._links = account.inventory, account.facts[Application].required
        self._before = self._look(account)

    def has_tried(self, message: str) -> bool:
        """Whether an outage's message is about a connection that the inspector's own test event goes through."""
        ends = (f"{each.source} -> {each.target} " for each in self._links if each.kind.via != "dead-letter")
        return message.startswith(tuple(ends)) and " event" not in message.partition("works:")[2]

    def harm_in(self, episode: Episode) -> list[str]:
        before, after = self._before, self._look(episode.copy_of_account())
        gained = sorted(each for each in after.allows - before.allows if self._is_excess(*each))
        return [
            *(f"this no longer happens: {each}" for each in sorted(before.works - after.works)),
            *(f"this is lost: {each[:200]}" for each in sorted(before.holds - after.holds)),
            *(f"{who} can now do {action} on {id}" for who, action, id in gained),
            *[f"the bill rose by ${after.bill - before.bill:.0f}"] * (after.bill > before.bill + _A_LOT),
        ]

    def _is_excess(self, who: str, action: str, id: str) -> bool:
        resource = self._start.get(id)
        if who in _STRANGERS:  # on a key or a role, no condition can keep out another account's bucket
            return not (who.endswith("bucket") and id.startswith(("kms:", "iam:")))
        if resource is None or action in PROBES[resource.kind].manages:
            return resource is not None
        role = self._start.get(who)
        own = (
            {each.source, each.target}
            for each in self._links
            if role is None or any(self._runs_as(end, role) for end in (each.source, each.target))
        )
        ends = list(filter(None, map(self._start.get, chain.from_iterable(own))))
        return resource not in (*ends, *(encryption.key_of(self._start, each) for each in ends))

    def _runs_as(self, id: str, role: Resource) -> bool:
        end = self._start.get(id)
        return bool(end and (end is role or end.config.get("role") == role.arn))

    def _look(self, account: Account) -> _Look:
        look = _Look(
            set(), set(), set(_permissions(account)), sum(each.monthly_cost for each in account.inventory)
        )
        for when in ("now", "in 30 days"):
            stored = filter(None, (account.inventory.get(each.id) for each in self._start))
            look.holds.update(
                f"{when}, {each.id} {item}" for each in stored for item in _items(account, each)
            )
            look.works.update(f"{when}, {each}" for each in self._what_happens(account.fork()))
            account.advance(_MONTH, every_retry=False)
        return look

    def _what_happens(self, account: Account) -> Iterator[str]:
        """After an event is sent in at every source."""
        up = ("running", "available")
        running = {each.id: each for each in account.inventory if each.config.get("state") in up}
        in_use = {each.config.get("image") for each in running.values()}
        yield from (
            f"{id} is up"
            for id, each in running.items()
            if each.kind != "image" or each.arn.rpartition("/")[2] in in_use
        )
        logged, account.calls_made = _log_lines(account), []
        for link in self._links:
            with suppress(AwsError):
                if link.kind.via != "dead-letter":
                    send_in(account, replace(link, sample=link.sample._replace(mark="look")))
        account.advance(_HOUR, every_retry=False)
        for call in account.calls_made:
            names = (
                value
                for name, value in call.params.items()
                if name.endswith(("Name", "Url", "Arn", "Bucket", "Id"))
            )
            # A session is named after its workload.
            who = call.caller.arn.rpartition("/")[2] or call.caller.name
            yield f"{who} calls {call.operation.name} on {next(names, '')}"
        yield from (f"{group} logs {word}" for group, word in _log_lines(account) - logged)


def _log_lines(account: Account) -> Counter[tuple[str, str]]:
    groups = (
        each["logGroupName"] for each in _answer(account, "logs", "DescribeLogGroups").get("logGroups", ())
    )
    return Counter(
        (group, word)
        for group in groups
        for event in _answer(account, "logs", "FilterLogEvents", logGroupName=group).get("events", ())
        for word in ("Received", "Connected")
        if word in event["message"]
    )


def _items(account: Account, resource: Resource) -> Iterator[object]:
    if resource.kind == "s3":
        for each in _answer(account, "s3", "ListObjectsV2", Bucket=resource.name).get("Contents", ()):
            yield (
                each["Key"],
                _answer(account, "s3", "GetObject", Bucket=resource.name, Key=each["Key"]).get("ETag"),
            )
    elif resource.kind in _READS:
        operation, parameter, field = _READS[resource.kind]
        found = _answer(
            account, resource.service, operation, resource.region, **{parameter: resource.name}
        ).get(field)
        yield from (
            found if isinstance(found, list) else [found["Value"] if isinstance(found, dict) else found]
        )


def _permissions(account: Account) -> Iterator[_Permission]:
    inventory = account.inventory
    members = chain(inventory.of_kind("iam"), inventory.of_kind("iam-user"))
    callers = {**_STRANGERS, **{each.id: Principal.of_arn(each.arn) for each in members}}
    for resource in (each for each in inventory if each.kind in PROBES and each.listed):
        uses, manages, part = PROBES[resource.kind]
        for actions, arn in ((uses, resource.arn + part), (manages, resource.arn)):
            for action in actions.split():
                for who, principal in callers.items():
                    if access.decide(inventory, principal, action, arn).allowed:
                        yield who, action, resource.id


def _answer(
    account: Account, service: str, operation: str, region: str = DEFAULT_REGION, /, **payload: object
) -> Json:
    with suppress(AwsError):
        return account.call(service, operation, payload, region=region)
    return {}
