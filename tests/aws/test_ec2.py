import gc
import weakref

import pytest
from moto.ec2.models import EC2Backend

from cloudenv.aws.errors import AwsError
from cloudenv.aws.services.ec2.images import stock_image

IMAGE = stock_image("us-east-1")
SPOT = {"MarketType": "spot"}
ROOT_AND_ADDRESS = 0.8 + 3.6


def refusal(aws, **settings):
    with pytest.raises(AwsError) as raised:
        aws.launch(**settings)
    return raised.value.code


def volume(aws, **settings):
    return aws("ec2 CreateVolume", **{"AvailabilityZone": "us-east-1a", "Size": 100} | settings)["VolumeId"]


def private_subnet(aws):
    vpc = aws("ec2 CreateVpc", CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"]
    return aws("ec2 CreateSubnet", VpcId=vpc, CidrBlock="10.7.1.0/28")["Subnet"]["SubnetId"]


def reserve(aws, size, count=1):
    [offering] = aws("ec2 DescribeReservedInstancesOfferings", InstanceType=size)[
        "ReservedInstancesOfferings"
    ]
    order = {"ReservedInstancesOfferingId": offering["ReservedInstancesOfferingId"], "InstanceCount": count}
    return aws("ec2 PurchaseReservedInstancesOffering", **order)["ReservedInstancesId"]


def template(aws, **data):
    aws("ec2 CreateLaunchTemplate", LaunchTemplateName="web", LaunchTemplateData={"ImageId": IMAGE, **data})
    return {"LaunchTemplateName": "web", "Version": "1"}


def test_cost_follows_state(billed):
    id = billed.launch("m5.2xlarge")
    assert billed.cost(f"ec2:{id}") == 276.48
    assert billed.cost() == pytest.approx(276.48 + ROOT_AND_ADDRESS)
    billed("ec2 StopInstances", InstanceIds=[id])
    assert billed.cost() == 0.8
    billed("ec2 ModifyInstanceAttribute", InstanceId=id, Attribute="instanceType", Value="m5.large")
    billed("ec2 StartInstances", InstanceIds=[id])
    assert billed.cost(f"ec2:{id}") == 69.12
    billed("ec2 TerminateInstances", InstanceIds=[id])
    assert billed.cost() == 0
    [again] = billed("ec2 TerminateInstances", InstanceIds=[id])["TerminatingInstances"]
    assert again["CurrentState"]["Name"] == "terminated"


def test_every_region_has_stock_images_that_cost_nothing_and_are_not_ours(aws):
    images = aws.at("ap-south-1", "ec2 DescribeImages", Owners=["amazon"])["Images"]
    assert {each["Architecture"] for each in images} == {"x86_64", "arm64"}
    assert not list(aws.account.read_everything())
    assert aws.error("ec2 DeregisterImage", ImageId=IMAGE) == "AuthFailure"


def test_an_image_remembers_what_it_stems_from(aws):
    first = aws.launch()
    image = aws("ec2 CreateImage", InstanceId=first, Name="web")["ImageId"]
    assert aws.config(f"image:{image}")["source_instance"] == first
    [snapshot] = aws.account.inventory.of_kind("snapshot")
    assert snapshot.monthly_cost == 0.4
    assert aws.error("ec2 DeleteSnapshot", SnapshotId=snapshot.name) == "InvalidSnapshot.InUse"
    second = aws.launch(ImageId=image)
    aws("ec2 DeregisterImage", ImageId=image)
    assert aws.config(f"ec2:{second}")["lineage"] == [image, IMAGE]


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"ImageId": "ami-12345678"}, "InvalidAMIID.NotFound"),
        ({"size": "m5.huge"}, "InvalidParameterValue"),
        ({"size": "db.m5.large"}, "InvalidParameterValue"),
        ({"size": "m6g.large"}, "InvalidParameterValue"),
        ({"MinCount": 10**6, "MaxCount": 10**6}, "InstanceLimitExceeded"),
        ({"MinCount": 2}, "InvalidParameterValue"),
        ({"Ipv6AddressCount": 10**6}, "InvalidParameterValue"),
        ({"SecurityGroups": ["missing"]}, "InvalidGroup.NotFound"),
        ({"Placement": {"AvailabilityZone": "eu-west-1a"}}, "InvalidParameterValue"),
        ({"InstanceMarketOptions": SPOT | {"SpotOptions": {"MaxPrice": "0.000001"}}}, "SpotMaxPriceTooLow"),
        (
            {"BlockDeviceMappings": [{"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 1}}]},
            "InvalidBlockDeviceMapping",
        ),
        ({"DryRun": True}, "DryRunOperation"),
    ],
)
def test_a_refused_launch_leaves_nothing(aws, settings, code):
    assert refusal(aws, **settings) == code
    assert aws("ec2 DescribeInstances")["Reservations"] == []


def test_a_launch_gives_what_was_asked(aws):
    data = {"DeviceName": "/dev/sdf", "Ebs": {"VolumeSize": 50, "VolumeType": "gp3", "Iops": 4000}}
    named = template(aws, InstanceType="c5.large", BlockDeviceMappings=[data])
    instances = aws("ec2 RunInstances", LaunchTemplate=named, MinCount=1, MaxCount=2)["Instances"]
    assert [each["InstanceType"] for each in instances] == ["c5.large"] * 2
    assert [each.monthly_cost for each in aws.account.inventory.of_kind("volume")] == [0.8, 9, 0.8, 9]


def test_a_subnet_runs_out_of_addresses(aws):
    subnet = private_subnet(aws)
    assert refusal(aws, SubnetId=subnet, MinCount=12, MaxCount=12) == "InsufficientFreeAddressesInSubnet"
    config = aws.config(f"ec2:{aws.launch(SubnetId=subnet)}")
    assert (config["private_ip"], config["public_ip"]) == ("10.7.1.4", None)


def test_an_instances_state_decides_what_it_accepts(aws):
    id = aws.launch(DisableApiTermination=True, DisableApiStop=True)
    ids = {"InstanceIds": [id]}

    def modify(**change):
        return aws.error("ec2 ModifyInstanceAttribute", InstanceId=id, **change)

    assert modify(InstanceType={"Value": "m5.xlarge"}) == "IncorrectInstanceState"
    assert modify(Attribute="instanceType", Value="m5.xlarge") == "IncorrectInstanceState"
    assert aws.error("ec2 StopInstances", **ids) == "OperationNotPermitted"
    assert modify(DisableApiStop={"Value": False}) is None
    aws("ec2 StopInstances", **ids)
    assert aws.error("ec2 RebootInstances", **ids) == "IncorrectInstanceState"
    assert modify(InstanceType={"Value": "m5.huge"}) == "InvalidParameterValue"
    assert modify(InstanceType={"Value": "m6g.large"}) == "InvalidParameterValue"
    assert modify(UserData={"Value": "hello"}) is None
    assert aws("ec2 DescribeInstanceAttribute", InstanceId=id, Attribute="userData")["UserData"] == {
        "Value": "aGVsbG8="
    }
    assert aws.error("ec2 TerminateInstances", **ids) == "OperationNotPermitted"
    assert modify(Attribute="disableApiTermination", Value="false") is None
    aws("ec2 TerminateInstances", **ids)
    for operation in ("StartInstances", "StopInstances", "RebootInstances"):
        assert aws.error(f"ec2 {operation}", **ids) == "IncorrectInstanceState"
    assert modify(SourceDestCheck={"Value": False}) == "IncorrectInstanceState"


def test_a_dry_run_changes_nothing_even_where_moto_ignores_it(aws):
    assert aws.error("ec2 CreateVpc", CidrBlock="10.0.0.0/16", DryRun=True) == "DryRunOperation"
    assert len(aws("ec2 DescribeVpcs")["Vpcs"]) == 1


def test_a_cost_task_refuses_every_way_to_unpriced_capacity(billed):
    id, unpriced = billed.launch(), {"ImageId": IMAGE, "InstanceType": "x1.16xlarge"}
    billed("ec2 StopInstances", InstanceIds=[id])
    fleet = {
        "LaunchTemplateConfigs": [{"LaunchTemplateSpecification": template(billed, **unpriced)}],
        "TargetCapacitySpecification": {"TotalTargetCapacity": 1},
    }
    spot_fleet = {"IamFleetRole": "fleet", "TargetCapacity": 1, "LaunchSpecifications": [unpriced]}
    errors = [
        refusal(billed, **unpriced),
        refusal(billed, Placement={"Tenancy": "dedicated"}),
        billed.error("ec2 ModifyInstanceAttribute", InstanceId=id, InstanceType={"Value": "x1.16xlarge"}),
        billed.error("ec2 RequestSpotInstances", LaunchSpecification=unpriced),
        billed.error("ec2 RequestSpotFleet", SpotFleetRequestConfig=spot_fleet),
        billed.error("ec2 CreateFleet", **fleet),
        billed.error("ec2 AllocateHosts", AvailabilityZone="us-east-1a", InstanceType="m5.large", Quantity=1),
    ]
    assert errors == ["Unsupported"] * len(errors)
    assert billed.cost() == 0.8
    assert billed.config(f"ec2:{id}")["type"] == "m5.large"


def test_elsewhere_an_unpriced_type_says_so(aws):
    assert aws.config(f"ec2:{aws.launch('x1.16xlarge')}")["unpriced"] is True


@pytest.mark.parametrize(("capacity", "weight"), [(10**6, 1), (1, 1e-9), (1, 0)])
def test_a_fleet_is_bounded(aws, capacity, weight):
    wanted = {"ImageId": IMAGE, "InstanceType": "m5.large", "WeightedCapacity": weight}
    config = {"IamFleetRole": "fleet", "TargetCapacity": capacity, "LaunchSpecifications": [wanted]}
    error = aws.error(
        "ec2 RequestSpotFleet", SpotFleetRequestConfig=config | {"AllocationStrategy": "diversified"}
    )
    assert error == ("InstanceLimitExceeded" if weight else "InvalidParameterValue")


def test_a_reservation_covers_its_family_by_size_and_is_paid_for_unused(billed):
    big, small, other = billed.launch("m5.2xlarge"), billed.launch("m5.large"), billed.launch("c5.large")
    spot = billed.launch("m5.large", InstanceMarketOptions=SPOT)
    before = {id: billed.cost(f"ec2:{id}") for id in (other, spot)}
    id = reserve(billed, "m5.xlarge")
    price = round(billed.account.prices.instance("us-east-1", "m5.xlarge", "reserved-1y-all-upfront"), 2)
    assert (billed.cost(f"ec2:{small}"), billed.cost(f"ec2:{big}")) == (0, 276.48 * 0.75)
    assert before == {id: billed.cost(f"ec2:{id}") for id in before}
    billed("ec2 StopInstances", InstanceIds=[small])
    assert billed.cost(f"ec2:{big}") == 276.48 / 2
    billed("ec2 TerminateInstances", InstanceIds=[big, small, other, spot])
    assert billed.cost() == price
    billed("ec2 CreateTags", Resources=[id], Tags=[{"Key": "team", "Value": "web"}])
    [bought] = billed("ec2 DescribeReservedInstances", Filters=[{"Name": "tag:team", "Values": ["w*"]}])[
        "ReservedInstances"
    ]
    assert bought["FixedPrice"] == pytest.approx(price / 720 * 8760, abs=0.1)
    assert (
        billed("ec2 DescribeReservedInstancesOfferings", MinDuration=94_608_000)["ReservedInstancesOfferings"]
        == []
    )


def test_a_spot_launch_has_a_request_and_the_listed_price(billed):
    [listed] = billed(
        "ec2 DescribeSpotPriceHistory", InstanceTypes=["m5.large"], AvailabilityZone="us-east-1a"
    )["SpotPriceHistory"]
    id = billed.launch(InstanceMarketOptions=SPOT)
    assert billed.cost(f"ec2:{id}") == round(float(listed["SpotPrice"]) * 720, 2)
    assert billed.error("ec2 StopInstances", InstanceIds=[id]) == "UnsupportedOperation"
    [request] = billed("ec2 DescribeSpotInstanceRequests")["SpotInstanceRequests"]
    assert (request["InstanceId"], request["State"]) == (id, "active")
    billed("ec2 TerminateInstances", InstanceIds=[id])
    assert billed("ec2 DescribeSpotInstanceRequests")["SpotInstanceRequests"][0]["State"] == "closed"


def test_a_spot_request_is_fulfilled_only_at_the_price(billed):
    def request(**settings):
        wanted = {"ImageId": IMAGE, "InstanceType": "m5.large"}
        return billed("ec2 RequestSpotInstances", LaunchSpecification=wanted, **settings)[
            "SpotInstanceRequests"
        ][0]

    assert request(SpotPrice="0.000001")["Status"]["Code"] == "price-too-low"
    assert billed.cost() == 0
    kept = request(SpotPrice="1", Type="persistent")
    billed("ec2 StopInstances", InstanceIds=[kept["InstanceId"]])
    billed("ec2 CancelSpotInstanceRequests", SpotInstanceRequestIds=[kept["SpotInstanceRequestId"]])
    assert billed.cost() == 0


def test_a_volume_changes_within_its_types_limits(aws):
    id = volume(aws, VolumeType="io1", Iops=5000)
    snapshot = aws("ec2 CreateSnapshot", VolumeId=id)["SnapshotId"]
    assert aws.cost(f"volume:{id}") == 12.5 + 325
    for change in (
        {"Size": 10},
        {"Iops": 5001},
        {"VolumeType": "st1"},
        {"VolumeType": "gp3", "Throughput": 1000},
    ):
        assert aws.error("ec2 ModifyVolume", VolumeId=id, **change) == "InvalidParameterValue"
    assert (
        aws.error("ec2 ModifyVolume", VolumeId=id, VolumeType="gp2", Iops=300)
        == "InvalidParameterCombination"
    )
    change = aws("ec2 ModifyVolume", VolumeId=id, VolumeType="gp3", Size=200)["VolumeModification"]
    assert (change["OriginalIops"], change["TargetIops"], change["TargetThroughput"]) == (5000, 3000, 125)
    assert (aws.cost(f"volume:{id}"), aws.cost(f"snapshot:{snapshot}")) == (16, 5)
    smaller = {"AvailabilityZone": "us-east-1a", "SnapshotId": snapshot, "Size": 99}
    assert aws.error("ec2 CreateVolume", **smaller) == "InvalidParameterValue"
    assert aws.error("ec2 CreateVolume", AvailabilityZone="us-west-2a", Size=1) == "InvalidZone.NotFound"


def test_attachments(aws):
    id, data, elsewhere = aws.launch(), volume(aws), volume(aws, AvailabilityZone="us-east-1b")
    [root] = aws.config(f"ec2:{id}")["volumes"]

    def attach(volume, device="/dev/sdf"):
        return aws.error("ec2 AttachVolume", InstanceId=id, VolumeId=volume, Device=device)

    assert attach(elsewhere) == "InvalidVolume.ZoneMismatch"
    assert attach(data, "/dev/sda1") == "InvalidParameterValue"
    assert aws.error("ec2 DetachVolume", VolumeId=data) == "IncorrectState"
    assert (attach(data), attach(data, "/dev/sdg")) == (None, "VolumeInUse")
    assert aws.error("ec2 DeleteVolume", VolumeId=data) == "VolumeInUse"
    assert aws.error("ec2 DetachVolume", VolumeId=root) == "IncorrectState"
    aws("ec2 StopInstances", InstanceIds=[id])
    aws("ec2 DetachVolume", VolumeId=root)
    assert aws.error("ec2 StartInstances", InstanceIds=[id]) == "InvalidParameterValue"
    aws("ec2 TerminateInstances", InstanceIds=[id])
    assert aws.config(f"volume:{data}")["state"] == "available"


def test_an_elastic_address_replaces_the_lent_one_and_outlives_its_instance(aws):
    id, address = aws.launch(), aws("ec2 AllocateAddress")
    node = f"address:{address['AllocationId']}"
    aws("ec2 AssociateAddress", InstanceId=id, AllocationId=address["AllocationId"])
    aws("ec2 StopInstances", InstanceIds=[id])
    aws("ec2 StartInstances", InstanceIds=[id])
    assert aws.config(f"ec2:{id}")["public_ip"] == address["PublicIp"]
    assert aws.cost() == pytest.approx(69.12 + ROOT_AND_ADDRESS)
    aws("ec2 TerminateInstances", InstanceIds=[id])
    assert (aws.config(node)["attached_to"], aws.cost()) == (None, 3.6)


def test_a_nat_gateway_has_an_address_of_its_own_in_its_subnet(aws):
    vpc = aws("ec2 CreateVpc", CidrBlock="192.168.0.0/24")["Vpc"]["VpcId"]
    subnet = {
        "SubnetId": aws("ec2 CreateSubnet", VpcId=vpc, CidrBlock="192.168.0.0/28")["Subnet"]["SubnetId"]
    }
    private = subnet | {"ConnectivityType": "private"}
    made = [aws("ec2 CreateNatGateway", **private)["NatGateway"] for _ in range(2)]
    for gateways in (made, aws("ec2 DescribeNatGateways")["NatGateways"]):
        assert [each["NatGatewayAddresses"][0]["PrivateIp"] for each in gateways] == [
            "192.168.0.14",
            "192.168.0.13",
        ]
    for _ in range(9):
        aws.launch(**subnet)
    addresses = [
        each["PrivateIpAddress"] for each in aws("ec2 DescribeNetworkInterfaces")["NetworkInterfaces"]
    ]
    assert addresses == [f"192.168.0.{each}" for each in (14, 13, *range(4, 13))]
    assert aws.error("ec2 CreateNatGateway", **private) == "InsufficientFreeAddressesInSubnet"
    with pytest.raises(AwsError, match="no free addresses"):
        aws.launch(**subnet)
    with pytest.raises(AwsError, match="in use"):
        aws.launch(PrivateIpAddress="192.168.0.14", **subnet)
    aws("ec2 DeleteNatGateway", NatGatewayId=made[0]["NatGatewayId"])
    assert aws.config(f"ec2:{aws.launch(**subnet)}")["private_ip"] == "192.168.0.14"


def test_a_nat_gateway_holds_its_address_and_subnet_until_deleted(aws):
    subnet, address = private_subnet(aws), {"AllocationId": aws("ec2 AllocateAddress")["AllocationId"]}
    gateway = aws("ec2 CreateNatGateway", SubnetId=subnet, **address)["NatGateway"]
    nat = {"NatGatewayId": gateway["NatGatewayId"]}
    table = aws("ec2 CreateRouteTable", VpcId=gateway["VpcId"])["RouteTable"]["RouteTableId"]
    aws("ec2 CreateRoute", RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **nat)
    assert aws.cost() == 32.4 + 3.6
    assert aws.error("ec2 ReleaseAddress", **address) == "InvalidIPAddress.InUse"
    assert (
        aws.error("ec2 AssociateAddress", InstanceId=aws.launch(), **address) == "Resource.AlreadyAssociated"
    )
    assert aws.error("ec2 DeleteSubnet", SubnetId=subnet) == "DependencyViolation"
    aws("ec2 DeleteNatGateway", **nat)
    assert aws.error("ec2 DeleteNatGateway", **nat) == "NatGatewayNotFound"
    routes = aws("ec2 DescribeRouteTables", RouteTableIds=[table])["RouteTables"][0]["Routes"]
    assert [each["State"] for each in routes] == ["active", "blackhole"]
    aws("ec2 ReleaseAddress", **address)
    aws("ec2 DeleteSubnet", SubnetId=subnet)


def test_a_security_group_in_use_stays(aws):
    web, db = (
        aws("ec2 CreateSecurityGroup", GroupName=name, Description=name)["GroupId"] for name in ("web", "db")
    )
    rule = {"IpProtocol": "tcp", "FromPort": 5432, "ToPort": 5432, "UserIdGroupPairs": [{"GroupId": web}]}
    aws("ec2 AuthorizeSecurityGroupIngress", GroupId=db, IpPermissions=[rule])
    assert aws.config(f"security-group:{db}")["ingress"][0]["group"] == web
    id = aws.launch(SecurityGroupIds=[db])
    assert [aws.error("ec2 DeleteSecurityGroup", GroupId=each) for each in (web, db)] == [
        "DependencyViolation"
    ] * 2
    assert aws.error("ec2 DeleteSecurityGroup", GroupName="default") == "CannotDelete"
    aws("ec2 ModifyInstanceAttribute", InstanceId=id, Groups=[web])
    aws("ec2 DeleteSecurityGroup", GroupId=db)
    assert [each.name for each in aws.account.inventory.of_kind("security-group") if each.listed] == [web]


def test_tags(aws):
    id = aws.launch()

    def tag(resource, key):
        return aws.error("ec2 CreateTags", Resources=[resource], Tags=[{"Key": key, "Value": "1"}])

    assert tag("i-0123456789abcdef0", "a") == "InvalidInstanceID.NotFound"
    assert tag("vol-0123456789abcdef0", "a") == "InvalidVolume.NotFound"
    assert (tag(id, "aws:a"), tag(id, "a"), tag(id, "b")) == ("InvalidParameterValue", None, None)
    aws("ec2 DeleteTags", Resources=[id], Tags=[{"Key": "a", "Value": "2"}, {"Key": "b"}])
    assert aws.config(f"ec2:{id}")["tags"] == {"a": "1"}
    aws("ec2 DeleteTags", Resources=[id])
    assert aws("ec2 DescribeTags")["Tags"] == []


def test_peering_works_across_regions_and_snapshots_but_not_episodes(aws, new_client):
    stranger = new_client()
    stranger.at("eu-west-1", "ec2 DescribeVpcs")
    here = aws("ec2 CreateVpc", CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
    there = aws.at("eu-west-1", "ec2 CreateVpc", CidrBlock="10.2.0.0/16")["Vpc"]["VpcId"]
    aws = aws.fork()
    made = aws("ec2 CreateVpcPeeringConnection", VpcId=here, PeerVpcId=there, PeerRegion="eu-west-1")
    id = made["VpcPeeringConnection"]["VpcPeeringConnectionId"]
    copy = aws.fork()
    copy.at("eu-west-1", "ec2 AcceptVpcPeeringConnection", VpcPeeringConnectionId=id)

    def states(client):
        answers = (
            client.at(region, "ec2 DescribeVpcPeeringConnections") for region in ("us-east-1", "eu-west-1")
        )
        return [each["Status"]["Code"] for answer in answers for each in answer["VpcPeeringConnections"]]

    assert states(copy.fork()) == ["active"] * 2
    assert states(aws) == ["pending-acceptance"] * 2
    assert states(stranger) == []


def test_transit_gateways_peer_across_a_snapshot(aws):
    here, there = (
        aws.at(region, "ec2 CreateTransitGateway")["TransitGateway"]["TransitGatewayId"]
        for region in ("us-east-1", "eu-west-1")
    )
    peer = {"PeerTransitGatewayId": there, "PeerAccountId": "123456789012", "PeerRegion": "eu-west-1"}
    made = aws("ec2 CreateTransitGatewayPeeringAttachment", TransitGatewayId=here, **peer)
    id, aws = made["TransitGatewayPeeringAttachment"]["TransitGatewayAttachmentId"], aws.fork()
    aws.at("eu-west-1", "ec2 AcceptTransitGatewayPeeringAttachment", TransitGatewayAttachmentId=id)
    [seen] = aws.fork()("ec2 DescribeTransitGatewayAttachments")["TransitGatewayAttachments"]
    assert seen["State"] == "available"


def test_a_finished_episode_leaves_nothing_in_the_process(new_client):
    aws, listed = new_client(), len(EC2Backend.vpc_refs[EC2Backend])
    aws.launch()
    backend = weakref.ref(aws.account.inspect(lambda: aws.account.backend(EC2Backend)))
    assert len(EC2Backend.vpc_refs[EC2Backend]) == listed
    aws = None
    gc.collect()
    assert backend() is None


def test_tags_given_at_launch_are_checked_alike(aws):
    def tagged(**tag):
        return {"TagSpecifications": [{"ResourceType": "instance", "Tags": [tag]}]}

    assert refusal(aws, **tagged(Key="aws:a", Value="1")) == "InvalidParameterValue"
    assert aws.config(f"ec2:{aws.launch(**tagged(Key='a'))}")["tags"] == {"a": ""}


@pytest.mark.parametrize(
    ("operation", "payload", "code"),
    [
        ("DeleteFleets", {"FleetIds": ["fleet-1"], "TerminateInstances": True}, "InvalidFleetId.NotFound"),
        ("DeleteNetworkInterface", {"NetworkInterfaceId": "eni-1"}, "InvalidNetworkInterfaceID.NotFound"),
        (
            "CreateSubnetCidrReservation",
            {"SubnetId": "s", "Cidr": "2400::/64", "ReservationType": "prefix"},
            "InvalidParameterValue",
        ),
        (
            "AuthorizeSecurityGroupIngress",
            {"GroupName": "default", "IpProtocol": "tcp"},
            "InvalidParameterValue",
        ),
    ],
)
def test_calls_that_moto_would_fail_or_hang_on(aws, operation, payload, code):
    assert aws.error(f"ec2 {operation}", **payload) == code


def test_instance_types_come_a_page_at_a_time(aws):
    first = aws("ec2 DescribeInstanceTypes", MaxResults=5)
    second = aws("ec2 DescribeInstanceTypes", MaxResults=5, NextToken=first["NextToken"])
    assert len({each["InstanceType"] for page in (first, second) for each in page["InstanceTypes"]}) == 10


def test_a_fleet_is_billed_on_its_own_terms_until_it_is_deleted(billed):
    capacity = {"TotalTargetCapacity": 2, "OnDemandTargetCapacity": 1, "DefaultTargetCapacityType": "spot"}
    configs = [{"LaunchTemplateSpecification": template(billed, InstanceType="m5.large")}]
    fleet = billed("ec2 CreateFleet", LaunchTemplateConfigs=configs, TargetCapacitySpecification=capacity)
    spot = billed.account.prices.instance("us-east-1", "m5.large", "spot")
    assert billed.cost() == round(69.12 + spot + 2 * ROOT_AND_ADDRESS, 2)
    billed("ec2 DeleteFleets", FleetIds=[fleet["FleetId"]], TerminateInstances=True)
    assert billed.cost() == 0


def test_a_change_to_gp3_with_the_old_types_iops_gets_the_baseline(aws):
    id = volume(aws, VolumeType="gp2")
    change = aws("ec2 ModifyVolume", VolumeId=id, VolumeType="gp3", Iops=300)["VolumeModification"]
    assert (change["TargetIops"], aws.cost(f"volume:{id}")) == (3000, 8)
    assert aws.error("ec2 ModifyVolume", VolumeId=id, Iops=300) == "InvalidParameterValue"


def test_a_listing_refuses_an_id_that_names_nothing(aws):
    for listing, parameter, code in (
        ("CustomerGateways", "CustomerGatewayIds", "InvalidCustomerGatewayID.NotFound"),
        ("KeyPairs", "KeyPairIds", "InvalidKeyPair.NotFound"),
        ("LaunchTemplates", "LaunchTemplateIds", "InvalidLaunchTemplateId.NotFound"),
        ("LaunchTemplates", "LaunchTemplateNames", "InvalidLaunchTemplateName.NotFoundException"),
        ("ManagedPrefixLists", "PrefixListIds", "InvalidPrefixListID.NotFound"),
        ("NatGateways", "NatGatewayIds", "NatGatewayNotFound"),
        ("VpcPeeringConnections", "VpcPeeringConnectionIds", "InvalidVpcPeeringConnectionID.NotFound"),
        ("VpnGateways", "VpnGatewayIds", "InvalidVpnGatewayID.NotFound"),
    ):
        assert aws.error(f"ec2 Describe{listing}", **{parameter: ["x-0123"]}) == code
    id = aws("ec2 DescribePrefixLists")["PrefixLists"][0]["PrefixListId"]
    assert len(aws("ec2 DescribePrefixLists", PrefixListIds=[id])["PrefixLists"]) == 1


def test_ubuntu_is_found_as_canonical_publishes_it(aws):
    named = [{"Name": "name", "Values": ["ubuntu/images/hvm-ssd*/ubuntu-noble-24.04-amd64-server-*"]}]
    [image] = aws("ec2 DescribeImages", Owners=["099720109477"], Filters=named)["Images"]
    assert aws.launch(ImageId=image["ImageId"])


def test_a_lifecycle_hook_shows_only_whom_it_was_told_to_tell(aws):
    group = {"AutoScalingGroupName": "web"}
    aws(
        "autoscaling CreateLaunchConfiguration",
        LaunchConfigurationName="web",
        ImageId=IMAGE,
        InstanceType="t3.micro",
    )
    aws(
        "autoscaling CreateAutoScalingGroup",
        **group,
        LaunchConfigurationName="web",
        MinSize=0,
        MaxSize=0,
        AvailabilityZones=["us-east-1a"],
    )
    aws("autoscaling PutLifecycleHook", **group, LifecycleHookName="drain", NotificationMetadata="note")
    [hook] = aws("autoscaling DescribeLifecycleHooks", **group)["LifecycleHooks"]
    assert hook["NotificationMetadata"] == "note"
    assert not hook.keys() & {"RoleARN", "NotificationTargetARN"}


def test_dhcp_options_keep_the_tags_that_they_are_made_with(aws):
    tags = [{"Key": "team", "Value": "a"}]
    made = aws(
        "ec2 CreateDhcpOptions",
        DhcpConfigurations=[{"Key": "domain-name", "Values": ["a.local"]}],
        TagSpecifications=[{"ResourceType": "dhcp-options", "Tags": tags}],
    )["DhcpOptions"]
    [shown] = aws("ec2 DescribeDhcpOptions", DhcpOptionsIds=[made["DhcpOptionsId"]])["DhcpOptions"]
    assert made["Tags"] == shown["Tags"] == tags


def test_a_deleted_attachment_is_listed_with_its_tags_and_makes_way_for_another(aws):
    subnet, tags = aws("ec2 DescribeSubnets")["Subnets"][0], [{"Key": "team", "Value": "a"}]
    new = {
        "TransitGatewayId": aws("ec2 CreateTransitGateway")["TransitGateway"]["TransitGatewayId"],
        "VpcId": subnet["VpcId"],
        "SubnetIds": [subnet["SubnetId"]],
        "TagSpecifications": [{"ResourceType": "transit-gateway-attachment", "Tags": tags}],
    }
    id = aws("ec2 CreateTransitGatewayVpcAttachment", **new)["TransitGatewayVpcAttachment"][
        "TransitGatewayAttachmentId"
    ]
    aws("ec2 DeleteTransitGatewayVpcAttachment", TransitGatewayAttachmentId=id)
    [shown] = aws("ec2 DescribeTransitGatewayVpcAttachments")["TransitGatewayVpcAttachments"]
    assert (shown["State"], shown["Tags"]) == ("deleted", tags)
    assert (
        aws.error("ec2 DeleteTransitGatewayVpcAttachment", TransitGatewayAttachmentId=id) == "IncorrectState"
    )
    aws("ec2 CreateTransitGatewayVpcAttachment", **new)
