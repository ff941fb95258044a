"""The copies that a pool runs, and those that it would start."""

import re
from collections.abc import Iterator
from typing import cast

from cloudenv.aws.errors import AwsError
from cloudenv.aws.names import ACCOUNT_ID, arn, node_id
from cloudenv.aws.stock_images import stock_ids
from cloudenv.graph.application import Application, Program
from cloudenv.graph.context import CheckContext
from cloudenv.graph.network import INTERNET, AccountNetwork
from cloudenv.graph.route import Caller
from cloudenv.network import Interface, obstacle, obstacle_to_service
from cloudenv.network.addresses import HTTPS
from cloudenv.resources.inventory import Inventory
from cloudenv.resources.pools import Launch, Pool, Replica, ReplicaConfig, Repository
from cloudenv.resources.resource import Resource

IN_ECR = re.compile(rf"{ACCOUNT_ID}\.dkr\.ecr\.([\w-]+)\.amazonaws\.com/([^:@]+)(?::([^@]+))?(?:@(.+))?")
_SETTING_UP, _PULLING = "ResourceInitializationError", "CannotPullContainerError"
_NO_WAY = "dial tcp: i/o timeout. Please check your task network configuration."


class Hindrance(AwsError):
    """AWS's own words are in `message`. `cause` says more, and is for the graph alone."""

    def __init__(self, code: str, message: str, cause: str = "") -> None:
        super().__init__(code, message)
        self.cause = cause or message


def _as_replica(inventory: Inventory, pool: Pool, config: ReplicaConfig) -> Replica:
    if profile := config["profile"]:
        roles = (each.arn for each in inventory.of_kind("iam") if profile in each.config["instance_profiles"])
        config = config | {"role": next(roles, None)}
    return Resource(pool.id, pool.service, pool.name, pool.arn, pool.region, config)


def running(inventory: Inventory, pool: Pool) -> Iterator[Replica]:
    """An instance is as it now is, whatever it was launched from."""
    for each in pool.config["running"]:
        if pool.kind == "ecs":
            yield _as_replica(inventory, pool, each)
            continue
        found = inventory.get(node_id("ec2", each["id"], pool.region))
        if found and found.config["state"] == "running":
            own = found.config
            place = {
                "subnets": [own["subnet"]],
                "address": own["private_ip"],
                "public": bool(own["public_ip"]),
            }
            kept = {name: own[name] for name in ("security_groups", "profile")}
            yield _as_replica(inventory, pool, cast(ReplicaConfig, {**each, **place, **kept}))


def fresh(inventory: Inventory, pool: Pool) -> list[Replica]:
    """The copies that it would start: one for each subnet with room, or else one that cannot start."""
    config = pool.config
    launch = {name: config[name] for name in Launch.__annotations__}  # type: ignore[literal-required]
    versions = ((name, version_at(inventory, address)) for name, address in config["secrets"].items())
    own = {
        "id": "",
        "address": None,
        "code_sha256": _code_of(inventory, pool) or "",
        "secret_versions": {name: each for name, each in versions if each},
        "started": 0.0,
        "outdated": False,
    }
    with_room = [[each] for each in config["subnets"] if each not in config["full_subnets"]]
    return [
        _as_replica(inventory, pool, cast(ReplicaConfig, launch | own | {"subnets": each}))
        for each in with_room or [config["subnets"][:1]]
    ]


def _code_of(inventory: Inventory, pool: Pool) -> str | None:
    if pool.kind == "ecs":
        name = pool.config["image"]  # which is all that is known of an image in another registry
        return _digest_of(inventory, name) if IN_ECR.fullmatch(name) else name
    image = inventory.get(node_id("image", pool.config["image"], pool.region))
    return str(image.config["lineage"][-1]) if image else None


def _digest_of(inventory: Inventory, image: str) -> str | None:
    named = IN_ECR.fullmatch(image)
    repository: Repository | None = inventory.get(node_id("ecr", named[2], named[1])) if named else None
    if not (named and repository):
        return None
    digest = named[4] or repository.config["tagged"].get(named[3] or "latest")
    return digest if digest in repository.config["digests"] else None


def secret_at(inventory: Inventory, address: str) -> Resource | None:
    """A secret's ARN may be followed by a key of its JSON. A parameter may be given by name."""
    if ":secretsmanager:" in address:
        return inventory.at(":".join(address.split(":")[:7]))
    return inventory.get(f"ssm:{address}") or (inventory.at(address) if ":ssm:" in address else None)


def version_at(inventory: Inventory, address: str) -> str | None:
    """The version that an address such as `<secret's ARN>:<key>:<stage>:<version>` names, if it exists."""
    secret = secret_at(inventory, address)
    if not secret or secret.config.get("marked_for_deletion"):
        return None
    stage, version, *_ = (*address.split(":")[8:], "", "") if secret.kind == "secretsmanager" else ("", "")
    found = version or (dict(secret.stages).get(stage) if stage else secret.config["version"])
    return str(found) if found else None


def program_of(context: CheckContext, replica: Resource) -> Program | None:
    return context.facts[Application].programs.get(replica.config["code_sha256"])


