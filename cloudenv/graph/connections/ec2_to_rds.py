"""An instance reaches a database over the network."""

from collections.abc import Iterator

from cloudenv.aws.errors import AwsError
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.ingress import Admitted
from cloudenv.graph.context import CheckContext
from cloudenv.graph.kind import Edit, RequiredEdge
from cloudenv.graph.network import AccountNetwork
from cloudenv.graph.route import Caller, Route
from cloudenv.models import Json
from cloudenv.network.filters import group_obstacle
from cloudenv.resources.databases import DbInstance
from cloudenv.resources.ec2 import Ec2Instance
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import is_in_a_pool

_Route = Route[Ec2Instance, DbInstance]


class InstanceToDatabase(Admitted):
    source = "ec2"
    target = "rds"
    action = "rds-db:connect"
    acts_as = None

    def caller(self, source: Ec2Instance, target: DbInstance) -> Caller:
        return Caller(None, source)

    def routes(self, context: CheckContext, source: Ec2Instance) -> Iterator[_Route]:
        """Nothing needs wiring: an instance can try any database."""
        for database in context.inventory.of_kind("rds"):
            yield self.route(source, database)

    def discover(self, context: CheckContext, holder: Ec2Instance) -> Iterator[_Route]:
        """To each database that has a rule for the instance. Sharing a default group shows no intent."""
        if is_in_a_pool(holder):  # whose own edges stand for it
            return
        network = AccountNetwork(context.inventory)
        groups = (network.group(holder.region, id) for id in holder.config["security_groups"])
        for route in self.routes(context, holder) if any(each and each.listed for each in groups) else ():
            pairs = zip(network.interfaces(route.target), network.interfaces(holder), strict=False)
            port = route.target.config["port"]
            if any(not group_obstacle(network, own, "ingress", peer, "tcp", port) for own, peer in pairs):
                yield route

    def test_event(self, link: RequiredEdge, source: Ec2Instance, target: DbInstance) -> Json:
        return ApiCall("ec2", "RebootInstances", {"InstanceIds": [source.id.removeprefix("ec2:")]})._asdict()

    def switched_off(self, route: _Route) -> str | None:
        end: Ec2Instance | DbInstance
        for end, up in ((route.source, "running"), (route.target, "available")):
            if end.config["state"] != up:
                return f"{end.id} is {end.config['state']}"
        return None

    def refusal(self, context: CheckContext, route: _Route, event: Json) -> AwsError | None:
        network = AccountNetwork(context.inventory, context.ignoring)
        obstacle = network.between(route.source, route.target, route.target.config["port"])
        return AwsError("ConnectionTimedOut", obstacle) if obstacle else None

    def wire(self, link: RequiredEdge, inventory: Inventory) -> list[ApiCall]:
        return self.admit(link, inventory)

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return self.group_faults(link) | self.power_faults(link)
