"""Builds the account that every case is part of, and plays its past."""

import json
from typing import Any

from cloudenv.aws.account import Account
from cloudenv.aws.json_calls import make_call
from cloudenv.aws.names import DEFAULT_REGION, ROOT_ARN, role_arn
from cloudenv.aws.stock_images import stock_image
from cloudenv.aws.timers import DAY
from cloudenv.bills import standards
from cloudenv.bills.spec import OPERATOR
from cloudenv.models import Json

AGE_DAYS = 500
ANYWHERE, DOMAIN = "0.0.0.0/0", "corp.internal"
_OPERATORS_RIGHTS = (
    "autoscaling:Describe* ce:Get* cloudtrail:LookupEvents cloudwatch:Describe* cloudwatch:Get* cloudwatch:List* "
    "dynamodb:Describe* dynamodb:List* ec2:Describe* iam:Get* iam:List* lambda:Get* lambda:List* logs:Describe* "
    "logs:Filter* logs:Get* logs:StartQuery pricing:* route53:Get* route53:List* s3:Get* s3:List* sqs:Get* sqs:List* "
    "ssm:Describe* ssm:Get* tag:Get* "
    "autoscaling:StartInstanceRefresh autoscaling:UpdateAutoScalingGroup dynamodb:UpdateTable "
    "ec2:CreateLaunchTemplateVersion ec2:CreateSnapshot ec2:CreateTags ec2:CreateVpcEndpoint ec2:DeleteSnapshot "
    "ec2:DeleteVpcEndpoints ec2:ModifyInstanceAttribute ec2:ModifyLaunchTemplate ec2:ModifyVpcEndpoint "
    "ec2:PurchaseReservedInstancesOffering ec2:ReplaceRoute ec2:StartInstances ec2:StopInstances "
    "ec2:TerminateInstances lambda:UpdateFunctionConfiguration logs:DeleteRetentionPolicy logs:PutRetentionPolicy "
    "s3:PutLifecycleConfiguration sqs:SetQueueAttributes"
)


