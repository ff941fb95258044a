"""A function reads a secret."""

from cloudenv.aws.inventory import Inventory
from cloudenv.graph.connection import Edit, Route
from cloudenv.graph.connections._function_call import FunctionCall
from cloudenv.graph.link import Link
from cloudenv.graph.request import Request
from cloudenv.models import Json


class FunctionToSecret(FunctionCall):
    target = "secretsmanager"
    action = "secretsmanager:GetSecretValue"

    def request(self, route: Route, event: Json) -> Request:
        return Request("secretsmanager", "GetSecretValue", {"SecretId": route.target.arn})

    def obstacle(self, route: Route, event: Json) -> str | None:
        if route.target.config["marked_for_deletion"]:
            return f"{route.target.id} is marked for deletion"
        return None if route.target.config["version"] else f"{route.target.id} has no value"

    def wiring_faults(self, link: Link, decoy: str) -> dict[str, Edit]:
        def keep(link: Link, inventory: Inventory, operation: str = "RestoreSecret") -> list[Request]:
            return [Request("secretsmanager", operation, {"SecretId": link.target_name})]

        return super().wiring_faults(link, decoy) | self.rewirings(
            link, keep, deleted_secret={"operation": "DeleteSecret"}
        )
