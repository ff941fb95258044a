"""The best plan, from wherever the fleet stands. A shorthand is one step, so nothing can come between its calls."""

from collections import Counter

from cloudenv.aws.account import Account
from cloudenv.fleet.rules import COOLDOWN_STEPS
from cloudenv.fleet.verdict.ledger import Ledger
from cloudenv.goals.cost.reference import PlayedMove, played_moves
from cloudenv.goals.takeover import Play, Takeover
from cloudenv.models import Json

_SETTLE = {"service": "internal", "operation": "Wait", "payload": {"seconds": COOLDOWN_STEPS}}
_GONE = ("shutting-down", "terminated")


def _describe(what: str, region: str) -> Json:
    return {"service": "ec2", "operation": f"Describe{what}", "payload": {}, "region": region}


class FleetTakeover:
    def __init__(self, at: Takeover, start: Account, ledger: Ledger) -> None:
        self._at, self._start, self._ledger = at, start, ledger
        self._reservations = Counter[tuple[str, str]]()  # that the moves so far call for

    def play(self) -> Play[None]:
        """What was left half done comes first, since its workload may be down."""
        later = []
        for each in played_moves(self._start.fork(), self._ledger):
            instances = (yield from self._instances(each)) if len(each.actions) > 1 else None
            if instances and _is_under_way(instances, each):
                yield from self._finish(each)
            else:
                later.append(each)
        for each in later:
            yield from self._finish(each)

    def _instances(self, played: PlayedMove) -> Play[list[Json] | None]:
        """The instances with the image of the move's workload. None for any other resource, or with no answer."""
        was = self._ledger.start[self._ledger.ids[played.move.target]]
        if was.kind != "instance":
            return None
        if (answer := (yield from self._at.look(_describe("Instances", was.region)))) is None:
            return None
        found = [each for launch in answer["Reservations"] for each in launch["Instances"]]
        images = {each["ImageId"] for each in found if each["InstanceId"] == was.aws_id}
        images |= {each["payload"]["ImageId"] for each in played.actions if "ImageId" in each["payload"]}
        return [each for each in found if each["ImageId"] in images and each["State"]["Name"] not in _GONE]

    def _finish(self, played: PlayedMove) -> Play[None]:
        move, id = played.move, self._ledger.ids[played.move.target]
        size = self._ledger.plan[move.target].size
        if move.action_type == "reserve":
            yield from self._reserve(played, str(size))
        elif (instances := (yield from self._instances(played))) is None:
            if self._ledger.start[id].kind == "instance" and self._at.has_heard(played.actions[0]):
                yield from self._at.do_all(played.actions)
            elif not self._at.has_heard(played.actions[-1]):
                yield from self._shorthand(played, id)
        elif move.action_type == "terminate":
            for each in instances:
                yield from self._shorthand(played, each["InstanceId"])
        elif instances:
            on_spot = move.action_type == "convert_to_spot"
            fitting = (
                each for each in instances if (each["InstanceType"], _is_spot(each)) == (size, on_spot)
            )
            if (new := next(fitting, None)) is None:
                yield from self._shorthand(
                    played._replace(move=move._replace(new_type=size)), instances[0]["InstanceId"]
                )
            else:
                for action in _rest_of(played, new, instances):
                    yield from self._settled(action)

    def _reserve(self, played: PlayedMove, size: str) -> Play[None]:
        [purchase] = played.actions
        region = purchase["region"]
        self._reservations[region, size] += 1
        if (answer := (yield from self._at.read(_describe("ReservedInstances", region)))) is None:
            yield from self._at.do(purchase)
            return
        had = {each.aws_id for each in self._ledger.start.values()}
        bought = (each for each in answer["ReservedInstances"] if each["ReservedInstancesId"] not in had)
        count = sum(each["InstanceCount"] for each in bought if each["InstanceType"] == size)
        if count < self._reservations[region, size]:
            yield from self._at.send(purchase)

    def _shorthand(self, played: PlayedMove, target: str) -> Play[None]:
        last = played.actions[-1]
        action = played.move._replace(target=target).action()
        yield from self._settled(action | {"region": last["region"], "reasoning": last["reasoning"]})

    def _settled(self, action: Json) -> Play[None]:
        result = yield from self._at.send(action)
        if result and result.error and "still settling" in result.error.message:
            yield dict(_SETTLE)
            yield from self._at.send(action)


def _is_spot(instance: Json) -> bool:
    return instance.get("InstanceLifecycle") == "spot"


def _is_under_way(instances: list[Json], played: PlayedMove) -> bool:
    first = instances[0]
    return (
        len(instances) > 1
        or first["State"]["Name"] != "running"
        or bool(_is_spot(first) and _rest_of(played, first, instances))
    )


def _rest_of(played: PlayedMove, new: Json, instances: list[Json]) -> list[Json]:
    """The move's calls that remain, once `new` has the right size and terms."""
    others = [each["InstanceId"] for each in instances if each is not new]
    attached = {each["Ebs"]["VolumeId"] for each in new.get("BlockDeviceMappings", ())}
    attached |= {each["NetworkInterfaceId"] for each in new.get("NetworkInterfaces", ())}
    rest = []
    for action in played.actions:
        payload = action["payload"]
        match action["operation"]:
            case "StartInstances" if new["State"]["Name"] != "running":
                rest.append(action | {"payload": {"InstanceIds": [new["InstanceId"]]}})
            case "TerminateInstances" if others:
                rest.append(action | {"payload": {"InstanceIds": others}})
            case "AssociateAddress" if others or not new.get("PublicIpAddress"):
                rest.append(action | {"payload": payload | {"InstanceId": new["InstanceId"]}})
            case "AttachVolume" | "AttachNetworkInterface" if attached.isdisjoint(payload.values()):
                rest.append(action | {"payload": payload | {"InstanceId": new["InstanceId"]}})
    return rest
