"""REST APIs. cloudenv.graph answers TestInvokeMethod, which is how a request is sent through one."""

from collections.abc import Iterator
from typing import Any

from moto.apigateway.models import APIGatewayBackend, RestAPI

from cloudenv.aws.account import Account
from cloudenv.aws.emulator.world import silence
from cloudenv.aws.inventory import Resource
from cloudenv.aws.names import node_id
from cloudenv.aws.services import reads


@reads(APIGatewayBackend)
def _read(account: Account, backend: Any) -> Iterator[Resource]:
    region = backend.region_name
    taken = set()
    for id, api in backend.apis.items():
        methods = [
            {
                "resource_id": resource.id,
                "path": resource.get_path(),
                "method": name,
                "integration": getattr(method.method_integration, "integration_type", None),
                "uri": getattr(method.method_integration, "uri", None),
                "role": getattr(method.method_integration, "credentials", None),
            }
            for resource in api.resources.values()
            for name, method in resource.resource_methods.items()
        ]
        name = id if api.name in taken else api.name  # two APIs may share a name
        taken.add(name)
        arn = f"arn:aws:apigateway:{region}::/restapis/{id}"
        config = {"api_id": id, "root_id": api.root_resource_id, "methods": methods, "tags": api.tags}
        yield Resource(node_id("apigateway", name, region), "apigateway", name, arn, region, config)


# It would register the stage's URLs with the `requests` library for the whole process.
silence(RestAPI, "update_integration_mocks")
