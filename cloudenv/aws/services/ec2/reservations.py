"""Reserved instances. What is on offer is what the price table lists: one year, all upfront."""

from uuid import NAMESPACE_URL, uuid5

from moto.ec2.models import EC2Backend

from cloudenv.aws.account import Account, Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.errors import AwsError, invalid_value
from cloudenv.aws.facts import Billing
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.prices import HOURS_PER_MONTH, RESERVED
from cloudenv.aws.services.ec2.coverage import Reserved
from cloudenv.aws.services.ec2.filters import filtered
from cloudenv.aws.services.ec2.limits import MAX_PER_LAUNCH
from cloudenv.aws.services.ec2.lookups import backend_of, tag_list
from cloudenv.models import Json

hooks = Hooks()

_HOURS_PER_YEAR = 365 * 24
_YEAR = _HOURS_PER_YEAR * 3600
_END = "ec2 reservation end"
_FILTERS = {
    "availability-zone": "AvailabilityZone",
    "duration": "Duration",
    "fixed-price": "FixedPrice",
    "instance-type": "InstanceType",
    "marketplace": "Marketplace",
    "product-description": "ProductDescription",
    "reserved-instances-id": "ReservedInstancesId",
    "reserved-instances-offering-id": "ReservedInstancesOfferingId",
    "scope": "Scope",
    "state": "State",
    "usage-price": "UsagePrice",
}
_ABOUT_ZONES = {"AvailabilityZone", "availability-zone", "scope"}
_EXACT = "InstanceType", "OfferingType", "OfferingClass", "InstanceTenancy", "AvailabilityZone"


@hooks.instead("ec2", "DescribeReservedInstancesOfferings")
def _describe_offerings(call: Call) -> Json:
    params, ids = call.params, set(call.params.get("ReservedInstancesOfferingIds", ()))
    on_offer = params.get("MinDuration", 0) <= _YEAR <= params.get("MaxDuration", _YEAR)
    on_offer &= params.get("ProductDescription", "Linux/UNIX").startswith("Linux/UNIX")
    named = {*params, *(each.get("Name") for each in params.get("Filters", ()))}
    rows = [
        {
            "ReservedInstancesOfferingId": id,
            "Marketplace": False,
            "PricingDetails": [],
            **_terms(call, *offer),
        }
        for id, offer in _offerings(call, with_zonal=bool(ids or _ABOUT_ZONES & named)).items()
        if on_offer and (not ids or id in ids)
    ]
    return page(params, "ReservedInstancesOfferings", _matching(call, rows), params.get("MaxResults", 100))


@hooks.instead("ec2", "PurchaseReservedInstancesOffering")
def _purchase(call: Call) -> Json:
    offering, count = call.params["ReservedInstancesOfferingId"], call.params["InstanceCount"]
    size, zone = _offerings(call, with_zonal=True).get(offering, (None, ""))
    if size is None:
        cause = f"The offering '{offering[:100]}' does not exist in {call.region}."
        raise AwsError("InvalidReservedInstancesOfferingId", cause)
    if not 1 <= count <= MAX_PER_LAUNCH:
        code = "InvalidParameterValue" if count < 1 else "ReservedInstancesLimitExceeded"
        raise AwsError(code, f"InstanceCount must be from 1 to {MAX_PER_LAUNCH}.")
    total = count * _terms(call, size)["FixedPrice"]
    if total > call.params.get("LimitPrice", {}).get("Amount", total):
        raise invalid_value(f"The total price, {total:.2f} USD, is above LimitPrice.")
    reserved = Reserved(call.account.new_id(), size, count, call.account.now, zone)
    backend_of(call).reserved_instances[reserved.id] = reserved
    if call.account.facts[Billing].ends_reservations:
        call.account.clock.schedule(_END, {"region": call.region, "id": reserved.id}, _YEAR)
    return {"ReservedInstancesId": reserved.id}


@hooks.handles(_END)
def _retire(account: Account, region: str, id: str) -> None:
    backend = account.backend(EC2Backend, region)
    vars(backend).setdefault("retired", {})[id] = backend.reserved_instances.pop(id)
    account.mark_changed(EC2Backend, region)


@hooks.instead("ec2", "DescribeReservedInstances")
def _describe(call: Call) -> Json:
    backend = backend_of(call)
    every = vars(backend).get("retired", {}) | backend.reserved_instances
    ids = dict.fromkeys(call.params.get("ReservedInstancesIds") or every)
    if unknown := [id for id in ids if id not in every]:
        raise AwsError("InvalidReservedInstancesId", f"The reservation '{unknown[0][:100]}' does not exist.")
    rows = [
        {
            "ReservedInstancesId": each.id,
            "InstanceCount": each.quantity,
            "State": "active" if each.id in backend.reserved_instances else "retired",
            "Start": as_date(each.start),
            "End": as_date(each.start + _YEAR),
            "Tags": tag_list(backend, each.id),
            **_terms(call, each.type, each.zone),
        }
        for each in map(every.get, ids)
    ]
    return {"ReservedInstances": _matching(call, rows)}


def _offerings(call: Call, *, with_zonal: bool) -> dict[str, tuple[str, str]]:
    """The type and the zone that each offering's id stands for. A regional one has no zone."""
    prices, region = call.account.prices, call.region
    sizes = (size for size in prices.sizes(region) if prices.has(region, size, RESERVED))
    zones = [""]
    if with_zonal and call.account.facts[Billing].zonal_reservations:
        zones += [each.name for each in backend_of(call).describe_availability_zones()]
    return {
        str(uuid5(NAMESPACE_URL, f"{zone or region}/{size}")): (size, zone)
        for size in sizes
        for zone in zones
    }


def _terms(call: Call, size: str, zone: str = "") -> Json:
    hourly = call.account.prices.instance(call.region, size, RESERVED) / HOURS_PER_MONTH
    return {
        "InstanceType": size,
        "Duration": _YEAR,
        "FixedPrice": round(hourly * _HOURS_PER_YEAR, 2),
        "UsagePrice": 0.0,
        "RecurringCharges": [{"Amount": 0.0, "Frequency": "Hourly"}],
        "CurrencyCode": "USD",
        "OfferingType": "All Upfront",
        "OfferingClass": "standard",
        "InstanceTenancy": "default",
        "ProductDescription": "Linux/UNIX",
        **({"Scope": "Availability Zone", "AvailabilityZone": zone} if zone else {"Scope": "Region"}),
    }


def _matching(call: Call, rows: list[Json]) -> list[Json]:
    asked = [name for name in _EXACT if name in call.params]
    return filtered(call, (row for row in rows if all(row.get(n) == call.params[n] for n in asked)), _FILTERS)
