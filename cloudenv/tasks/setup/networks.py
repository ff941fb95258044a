"""What tasks add to a default VPC: private subnets, and the ways out of them.

These calls draw their ids apart from the task's others, so adding one changes no other resource's id.
"""

from collections.abc import Sequence
from ipaddress import ip_network

from cloudenv.aws.account import Account
from cloudenv.aws.names import DEFAULT_REGION
from cloudenv.graph.api_call import ApiCall
from cloudenv.models import Json
from cloudenv.resources.inventory import Inventory

ANYWHERE = "0.0.0.0/0"
_UNUSED = "172.31.128.0/17"  # by the default subnets
_SUBNET_GROUP, _ENDPOINTS_GROUP = "data", "endpoints"
_BY_A_GATEWAY = ("s3", "dynamodb")


def tcp_from(cidr: str, port: int) -> Json:
    """A security group's rule."""
    return {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": [{"CidrIp": cidr}]}


def interface_endpoint(vpc: str, service: str, subnets: list[str], group: str) -> ApiCall:
    named = {
        "VpcId": vpc,
        "ServiceName": f"com.amazonaws.{DEFAULT_REGION}.{service}",
        "VpcEndpointType": "Interface",
    }
    return ApiCall(
        "ec2",
        "CreateVpcEndpoint",
        named | {"SubnetIds": subnets, "SecurityGroupIds": [group], "PrivateDnsEnabled": True},
    )


def group_for_endpoints(inventory: Inventory) -> str:
    """The id of the security group that all interface endpoints share, or "" before it is made."""
    groups = inventory.of_kind("security-group")
    return next((each.name for each in groups if each.config["name"] == _ENDPOINTS_GROUP), "")


class DefaultVpc:
    def __init__(self, account: Account, region: str) -> None:
        self._account, self._region = account, region

    def subnet_group(self, service: str) -> str:
        """For `rds` or `elasticache`: private subnets in two zones, with no way out."""
        inventory = self._account.inventory
        if not any(
            each.region == self._region and each.config["subnets"] for each in inventory.of_kind(service)
        ):
            subnets = [each for each in inventory.of_kind("subnet") if each.region == self._region]
            ids = [each.name for each in subnets if each.config["tags"].get("Name") == _SUBNET_GROUP]
            ids = ids or self._private_subnets(_SUBNET_GROUP, zones=2)[1]
            kind = "DB" if service == "rds" else "Cache"
            group = {
                f"{kind}SubnetGroupName": _SUBNET_GROUP,
                f"{kind}SubnetGroupDescription": "Private subnets",
            }
            self._call(f"Create{kind}SubnetGroup", service, **group, SubnetIds=ids)
        return _SUBNET_GROUP

    def admit_own_members(self) -> None:
        """The rule that the default security group has on AWS, and lacks in moto."""
        groups = self._account.inventory.of_kind("security-group")
        id = next(each.name for each in groups if each.region == self._region and not each.listed)
        rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": id}]}
        self._call("AuthorizeSecurityGroupIngress", GroupId=id, IpPermissions=[rule])

    def connect_to_internet(self) -> None:
        """The default subnets become public ones, as they are on AWS."""
        subnet = self._default_subnets()[0]
        gateway = self._call("CreateInternetGateway")["InternetGateway"]["InternetGatewayId"]
        self._call("AttachInternetGateway", InternetGatewayId=gateway, VpcId=subnet["VpcId"])
        main = [{"Name": "association.main", "Values": ["true"]}]
        table = self._call("DescribeRouteTables", Filters=main)["RouteTables"][0]["RouteTableId"]
        self._call("CreateRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, GatewayId=gateway)

    @property
    def id(self) -> str:
        return str(self._default_subnets()[0]["VpcId"])

    def public_subnets(self) -> list[str]:
        if not self._account.inventory.of_kind("internet-gateway"):
            self.connect_to_internet()
        return [each["SubnetId"] for each in self._default_subnets()[:2]]

    def own_subnets(self, name: str, endpoints: Sequence[str] | None) -> list[str]:
        """Private ones with their own route table and ACL. Their way out is a NAT gateway, or else those endpoints."""
        table, subnets = self._private_subnets(f"{name}-private", zones=2)
        self._give_an_acl(subnets)
        if endpoints is None:
            self._call(
                "CreateRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, NatGatewayId=self._nat()
            )
        for service in dict.fromkeys(endpoints or ()):
            self._reach(service, table, subnets)
        return subnets

    def _give_an_acl(self, subnets: Sequence[str]) -> None:
        acl = self._call("CreateNetworkAcl", VpcId=self.id)["NetworkAcl"]["NetworkAclId"]
        anything = {"RuleNumber": 100, "Protocol": "-1", "RuleAction": "allow", "CidrBlock": ANYWHERE}
        for egress in (False, True):
            self._call("CreateNetworkAclEntry", NetworkAclId=acl, Egress=egress, **anything)
        for each in self._call("DescribeNetworkAcls")["NetworkAcls"]:
            for tie in (tie for tie in each["Associations"] if tie["SubnetId"] in subnets):
                self._call(
                    "ReplaceNetworkAclAssociation",
                    AssociationId=tie["NetworkAclAssociationId"],
                    NetworkAclId=acl,
                )

    def _nat(self) -> str:
        if not self._account.inventory.of_kind("nat-gateway"):
            address = self._call("AllocateAddress")["AllocationId"]
            self._call("CreateNatGateway", SubnetId=self.public_subnets()[0], AllocationId=address)
        return self._account.inventory.of_kind("nat-gateway")[0].name

    def _reach(self, service: str, table: str, subnets: list[str]) -> None:
        inventory, name = self._account.inventory, f"com.amazonaws.{self._region}.{service}"
        if service in _BY_A_GATEWAY:
            self._call(
                "CreateVpcEndpoint",
                VpcId=self.id,
                ServiceName=name,
                RouteTableIds=[table],
                VpcEndpointType="Gateway",
            )
        elif not any(each.config["service"] == name for each in inventory.of_kind("vpc-endpoint")):
            endpoint = interface_endpoint(self.id, service, subnets, self._group_for_endpoints())
            self._call(endpoint.operation, **endpoint.payload)

    def _group_for_endpoints(self) -> str:
        if id := group_for_endpoints(self._account.inventory):
            return id
        made = self._call("CreateSecurityGroup", GroupName=_ENDPOINTS_GROUP, Description="HTTPS from the VPC")
        rule = tcp_from("172.31.0.0/16", 443)
        self._call("AuthorizeSecurityGroupIngress", GroupId=made["GroupId"], IpPermissions=[rule])
        return str(made["GroupId"])

    def put_behind(self, gateway: str, name: str, instances: Sequence[str]) -> None:
        """Gives a NAT gateway a private subnet, and each of the instances a second interface there."""
        table, [subnet] = self._private_subnets(f"behind-{name}", zones=1)
        self._call("CreateRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, NatGatewayId=gateway)
        for instance in instances:
            made = self._call(
                "CreateNetworkInterface", SubnetId=subnet, Description=f"The way out, through {name}"
            )
            interface = made["NetworkInterface"]["NetworkInterfaceId"]
            self._call(
                "AttachNetworkInterface", NetworkInterfaceId=interface, InstanceId=instance, DeviceIndex=1
            )

    def _private_subnets(self, name: str, zones: int) -> tuple[str, list[str]]:
        """Returns their route table too."""

        def named(kind: str) -> Json:
            return {"TagSpecifications": [{"ResourceType": kind, "Tags": [{"Key": "Name", "Value": name}]}]}

        beside, ids = self._default_subnets()[:zones], []
        vpc = beside[0]["VpcId"]
        made = self._call("CreateRouteTable", VpcId=vpc, **named("route-table"))
        table = made["RouteTable"]["RouteTableId"]
        for each in beside:
            place = {
                "VpcId": vpc,
                "AvailabilityZone": each["AvailabilityZone"],
                "CidrBlock": self._free_range(),
            }
            ids.append(self._call("CreateSubnet", **place, **named("subnet"))["Subnet"]["SubnetId"])
            self._call("AssociateRouteTable", RouteTableId=table, SubnetId=ids[-1])
        return table, ids

    def _free_range(self) -> str:
        """From the top down, where a task's own setup is least likely to want it."""
        subnets = self._account.inventory.of_kind("subnet")
        taken = sum(each.region == self._region and not each.config["default"] for each in subnets)
        return f"{ip_network(_UNUSED)[-64 * (taken + 1)]}/26"

    def _default_subnets(self) -> list[Json]:
        subnets = (each for each in self._call("DescribeSubnets")["Subnets"] if each["DefaultForAz"])
        return sorted(subnets, key=lambda each: each["AvailabilityZone"])

    def _call(self, operation: str, service: str = "ec2", /, **payload: object) -> Json:
        with self._account.keeping_later_ids():
            return self._account.call(service, operation, payload, region=self._region, authorized=True)
