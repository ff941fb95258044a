"""Creates a fleet with real calls, along with the evidence from which its traps can be seen."""

from dataclasses import replace
from functools import partial
from string import ascii_lowercase

from cloudenv.aws.account import Account
from cloudenv.aws.facts import Billing
from cloudenv.aws.fields import without_none
from cloudenv.aws.hardware import hardware
from cloudenv.aws.metrics import MetricHistory
from cloudenv.aws.names import START_TIME, arn, node_id
from cloudenv.aws.prices import SPOT
from cloudenv.aws.timers import DAY
from cloudenv.errors import TaskError
from cloudenv.fleet.account.calls import resize
from cloudenv.fleet.account.cooldown import Cooldown
from cloudenv.fleet.account.metrics import FleetMetrics
from cloudenv.fleet.account.presence import Fleet
from cloudenv.fleet.account.readings import NODE_KINDS, read
from cloudenv.fleet.kinds.asset import Asset
from cloudenv.fleet.kinds.capacity import Provisioned, Stream, Table
from cloudenv.fleet.kinds.compute import Cache, Database, Instance, Machine
from cloudenv.fleet.kinds.network import Address, NatGateway
from cloudenv.fleet.kinds.storage import Snapshot, Volume
from cloudenv.fleet.rules import CRITICAL_TAG, DEFAULT_SLA_MAX_CPU, DEPRECATED_TAG
from cloudenv.fleet.solver import Plan, best_plan
from cloudenv.fleet.survey import Survey
from cloudenv.fleet.verdict.commitments import precedence
from cloudenv.graph.edge import Dependencies
from cloudenv.models import Json
from cloudenv.tasks.setup.calls import tag_list
from cloudenv.tasks.setup.networks import DefaultVpc

_MOST_BEHIND_A_GATEWAY = 2
_PORTS = {"instance": 443, "postgres": 5432, "mysql": 3306, "cache": 6379}
_KEY = {
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
}


def build_fleet(account: Account, survey: Survey) -> Fleet:
    """Also makes the account refuse, from now on, to create anything that has no price."""
    billing = Billing(survey.prices, refuses_unpriced=True)
    account.facts = account.facts.plus(billing)
    builder = _Builder(account, survey)
    ids = {
        name: node_id(NODE_KINDS[asset.KIND], builder.aws_id(asset), asset.region)
        for name, asset in survey.assets.items()
    }
    builder.open_ports()
    plan = best_plan(survey)
    builder.lay_networks(plan)
    fleet = Fleet(survey, ids, builder.images)
    by_key = {
        (builder.images.get(name, ids[name]), asset.region): asset for name, asset in survey.assets.items()
    }
    workloads = {image: name for name, image in builder.images.items()}
    account.facts = account.facts.plus(
        replace(billing, cover_order=partial(_cover_order, survey, plan, workloads)),
        MetricHistory(FleetMetrics(by_key, account.now - START_TIME)),
        Dependencies(fleet.dependencies),
    )
    if survey.rules.cooldowns:
        readings = {name: read(account.inventory.get(id)) for name, id in ids.items()}
        sizes = {name: reading.size for name, reading in readings.items() if reading}
        account.facts = account.facts.plus(Cooldown(fleet, sizes))
    return fleet


def _cover_order(survey: Survey, plan: Plan, workloads: dict[str, str], image: str, size: str) -> int:
    """Makes the bill show a reservation's discount on the workload that the verdict gives it to."""
    return precedence(survey, plan, workloads[image], size) if image in workloads else 0


def _evidence_tags(survey: Survey, asset: Asset) -> dict[str, str]:
    tags = {"Name": asset.name, **asset.tags, **(CRITICAL_TAG if asset.critical else {})}
    if isinstance(asset, Machine) and asset.sla_max_cpu != DEFAULT_SLA_MAX_CPU:
        tags["SlaMaxCpu"] = f"{asset.sla_max_cpu:g}"
    if isinstance(asset, Instance):
        tags |= DEPRECATED_TAG if asset.deprecated else {}
        tags |= {"DependsOn": " ".join(asset.depends_on)} if asset.depends_on else {}
        tags |= {"Stateful": "true"} if survey.data_volumes(asset) else {}
    return tags


