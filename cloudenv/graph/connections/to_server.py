"""A function in a VPC, or a pool's program, writes to a database or uses a cache."""

from dataclasses import dataclass

from cloudenv.aws.account import Account
from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import host_of
from cloudenv.graph.api_call import ApiCall
from cloudenv.graph.connections.function_call import FunctionCall
from cloudenv.graph.connections.ingress import Admitted
from cloudenv.graph.context import CheckContext, context_of
from cloudenv.graph.functions import interfaces_of
from cloudenv.graph.kind import Edit, RequiredEdge
from cloudenv.graph.network import INTERNET, AccountNetwork
from cloudenv.graph.route import Route
from cloudenv.graph.web import replicas
from cloudenv.models import Json
from cloudenv.network import obstacle
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.resource import Resource

TIMED_OUT = "ConnectionTimedOut"


@dataclass(frozen=True)
class ToServer(Admitted, FunctionCall):
    client: str
    server: str
    acts_as = None

    def __post_init__(self) -> None:
        action = "rds-db:connect" if self.server == "rds" else "elasticache:Connect"
        vars(self).update(source=self.client, target=self.server, action=action)

    @property
    def carries_events(self) -> bool:
        return self.server == "rds"

    def address(self, target: Resource) -> str:
        return host_of(self.server, target.name, target.region)

    def _at(self, context: CheckContext, address: str) -> Resource | None:
        found = context.inventory.get(f"{self.server}:{address.partition('.')[0]}")
        return found if found and self.address(found) == address else None

    def misnamed(self, target: Resource, name: str) -> str:
        return host_of(self.server, name, target.region)

    def refusal(self, context: CheckContext, route: Route, event: Json) -> AwsError | None:
        server, network = route.target, AccountNetwork(context.inventory, context.ignoring)
        where = f"connection to {self.address(server)}, port {server.config['port']}, failed"
        if why := self._unreachable(network, route.source, server):
            return replicas.Hindrance(TIMED_OUT, f"{where}: timeout expired", why)
        if server.config.get("replica_of"):
            return AwsError("ReadOnlySqlTransaction", "cannot execute INSERT in a read-only transaction")
        link = route.config["link"]
        if link.login and self._password(context, link, route.source) != server.passwords[0][1]:
            return AwsError("OperationalError", f'{where}: password authentication failed for user "app"')
        return None

    def _unreachable(self, network: AccountNetwork, client: Resource, server: Resource) -> str | None:
        if server.config["state"] != "available":
            return f"{server.id} is {server.config['state']}"
        own = (
            interfaces_of(network, client)
            if client.kind == "lambda"
            else [replicas.interface_of(network, client)]
        )
        if not (ends := network.interfaces(server)):
            return f"{server.id} is in no subnet"
        found = (
            obstacle(network, each or INTERNET, ends[0], server.config["port"]) for each in own or [None]
        )
        return next(filter(None, found), None)

    def _password(self, context: CheckContext, link: RequiredEdge, client: Resource) -> str | None:
        """Its digest, from whichever secret the client is set up to read."""
        program = replicas.program_of(context, client)
        for each in (each for each in (program.links if program else ()) if each.target == link.login):
            assert isinstance(each.kind, FunctionCall)
            try:
                secret = each.kind.resolve(context, each, client).target
            except AwsError:
                return None
            version = client.config.get("secret_versions", {}).get(each.variable) or secret.config["version"]
            return dict(secret.passwords).get(version)
        return None

    def deliver(self, account: Account, route: Route, event: Json) -> Json:
        """No call can read what a database holds, so only the ledger keeps it."""
        if error := self.refusal(context_of(account), route, event):
            raise error
        self.crossed(account, route, event, event.get("body") or route.config["link"].sample.body)
        return {}

    def wire(self, link: RequiredEdge, inventory: Inventory) -> list[ApiCall]:
        return [*self.admit(link, inventory), *super().wire(link, inventory)]

    def wiring_faults(self, link: RequiredEdge, decoy: str) -> dict[str, Edit]:
        return super().wiring_faults(link, decoy) | self.group_faults(link) | self.power_faults(link)