class Company:
    """`call` acts at once, when the account is opened. `later` and `log` plan what `play_the_past` then does."""

    def __init__(self, account: Account) -> None:
        self.account, self.start = account, account.now + AGE_DAYS * DAY
        self._past: list[tuple[float, str, Json]] = []
        self._subnets = 0
        self.vpc = self.call("ec2 CreateVpc", CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        internet = self.call("ec2 CreateInternetGateway")["InternetGateway"]["InternetGatewayId"]
        self.call("ec2 AttachInternetGateway", InternetGatewayId=internet, VpcId=self.vpc)
        self.public = {zone: self.subnet("public", zone, GatewayId=internet) for zone in "ab"}
        self.registered: list[str] = []  # the public addresses that the partner admits
        self.gateways = {zone: self._nat_gateway(subnet) for zone, (subnet, _) in self.public.items()}
        self.private = {
            zone: self.subnet("private", zone, NatGatewayId=id)[0] for zone, id in self.gateways.items()
        }
        self.zone = self.call(
            "route53 CreateHostedZone",
            Name=DOMAIN,
            CallerReference=DOMAIN,
            VPC={"VPCRegion": DEFAULT_REGION, "VPCId": self.vpc},
            HostedZoneConfig={"PrivateZone": True},
        )["HostedZone"]["Id"]
        for group in (standards.CHANGE_LOG, standards.SUPPORT_LOG, standards.LEGAL_LOG):
            self.log_group(group, None)
        self.log_group(standards.DNS_LOG)
        self.call("s3 CreateBucket", Bucket=standards.HANDBOOK_BUCKET)
        self.role(OPERATOR, {"AWS": ROOT_ARN}, _OPERATORS_RIGHTS)

    def call(self, call: str, /, **payload: Any) -> Json:
        service, operation = call.split()
        return make_call(self.account, service, operation, payload)

    def later(self, days_ago: float, call: str, /, **payload: Any) -> None:
        self._past.append((self.start - int(days_ago * DAY), call, payload))

    def log(self, days_ago: float, group: str, text: str) -> None:
        event = {"timestamp": int(self.start - int(days_ago * DAY)) * 1000, "message": text}
        self.later(days_ago, "logs PutLogEvents", logGroupName=group, logStreamName="main", logEvents=[event])

    def note(self, days_ago: float, text: str) -> None:
        """An entry in the change log."""
        self.log(days_ago, standards.CHANGE_LOG, text)

    def look_up(self, days_ago: float, name: str, source: str) -> None:
        """An entry in the DNS query log, with some of Route 53's fields. `source` is the client's address."""
        query = {"query_name": f"{name}.", "query_type": "A", "rcode": "NOERROR", "srcaddr": source}
        self.log(days_ago, standards.DNS_LOG, json.dumps(query))

    def play_the_past(self) -> None:
        handbook = standards.HANDBOOK.format(", ".join(sorted(self.registered)))
        self.call("s3 PutObject", Bucket=standards.HANDBOOK_BUCKET, Key=standards.HANDBOOK_KEY, Body=handbook)
        for time, call, payload in sorted(self._past, key=lambda each: each[0]):
            self._run_until(time)
            self.call(call, **payload)
        self._run_until(self.start)

    def _run_until(self, time: float) -> None:
        while self.account.now < time:
            self.account.advance(time - self.account.now, more_to_come=True)

    def log_group(self, name: str, days: int | None = standards.LOG_DAYS) -> str:
        self.call("logs CreateLogGroup", logGroupName=name)
        self.call("logs CreateLogStream", logGroupName=name, logStreamName="main")
        if days:
            self.call("logs PutRetentionPolicy", logGroupName=name, retentionInDays=days)
        return name

    def subnet(self, name: str, zone: str, **way_out: str) -> tuple[str, str]:
        """Its id, and that of its own route table."""
        self._subnets += 1
        subnet = self.call(
            "ec2 CreateSubnet",
            VpcId=self.vpc,
            CidrBlock=f"10.0.{self._subnets}.0/24",
            AvailabilityZone=DEFAULT_REGION + zone,
            TagSpecifications=tagged("subnet", Name=f"{name}-{zone}"),
        )["Subnet"]["SubnetId"]
        table = self.call("ec2 CreateRouteTable", VpcId=self.vpc)["RouteTable"]["RouteTableId"]
        self.call("ec2 AssociateRouteTable", RouteTableId=table, SubnetId=subnet)
        self.call("ec2 CreateRoute", RouteTableId=table, DestinationCidrBlock=ANYWHERE, **way_out)
        return subnet, table

    def _nat_gateway(self, subnet: str) -> str:
        address = self.call("ec2 AllocateAddress", Domain="vpc")
        self.registered.append(address["PublicIp"])
        gateway = self.call("ec2 CreateNatGateway", SubnetId=subnet, AllocationId=address["AllocationId"])
        return str(gateway["NatGateway"]["NatGatewayId"])

    def launch(self, name: str, size: str, subnet: str, tags: Json, **more: Any) -> Json:
        """Every host has a name in the private zone."""
        [instance] = self.call(
            "ec2 RunInstances",
            ImageId=stock_image(DEFAULT_REGION),
            InstanceType=size,
            SubnetId=subnet,
            MinCount=1,
            MaxCount=1,
            TagSpecifications=tagged("instance", Name=name, **tags),
            **more,
        )["Instances"]
        self.record(name, "A", instance["PrivateIpAddress"])
        return dict(instance)

    def record(self, name: str, kind: str, *values: str) -> None:
        answers = [{"Value": each} for each in values]
        record = {"Name": f"{name}.{DOMAIN}", "Type": kind, "TTL": 300, "ResourceRecords": answers}
        changes = {"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]}
        self.call("route53 ChangeResourceRecordSets", HostedZoneId=self.zone, ChangeBatch=changes)

    def reserve(self, days_ago: float, size: str, count: int = 1, zone: str = "") -> None:
        purchase = purchase_of(self.account, size, count, zone)
        self.later(days_ago, "ec2 PurchaseReservedInstancesOffering", **purchase)

    def role(self, name: str, trusted: Json, actions: str, resource: str = "*") -> str:
        trust = _policy(Principal=trusted, Action="sts:AssumeRole")
        self.call("iam CreateRole", RoleName=name, AssumeRolePolicyDocument=trust)
        rights = _policy(Action=actions.split(), Resource=resource)
        self.call("iam PutRolePolicy", RoleName=name, PolicyName="work", PolicyDocument=rights)
        return role_arn(name)


def tagged(kind: str, /, **tags: str) -> list[Json]:
    return [{"ResourceType": kind, "Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}]


def purchase_of(account: Account, size: str, count: int, zone: str = "") -> Json:
    asked = {"InstanceType": size} | ({"AvailabilityZone": DEFAULT_REGION + zone} if zone else {})
    offers = account.call("ec2", "DescribeReservedInstancesOfferings", asked)
    [offer] = offers["ReservedInstancesOfferings"]
    return {"ReservedInstancesOfferingId": offer["ReservedInstancesOfferingId"], "InstanceCount": count}


def _policy(**statement: Any) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})
