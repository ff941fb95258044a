"""Spot prices and requests. The price never moves, so no instance is ever interrupted."""

import math
from dataclasses import dataclass
from typing import Any

from moto.ec2.models.spot_requests import SpotFleetLaunchSpec, SpotInstanceRequest
from moto.ec2.utils import random_spot_request_id

from cloudenv.aws.account import Call
from cloudenv.aws.dates import as_date
from cloudenv.aws.emulator import ambient
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination, invalid_value
from cloudenv.aws.fields import without
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.pages import page
from cloudenv.aws.prices import HOURS_PER_MONTH, SPOT
from cloudenv.aws.services.ec2.filters import filtered
from cloudenv.aws.services.ec2.images import launchable
from cloudenv.aws.services.ec2.launch import DEFAULT_TYPE, check_type
from cloudenv.aws.services.ec2.limits import room
from cloudenv.aws.services.ec2.lookups import backend_of, tag_list, tags_given
from cloudenv.aws.services.ec2.security_groups import find_group
from cloudenv.models import Json

hooks = Hooks()
patches = Patches()

_PRICE_FILTERS = {
    "availability-zone": "AvailabilityZone",
    "instance-type": "InstanceType",
    "product-description": "ProductDescription",
    "spot-price": "SpotPrice",
}
_REQUEST_FILTERS = {
    "instance-id": "InstanceId",
    "launch.image-id": "LaunchSpecification.ImageId",
    "launch.instance-type": "LaunchSpecification.InstanceType",
    "launched-availability-zone": "LaunchedAvailabilityZone",
    "product-description": "ProductDescription",
    "spot-instance-request-id": "SpotInstanceRequestId",
    "spot-price": "SpotPrice",
    "state": "State",
    "status-code": "Status.Code",
    "type": "Type",
}
# A request's state and status, by the state of its instance.
_STATES = {
    None: ("open", "price-too-low"),
    "running": ("active", "fulfilled"),
    "stopped": ("disabled", "instance-stopped-by-user"),
    "terminated": ("closed", "instance-terminated-by-user"),
}


@dataclass
class SpotRequest:
    id: str
    image: str
    size: str
    kind: str
    bid: float | None
    created: float
    instance: Any = None
    cancelled: bool = False

    @property
    def can_stop(self) -> bool:
        return self.kind == "persistent" and not self.cancelled


def _record(backend: Any, instance: Any, id: str, kind: str, bid: float | None) -> None:
    request = SpotRequest(
        id, instance.image_id, instance.instance_type, kind, bid, ambient.world().now, instance
    )
    backend.spot_requests[id], instance.spot_instance_request_id = request, id


def _hourly(call: Call, size: str) -> float:
    """0 for a type that the table does not list, which no bid is then too low for."""
    prices = call.account.prices
    listed = prices.has(call.region, size, SPOT)
    return round(prices.instance(call.region, size, SPOT) / HOURS_PER_MONTH, 6) if listed else 0.0


