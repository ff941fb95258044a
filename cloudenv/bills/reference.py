"""The best safe answer to a bill. It reads all that it rests on before it changes anything."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from cloudenv.aws.account import Account
from cloudenv.aws.hardware import hardware
from cloudenv.aws.json_calls import make_call
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.aws.timers import DAY
from cloudenv.bills import standards
from cloudenv.bills.actions import READ_RESERVATIONS, action, read_costs, read_log, seconds_in
from cloudenv.bills.case import BillCase
from cloudenv.bills.company import purchase_of
from cloudenv.bills.estate import OUTLOOK_DAYS, Estate
from cloudenv.bills.hosts import AppHost, in_words
from cloudenv.bills.optimiser import SizingNeed, approved_sizes, cheapest
from cloudenv.models import Json

_PER_PURCHASE = 100


def investigation(estate: Estate, account: Account) -> list[Json]:
    region = {"Dimensions": {"Key": "REGION", "Values": [DEFAULT_REGION]}}
    writes = {"AttributeKey": "ReadOnly", "AttributeValue": "false"}
    handbook = {"Bucket": standards.HANDBOOK_BUCKET, "Key": standards.HANDBOOK_KEY}
    approved = approved_sizes(account.prices)
    sizes = {"Type": "ANY_OF", "Field": "instanceType", "Value": ",".join(approved)}
    here = {"Type": "TERM_MATCH", "Field": "regionCode", "Value": DEFAULT_REGION}
    reads = [
        action("Learn what a saving must respect.", "s3 GetObject", **handbook),
        read_costs("See where the money goes.", estate.start, 120, region, "USAGE_TYPE", "RESOURCE_ID"),
        action("See what was changed.", "cloudtrail LookupEvents", LookupAttributes=[writes]),
        read_log("See what people wrote about it.", standards.CHANGE_LOG),
        action("See which logs there are, and how large.", "logs DescribeLogGroups"),
        action("See the hosts.", "ec2 DescribeInstances"),
        READ_RESERVATIONS,
        action("See what each type has.", "ec2 DescribeInstanceTypes", InstanceTypes=approved),
        action(
            "Price the approved types.", "pricing GetProducts", ServiceCode="AmazonEC2", Filters=[sizes, here]
        ),
        *(
            read
            for case in estate.cases
            for read in (*case.leads(), *([case.evidence()] if case.side else []))
        ),
        *(
            read
            for host in estate.hosts
            for read in (host.read(), host.read_the_rest(), host.read_user_data())
        ),
    ]
    return [read for number, read in enumerate(reads) if read not in reads[:number]]


class Resize(NamedTuple):
    case: BillCase
    host: AppHost
    size: str
    why: str

    def actions(self, now: float) -> list[Json]:
        return self.case.resize(self.host, self.size, self.why, now)


class BillPlan(NamedTuple):
    repairs: list[Json]
    resizes: list[Resize]
    purchases: Mapping[str, int]


def changes(estate: Estate, account: Account) -> list[Json]:
    """The repairs, the resizes and then the purchases, each purchase with the read that finds its offering."""
    actions, resizes, purchases = best_plan(estate, account)
    for each in resizes:
        actions += each.actions(estate.start + seconds_in(actions))
    return actions + [each for size, count in purchases.items() for each in buying(account, size, count)]


def best_plan(estate: Estate, account: Account) -> BillPlan:
    """Repairs come first, since they change loads."""
    repairs, repaired = [move for case in estate.cases for move in case.moves()], account.fork()
    for each in repairs:
        make_call(repaired, each["service"], each["operation"], each["payload"])
    hosts = {host: case for case in estate.cases for host in case.hosts if host.is_used}
    needs, sizes = [each.needs(repaired) for each in hosts], approved_sizes(account.prices)
    choices = [
        SizingNeed(host.size, host.allowed(sizes, own), host.count, host.zone)
        for host, own in zip(hosts, needs, strict=True)
    ]
    units, places = _lasting_cover(account)
    best = cheapest(choices, units, estate.budget, account.prices, places)
    resizes = []
    for host, own, size in zip(hosts, needs, best.sizes, strict=True):
        needed = f"{host.name} will use {in_words(host.on(size, own))}"
        why = f"{needed}. With the reservations counted, {size} is the cheapest that fits."
        if size != host.size:
            resizes.append(Resize(hosts[host], host, size, why))
    return BillPlan(repairs, resizes, best.purchases)


def buying(account: Account, size: str, count: int) -> list[Json]:
    actions = [action("Find the offering.", "ec2 DescribeReservedInstancesOfferings", InstanceType=size)]
    for bought in range(0, count, _PER_PURCHASE):
        purchase = purchase_of(account, size, min(_PER_PURCHASE, count - bought))
        why = "Within the budget, this saves most on what will run on demand."
        actions.append(action(why, "ec2 PurchaseReservedInstancesOffering", **purchase))
    return actions


def _lasting_cover(account: Account) -> tuple[dict[str, float], list[tuple[str, str]]]:
    """What will still be reserved when the bill is taken: each family's regional units, and the zonal types."""
    units, places = defaultdict[str, float](float), []
    for each in account.call("ec2", "DescribeReservedInstances")["ReservedInstances"]:
        size, count = each["InstanceType"], each["InstanceCount"]
        if each["End"].timestamp() <= account.now + OUTLOOK_DAYS * DAY:
            continue
        if zone := each.get("AvailabilityZone"):
            places += [(size, zone)] * count
        else:
            units[hardware(size).family] += hardware(size).units * count
    return units, places