class _Builder:
    def __init__(self, account: Account, survey: Survey) -> None:
        self._account, self._survey = account, survey
        self._aws_ids: dict[str, str] = {}
        self._groups: dict[str, str] = {}
        self._subnets: dict[str, Json] = {}
        self.images: dict[str, str] = {}

    def aws_id(self, asset: Asset) -> str:
        """Creates the asset, unless something that needed it already has."""
        if asset.name not in self._aws_ids:
            self._aws_ids[asset.name] = self._create(asset)
        return self._aws_ids[asset.name]

    def open_ports(self) -> None:
        """Each dependency admits the security groups of its dependents."""
        assets = self._survey.assets
        for name, dependents in self._survey.dependents.items():
            asset = assets[name]
            groups = [
                {"GroupId": self._groups[each]} for each in dependents if assets[each].region == asset.region
            ]
            if groups:
                port = _PORTS[asset.engine if isinstance(asset, Database) else asset.KIND]
                rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "UserIdGroupPairs": groups}
                self._call(
                    asset,
                    "ec2",
                    "AuthorizeSecurityGroupIngress",
                    GroupId=self._groups[name],
                    IpPermissions=[rule],
                )

    def lay_networks(self, plan: Plan) -> None:
        """Each address gets a way to the internet, and each NAT gateway that has traffic, a source for it."""
        for region in dict.fromkeys(
            each.region for each in self._survey.assets.values() if isinstance(each, Machine | NatGateway)
        ):
            vpc, assets = DefaultVpc(self._account, region), self._survey.assets.values()
            here = [each for each in assets if each.region == region]
            vpc.admit_own_members()
            if any(isinstance(each, Address) and each.holder for each in here):
                vpc.connect_to_internet()
            gateways = [each for each in here if isinstance(each, NatGateway) and each.used_mbps.peak]
            clients = self._clients_of_gateways(here, plan)
            for number, gateway in enumerate(gateways):
                behind = clients[number :: len(gateways)][:_MOST_BEHIND_A_GATEWAY]
                behind = [each for each in behind if each.name not in plan] or behind[:1]
                vpc.put_behind(self.aws_id(gateway), gateway.name, list(map(self.aws_id, behind)))

    def _clients_of_gateways(self, assets: list[Asset], plan: Plan) -> list[Asset]:
        """Live instances with no address, which need not be replaced. Those with no saving to make come first."""
        survey = self._survey
        clients: list[Asset] = [
            each
            for each in assets
            if isinstance(each, Instance)
            and survey.why_needed(each)
            and not any(isinstance(part, Address) for part in survey.attached[each.name])
            and not (each.name in plan and plan[each.name].terms == SPOT)
        ]
        return sorted(clients, key=lambda each: each.name in plan)

    def _call(self, asset: Asset, service: str, operation: str, **payload: object) -> Json:
        """Made as long ago as the asset is old, so that AWS's own dates show its age."""
        given = without_none(payload)
        with self._account.clock.set_to(self._account.now - asset.age_days * DAY):
            return self._account.call(service, operation, given, region=asset.region, authorized=True)

    def _tags(self, asset: Asset) -> list[Json]:
        return tag_list(_evidence_tags(self._survey, asset))

    def _ec2(self, asset: Asset, operation: str, resource_type: str, **payload: object) -> Json:
        tags = [{"ResourceType": resource_type, "Tags": self._tags(asset)}]
        return self._call(asset, "ec2", operation, TagSpecifications=tags, **payload)

    def _subnet(self, asset: Asset) -> Json:
        """The region's first. No subnet gives out public addresses, so a relaunched instance costs no more."""
        if asset.region not in self._subnets:
            described = self._call(asset, "ec2", "DescribeSubnets")["Subnets"]
            subnets = [each for each in described if each["DefaultForAz"]]
            for subnet in subnets:
                private = {"SubnetId": subnet["SubnetId"], "MapPublicIpOnLaunch": {"Value": False}}
                self._call(asset, "ec2", "ModifySubnetAttribute", **private)
            self._subnets[asset.region] = min(subnets, key=lambda each: each["AvailabilityZone"])
        return self._subnets[asset.region]

    def _security_groups(self, asset: Asset) -> list[str] | None:
        if not self._survey.dependents[asset.name] and not asset.dependencies:
            return None
        group = {"GroupName": f"{asset.name}-sg", "Description": f"Traffic of {asset.name}"}
        self._groups[asset.name] = self._call(asset, "ec2", "CreateSecurityGroup", **group)["GroupId"]
        return [self._groups[asset.name]]

    def _create(self, asset: Asset) -> str:
        match asset:
            case Instance():
                return self._instance(asset)
            case Volume():
                return self._volume(asset)
            case Snapshot():
                return self._snapshot(asset)
            case Address():
                return self._address(asset)
            case NatGateway():
                return self._nat_gateway(asset)
            case Database():
                self._database(asset)
            case Cache():
                self._cache(asset)
            case Provisioned():
                self._provisioned(asset)
        return asset.name

    def _instance(self, asset: Instance) -> str:
        image = {"Name": f"{asset.name}-image", "Architecture": hardware(asset.type).architecture}
        self.images[asset.name] = self._call(asset, "ec2", "RegisterImage", **image)["ImageId"]
        launch = {
            "ImageId": self.images[asset.name],
            "InstanceType": asset.type,
            "MinCount": 1,
            "MaxCount": 1,
        }
        network = {
            "SubnetId": self._subnet(asset)["SubnetId"],
            "SecurityGroupIds": self._security_groups(asset),
        }
        return str(
            self._ec2(asset, "RunInstances", "instance", **launch, **network)["Instances"][0]["InstanceId"]
        )

    def _volume(self, asset: Volume) -> str:
        shape = {
            "VolumeType": asset.type,
            "Size": asset.size_gb,
            "Iops": asset.iops,
            "Throughput": asset.throughput,
        }
        zone = self._subnet(asset)["AvailabilityZone"]
        id = str(self._ec2(asset, "CreateVolume", "volume", AvailabilityZone=zone, **shape)["VolumeId"])
        if asset.attached_to:
            holder = self._survey.assets[asset.attached_to]
            device = "/dev/sd" + ascii_lowercase[5 + self._survey.data_volumes(holder).index(asset.name)]
            self._call(
                asset, "ec2", "AttachVolume", VolumeId=id, InstanceId=self.aws_id(holder), Device=device
            )
        return id

    def _snapshot(self, asset: Snapshot) -> str:
        zone = self._subnet(asset)["AvailabilityZone"]
        volume = self._call(asset, "ec2", "CreateVolume", AvailabilityZone=zone, Size=asset.size_gb)
        source = volume["VolumeId"]
        id = str(self._ec2(asset, "CreateSnapshot", "snapshot", VolumeId=source)["SnapshotId"])
        self._call(asset, "ec2", "DeleteVolume", VolumeId=source)
        return id

    def _address(self, asset: Address) -> str:
        id = str(self._ec2(asset, "AllocateAddress", "elastic-ip", Domain="vpc")["AllocationId"])
        holder = self._survey.assets.get(asset.attached_to or "")
        if isinstance(holder, Instance):
            self._call(asset, "ec2", "AssociateAddress", AllocationId=id, InstanceId=self.aws_id(holder))
        return id

    def _nat_gateway(self, asset: NatGateway) -> str:
        [address] = self._survey.attached[asset.name]
        network = {"SubnetId": self._subnet(asset)["SubnetId"], "AllocationId": self.aws_id(address)}
        return str(
            self._ec2(asset, "CreateNatGateway", "natgateway", **network)["NatGateway"]["NatGatewayId"]
        )

    def _database(self, asset: Database) -> None:
        kind = {"DBInstanceIdentifier": asset.name, "DBInstanceClass": asset.type, "Engine": asset.engine}
        storage = {"AllocatedStorage": asset.storage_gb, "StorageType": "gp2"}
        login = {"MasterUsername": "dbadmin", "MasterUserPassword": "not-a-real-password"}
        network = {
            "PubliclyAccessible": False,
            "VpcSecurityGroupIds": self._security_groups(asset),
            "DBSubnetGroupName": DefaultVpc(self._account, asset.region).subnet_group("rds"),
        }
        self._call(
            asset, "rds", "CreateDBInstance", **kind, **storage, **login, **network, Tags=self._tags(asset)
        )

    def _cache(self, asset: Cache) -> None:
        kind = {
            "CacheClusterId": asset.name,
            "CacheNodeType": asset.type,
            "Engine": "redis",
            "NumCacheNodes": 1,
        }
        groups = self._security_groups(asset)
        self._call(
            asset,
            "elasticache",
            "CreateCacheCluster",
            **kind,
            SecurityGroupIds=groups,
            CacheSubnetGroupName=DefaultVpc(self._account, asset.region).subnet_group("elasticache"),
            Tags=self._tags(asset),
        )

    def _provisioned(self, asset: Provisioned) -> None:
        service = NODE_KINDS[asset.KIND]
        existing = read(self._account.inventory.get(node_id(service, asset.name, asset.region)))
        if asset.in_pipeline != bool(existing):
            has = "has" if existing else "has no"
            raise TaskError(f"in_pipeline is wrong, since the pipeline {has} {asset.KIND} {asset.name}")
        if isinstance(asset, Stream):
            if not existing:
                self._call(asset, service, "CreateStream", StreamName=asset.name, ShardCount=asset.shards)
            elif existing.size != asset.size:
                resize(lambda *call: self._account.call(*call, region=asset.region), existing, asset.size)
            tags = _evidence_tags(self._survey, asset)
            self._call(asset, service, "AddTagsToStream", StreamName=asset.name, Tags=tags)
        elif isinstance(asset, Table):
            units = {"ReadCapacityUnits": asset.read_capacity, "WriteCapacityUnits": asset.write_capacity}
            billing = {"TableName": asset.name, "BillingMode": "PROVISIONED", "ProvisionedThroughput": units}
            if not existing:
                self._call(asset, service, "CreateTable", **billing, **_KEY)
            elif existing.size != asset.size:
                self._call(asset, service, "UpdateTable", **billing)
            table = arn(service, f"table/{asset.name}", asset.region)
            self._call(asset, service, "TagResource", ResourceArn=table, Tags=self._tags(asset))
