"""Moves an event out of another partition, such as GovCloud, and mends what was scrubbed from its ARNs."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import cycle
from typing import Any

from cloudenv.aws.catalog import regions
from cloudenv.aws.names import ACCOUNT_ID, DEFAULT_REGION
from cloudenv.traces.cloudtrail.events import LoggedEvent

_ARN_HEAD = re.compile(r"\barn:aws[a-z-]*:([\w-]+):([\w-]*):([^:\s\"'/]*):")
_QUEUE_ACCOUNT = re.compile(r"(?<=\.amazonaws\.com/)[^/\s]+(?=/[\w.-]+$)")
_WELL_FORMED_ACCOUNT = re.compile(r"\d{12}|aws|amazon|cloudfront|lambda|\*?|\d*[*?]\d*|\$\{.*")
_ANOTHER_ACCOUNT = "999999999999"


class Relocation:
    """The busiest region that we lack becomes the first that the log does not use, starting with the default."""

    def __init__(self, used: Counter[str], accounts: Collection[str]) -> None:
        ours = dict.fromkeys((DEFAULT_REGION, "us-west-2", "eu-west-1", "us-east-2", "us-west-1"))
        free = [region for region in ours if region not in used] or [DEFAULT_REGION]
        lacking = [region for region, _ in used.most_common() if region not in regions()]
        self.regions = dict(zip(lacking, cycle(free)))
        named = sorted((re.escape(region) for region in lacking if "-" in region), key=len, reverse=True)
        self._region = re.compile("|".join(named) or "(?!)")
        self._scrubbed = {each for each in accounts if not re.fullmatch(r"\d{12}", each)}

    def of(self, event: LoggedEvent) -> LoggedEvent:
        region = self.regions.get(event.region or "", event.region) or DEFAULT_REGION
        moved = self._moved([event.caller, event.parameters, event.response, event.resources], region)
        return event._replace(
            region=region, caller=moved[0], parameters=moved[1], response=moved[2], resources=moved[3]
        )

    def _moved(self, value: Any, region: str, member: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self._moved(item, region, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._moved(item, region, member) for item in value]
        if not isinstance(value, str):
            return value
        if value in self._scrubbed and re.search("account|owner|user|principal|^aws$", member, re.I):
            return ACCOUNT_ID
        value = self._region.sub(lambda found: self.regions[found[0]], value)
        value = value.replace(".amazonaws.com.cn", ".amazonaws.com")
        if value.startswith("https://") and ("sqs." in value or "queue." in value):
            value = _QUEUE_ACCOUNT.sub(lambda found: self._account(found[0]), value)
        return _ARN_HEAD.sub(lambda found: self._arn_head(found[1], found[2], found[3], region), value)

    def _arn_head(self, service: str, named: str, account: str, region: str) -> str:
        return f"arn:aws:{service}:{named if not named or named in regions() else region}:{self._account(account)}:"

    def _account(self, account: str) -> str:
        if account in self._scrubbed:
            return ACCOUNT_ID
        return account if _WELL_FORMED_ACCOUNT.fullmatch(account) else _ANOTHER_ACCOUNT