def caller_of(replica: Resource, role: str = "role") -> Caller:
    return Caller("ecs-tasks" if replica.kind == "ecs" else "ec2", replica, replica.config[role] or "none")


def interface_of(network: AccountNetwork, replica: Replica) -> Interface | None:
    config = replica.config
    found = (
        network.managed(replica.id, replica.region, each, config["security_groups"])
        for each in config["subnets"]
    )
    own = next(found, None)
    return own and own._replace(address=config["address"] or own.address, is_public=config["public"])


def cut_off(context: CheckContext, replica: Replica, service: str | None) -> str | None:
    """What keeps it from one of AWS's services, or from the internet if `service` is None."""
    network = AccountNetwork(context.inventory)
    own = interface_of(network, replica)
    if own is None or has_a_way_out(network, own):
        return None
    if service is None:
        return obstacle(network, own, INTERNET._replace(is_public=True), HTTPS)
    return obstacle_to_service(network, own, f"com.amazonaws.{replica.region}.{service}")


def has_a_way_out(network: AccountNetwork, own: Interface) -> bool:
    """A default VPC has no internet gateway here until one is made, so until then a public address is enough."""
    if not own.is_public or network.inventory.of_kind("internet-gateway"):
        return False
    subnet = own.subnet and network.inventory.get(node_id("subnet", own.subnet.id, own.region))
    return bool(subnet and subnet.config["default"])


def cannot_start(context: CheckContext, replica: Replica) -> Hindrance | None:
    pool, config = context.inventory.get(replica.id), replica.config
    if config["id"]:
        return None
    if pool and (full := [each for each in config["subnets"] if each in pool.config["full_subnets"]]):
        code = _SETTING_UP if replica.kind == "ecs" else "InsufficientFreeAddressesInSubnet"
        return Hindrance(code, f"There are not enough free addresses in subnet '{full[0]}'.")
    if replica.kind == "ecs":
        return next(_hindrances_to_a_task(context, replica), None)
    if config["code_sha256"] or config["image"] in stock_ids(replica.region):
        return None
    return Hindrance("InvalidAMIID.NotFound", f"The image id '[{config['image']}]' does not exist.")


def _hindrances_to_a_task(context: CheckContext, task: Replica) -> Iterator[Hindrance]:
    config, agent = task.config, caller_of(task, "execution_role")

    def denied(action: str, resource: str) -> str | None:
        if not config["execution_role"]:
            return "the task definition has no execution role"
        error = context.refuse(agent.principal, action, resource, task.region)
        return f"AccessDeniedException: {error.message}" if error else None

    def needing(
        code: str, doing: str, services: tuple[str, ...], *needs: tuple[str, str]
    ) -> Iterator[Hindrance]:
        for why in filter(None, (cut_off(context, task, each) for each in services)):
            yield Hindrance(code, f"{doing}: {_NO_WAY}", f"{doing}: {why}")
        yield from (Hindrance(code, f"{doing}: {refusal}") for each in needs if (refusal := denied(*each)))

    for role in ("execution_role", "role"):
        if config[role] and (error := caller_of(task, role).cannot_assume(context)):
            said = f"ECS was unable to assume the role '{caller_of(task, role).role}' that was provided for this task"
            yield Hindrance("AccessDenied", said, error.message)
    if not config["subnets"]:  # on an instance of the cluster's, whose own network and role are not looked at
        return
    for address in config["secrets"].values():
        doing = f"unable to pull secrets or registry auth: unable to retrieve {address}"
        secret = secret_at(context.inventory, address)
        service, action = (
            ("secretsmanager", "GetSecretValue")
            if ":secretsmanager:" in address
            else ("ssm", "GetParameters")
        )
        yield from needing(
            _SETTING_UP, doing, (service,), (f"{service}:{action}", secret.arn if secret else address)
        )
        if not version_at(context.inventory, address):
            yield Hindrance(_SETTING_UP, f"{doing}: it does not exist, or is marked for deletion")
    for image in (config["image"], *config["sidecars"]):
        doing = f"failed to resolve ref {image}"
        if named := IN_ECR.fullmatch(image):
            signing_in = "unable to pull secrets or registry auth: unable to retrieve ecr registry auth"
            yield from needing(_SETTING_UP, signing_in, ("ecr.api",), ("ecr:GetAuthorizationToken", "*"))
            repository = arn("ecr", f"repository/{named[2]}", named[1])
            pulls = ((f"ecr:{each}", repository) for each in ("BatchGetImage", "GetDownloadUrlForLayer"))
            yield from needing(_PULLING, doing, ("ecr.dkr", "s3"), *pulls)
            if not _digest_of(context.inventory, image):
                yield Hindrance(_PULLING, f"{doing}: not found")
        elif why := cut_off(context, task, None):
            yield Hindrance(_PULLING, f"{doing}: {_NO_WAY}", f"{doing}: {why}")
    if group := config["log_group"]:
        stream = arn("logs", f"log-group:{group}:log-stream:task", task.region)
        yield from needing(
            _SETTING_UP, "failed to validate logger args", ("logs",), ("logs:CreateLogStream", stream)
        )
    if (program := program_of(context, task)) and 0 < config["memory"] < program.megabytes:
        yield Hindrance("OutOfMemoryError", "Container killed due to memory usage")