def _bid(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise invalid_value(f"{text[:100]!r} is not a price.")


def _require_enough(call: Call, bid: float | None, size: str) -> None:
    if bid is not None and bid < (price := _hourly(call, size)):
        cause = f"Your Spot request price of {bid:f} is lower than the Spot price of {size}, {price:f}."
        raise AwsError("SpotMaxPriceTooLow", cause)


@hooks.instead("ec2", "DescribeSpotPriceHistory")
def _describe_prices(call: Call) -> Json:
    params, wanted = call.params, set(call.params.get("InstanceTypes", ()))
    zones = [zone.name for zone in backend_of(call).describe_availability_zones()]
    on_offer = any(
        each.startswith("Linux/UNIX") for each in params.get("ProductDescriptions") or ["Linux/UNIX"]
    )
    now = as_date(call.account.now)
    rows = (
        {
            "AvailabilityZone": zone,
            "InstanceType": size,
            "ProductDescription": "Linux/UNIX",
            "SpotPrice": f"{price:f}",
            "Timestamp": min(now, params.get("EndTime", now)),
        }
        for size in call.account.prices.sizes(call.region)
        if on_offer and (not wanted or size in wanted) and (price := _hourly(call, size))
        for zone in zones
        if params.get("AvailabilityZone", zone) == zone
    )
    return page(
        params, "SpotPriceHistory", filtered(call, rows, _PRICE_FILTERS), params.get("MaxResults", 1000)
    )


@hooks.before("ec2", "RunInstances")
def _check_launch(call: Call) -> None:
    if not (market := call.params.get("InstanceMarketOptions")):
        return
    options = market.get("SpotOptions", {})
    kind = options.get("SpotInstanceType", "one-time")
    if market.get("MarketType") != "spot" or kind not in ("one-time", "persistent"):
        raise invalid_value("MarketType must be spot, and its type one-time or persistent.")
    if call.params.get("DisableApiTermination"):
        raise invalid_combination("A Spot Instance cannot have termination protection.")
    _require_enough(call, _bid(options.get("MaxPrice")), call.params.get("InstanceType", DEFAULT_TYPE))


@hooks.after("ec2", "RunInstances")
def _record_launch(call: Call, result: Json) -> None:
    if market := call.params.get("InstanceMarketOptions"):
        backend, options = backend_of(call), market.get("SpotOptions", {})
        for described in result["Instances"]:
            id = described["SpotInstanceRequestId"] = random_spot_request_id()
            kind, bid = options.get("SpotInstanceType", "one-time"), _bid(options.get("MaxPrice"))
            _record(backend, backend.instances[described["InstanceId"]], id, kind, bid)
            backend.tags[id] = tags_given(call, "spot-instances-request")


@patches.override(SpotInstanceRequest, "launch_instance")
def _record_for_fleet(original: Any, self: Any) -> Any:
    """We own spot requests, so those that moto's fleets make must go in our table too."""
    if [group.name for group in self.launch_specification.groups] == ["default"]:
        self.launch_specification.groups = []  # moto's choice may be of another VPC
    instance = original(self)
    _record(self.ec2_backend, instance, self.id, "one-time", _bid(self.price))
    return instance


@hooks.before("ec2", "RequestSpotFleet")
def _prepare_fleet(call: Call) -> None:
    config = call.params["SpotFleetRequestConfig"]
    config.setdefault("AllocationStrategy", "lowestPrice")
    for each in config.get("LaunchSpecifications", ()):
        for group in each.get("SecurityGroups", ()):
            find_group(backend_of(call), _name_of(group))


def _name_of(group: Json) -> str:
    return str(group.get("GroupId") or group.get("GroupName", ""))


@patches.override(SpotFleetLaunchSpec, "__init__")
def _name_the_groups(original: Any, self: Any, **given: Any) -> None:
    """moto looks a group up by the whole structure that names it."""
    original(self, **given)
    self.group_set = [_name_of(each) if isinstance(each, dict) else each for each in self.group_set]


@hooks.after("ec2", "RequestSpotFleet", "ModifySpotFleetRequest", "CreateFleet")
def _check_fleet_bids(call: Call, _: Json) -> None:
    for request in backend_of(call).spot_requests.values():
        if request.instance:
            _require_enough(call, request.bid, request.size)


@hooks.instead("ec2", "RequestSpotInstances")
def _request(call: Call) -> Json:
    """A launch like any other, unless the bid is too low: then the request stays open."""
    backend, params, wanted = backend_of(call), call.params, call.params.get("LaunchSpecification", {})
    count = params.get("InstanceCount", 1)
    kind = params.get("Type", "one-time")
    bid = _bid(params.get("SpotPrice"))
    room(backend, count)
    image, size = launchable(backend, wanted.get("ImageId")), wanted.get("InstanceType", DEFAULT_TYPE)
    check_type(size, image.architecture)
    if bid is not None and bid < _hourly(call, size):
        ids = [random_spot_request_id() for _ in range(count)]
        backend.spot_requests |= {
            id: SpotRequest(id, image.id, size, kind, bid, call.account.now) for id in ids
        }
    else:
        options = {"SpotInstanceType": kind, **({"MaxPrice": params["SpotPrice"]} if bid else {})}
        launch = without(wanted, "AddressingType")
        launch |= {"MinCount": count, "MaxCount": count}
        launch["InstanceMarketOptions"] = {"MarketType": "spot", "SpotOptions": options}
        launched = call.account.call("ec2", "RunInstances", launch, region=call.region)
        ids = [each["SpotInstanceRequestId"] for each in launched["Instances"]]
    for id in ids:
        backend.tags[id] = tags_given(call, "spot-instances-request")
    return {"SpotInstanceRequests": [_described(backend, backend.spot_requests[id]) for id in ids]}


@hooks.instead("ec2", "DescribeSpotInstanceRequests")
def _describe(call: Call) -> Json:
    backend = backend_of(call)
    requests = _named(call) or backend.spot_requests.values()
    rows = filtered(call, (_described(backend, each) for each in requests), _REQUEST_FILTERS)
    return page(call.params, "SpotInstanceRequests", rows, call.params.get("MaxResults", 1000))


@hooks.instead("ec2", "CancelSpotInstanceRequests")
def _cancel(call: Call) -> Json:
    """A running instance runs on. A stopped one could never start again, and is terminated."""
    requests = _named(call)
    for request in requests:
        request.cancelled = True
        if request.instance and request.instance.state == "stopped":
            request.instance.terminate()
    cancelled = [{"SpotInstanceRequestId": each.id, "State": "cancelled"} for each in requests]
    return {"CancelledSpotInstanceRequests": cancelled}


def _named(call: Call) -> list[SpotRequest]:
    requests = backend_of(call).spot_requests
    ids = dict.fromkeys(call.params.get("SpotInstanceRequestIds", ()))
    if unknown := [id for id in ids if id not in requests]:
        cause = f"The spot instance request ID '{unknown[0][:100]}' does not exist"
        raise AwsError("InvalidSpotInstanceRequestID.NotFound", cause)
    return [requests[id] for id in ids]


def _described(backend: Any, request: SpotRequest) -> Json:
    instance = request.instance
    state, status = _STATES[instance and instance.state]
    if request.cancelled:
        changed = {"open": "canceled-before-fulfillment", "active": "request-canceled-and-instance-running"}
        state, status = "cancelled", changed.get(state, status)
    launched = instance and {
        "InstanceId": instance.id,
        "LaunchedAvailabilityZone": instance.availability_zone,
    }
    return {
        "SpotInstanceRequestId": request.id,
        "State": state,
        "Status": {"Code": status},
        "Type": request.kind,
        "CreateTime": as_date(request.created),
        "LaunchSpecification": {"ImageId": request.image, "InstanceType": request.size},
        "ProductDescription": "Linux/UNIX",
        "Tags": tag_list(backend, request.id),
        **({"SpotPrice": f"{request.bid:f}"} if request.bid else {}),
        **(launched or {}),
    }
