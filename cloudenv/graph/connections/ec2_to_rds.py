"""An instance reaches a database through their security groups. It connects, and logs it, when rebooted."""

from collections.abc import Iterator
from typing import Any

from cloudenv.aws.errors import AwsError
from cloudenv.aws.inventory import Inventory, Resource
from cloudenv.aws.rules import Call, after
from cloudenv.aws.services import logs
from cloudenv.graph import network
from cloudenv.graph.connection import Caller, Connection, Edit, Route, ends, scene_of
from cloudenv.graph.link import Link, Scene
from cloudenv.graph.request import Request
from cloudenv.models import Json

_ALL_TRAFFIC = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}


class InstanceToDatabase(Connection):
    source = "ec2"
    target = "rds"
    action = "rds-db:connect"
    acts_as = None

    def planned(self, link: Link | None, source: Resource, target: Resource) -> Route:
        return Route(source, target, Caller(None, source))

    def routes(self, scene: Scene, source: Resource) -> Iterator[Route]:
        for database in scene.inventory.of_kind(
            "rds"
        ):  # nothing needs wiring: an instance can try any database
            yield self.planned(None, source, database)

    def sample(self, link: Link) -> Json:
        return {}

    def test_event(self, link: Link, source: Resource, target: Resource) -> Json:
        return Request("ec2", "RebootInstances", {"InstanceIds": [source.id.removeprefix("ec2:")]})._asdict()

    def obstacle(self, route: Route, event: Json) -> str | None:
        for end, up in ((route.source, "running"), (route.target, "available")):
            if end.config["state"] != up:
                return f"{end.id} is {end.config['state']}"
        return None

    def refusal(self, scene: Scene, route: Route, event: Json) -> AwsError | None:
        instance, database, port = route.source, route.target, route.target.config["port"]
        for resource, direction, peer in ((instance, "egress", database), (database, "ingress", instance)):
            if not network.admits(scene, resource, direction, peer, port):
                message = (
                    f"no security group of {resource.id} has an {direction} rule for {peer.id} on port {port}"
                )
                return AwsError("ConnectionTimedOut", message)
        return None

    def wire(self, link: Link, inventory: Inventory) -> list[Request]:
        return [self._ingress("Authorize", link, inventory)]

    def _ingress(
        self, verb: str, link: Link, inventory: Inventory, port: int = 0, from_itself: bool = False
    ) -> Request:
        instance, database = ends(link, inventory)
        port = port or database.config["port"]
        peer = (database if from_itself else instance).config["security_groups"][0]
        rule = {
            "IpProtocol": "tcp",
            "FromPort": port,
            "ToPort": port,
            "UserIdGroupPairs": [{"GroupId": peer}],
        }
        payload = {"GroupId": database.config["security_groups"][0], "IpPermissions": [rule]}
        return Request("ec2", f"{verb}SecurityGroupIngress", payload)

    def wiring_faults(self, link: Link, decoy: str) -> dict[str, Edit]:
        def closed(**wrong: Any) -> Edit:
            def damage(inventory: Inventory) -> list[Request]:
                instead = [self._ingress("Authorize", link, inventory, **wrong)] if wrong else []
                return [self._ingress("Revoke", link, inventory), *instead]

            return Edit(damage, lambda inventory: self.wire(link, inventory))

        def egress(link: Link, inventory: Inventory, verb: str = "Authorize") -> list[Request]:
            group = ends(link, inventory)[0].config["security_groups"][0]
            return [
                Request(
                    "ec2", f"{verb}SecurityGroupEgress", {"GroupId": group, "IpPermissions": [_ALL_TRAFFIC]}
                )
            ]

        def power(link: Link, inventory: Inventory, verb: str = "Start") -> list[Request]:
            return [Request("rds", f"{verb}DBInstance", {"DBInstanceIdentifier": link.target_name})]

        return {
            "closed_port": closed(),
            "wrong_port": closed(port=3306),
            "wrong_source_group": closed(from_itself=True),
            **self.rewirings(link, egress, blocked_egress={"verb": "Revoke"}),
            **self.rewirings(link, power, stopped_database={"verb": "Stop"}),
        }


@after("ec2", "RebootInstances")
def _connect(call: Call, result: Json) -> None:
    scene, kind = scene_of(call.account), InstanceToDatabase()
    for link in call.account.facts.get("links", ()):
        instance, database = scene.inventory.get(link.source), scene.inventory.get(link.target)
        if instance and link.source.removeprefix("ec2:") in call.params["InstanceIds"]:
            route = kind.planned(link, instance, database) if database else None
            if route and not (kind.obstacle(route, {}) or kind.refusal(scene, route, {})):
                line = f"[INFO] Connected to {link.target_name}"
            else:
                line = f"[ERROR] Connection to {link.target_name} timed out"
            logs.append(call.account, instance.region, f"/app/{link.source_name}", "main", [line])
