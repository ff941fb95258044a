"""Counts the resources and bytes in moto's state, by walking it."""

from collections import deque
from enum import Enum
from functools import cache
from typing import Any

from cloudenv.aws.emulator.world import Meter

BYTES_PER_VALUE = 100  # about what Python spends on one, beside its text
# The classes whose objects are resources. Data (objects, items, messages, events) counts as bytes only.
_RESOURCES = {
    "acm": "CertBundle",
    "apigateway": "RestAPI Resource Method Deployment Stage Authorizer ApiKey UsagePlan RequestValidator "
    "VpcLink DomainName Model BasePathMapping",
    "apigatewayv2": "Api Stage Authorizer Integration Model Route VpcLink DomainName ApiMapping",
    "athena": "WorkGroup DataCatalog CapacityReservation NamedQuery PreparedStatement Database",
    "autoscaling": "FakeAutoScalingGroup FakeLaunchConfiguration FakeScalingPolicy FakeScheduledAction",
    "awslambda": "LambdaFunction LambdaAlias LayerVersion EventSourceMapping",
    "ce": "CostCategoryDefinition",
    "cloudwatch": "Alarm Dashboard InsightRule",
    "cognitoidentity": "CognitoIdentityPool",
    "cognitoidp": "CognitoIdpUserPool CognitoIdpUserPoolDomain CognitoIdpUserPoolClient CognitoIdpGroup "
    "CognitoIdpIdentityProvider CognitoIdpUser CognitoResourceServer",
    "dynamodb": "Table Backup TableExport TableImport",
    "ec2": "Instance Volume Snapshot Ami VPC Subnet SecurityGroup NetworkInterface ElasticAddress NatGateway "
    "InternetGateway EgressOnlyInternetGateway CarrierGateway CustomerGateway VpnGateway VPNConnection Fleet "
    "LaunchTemplate FlowLogs Host KeyPair ManagedPrefixList NetworkAcl RouteTable DHCPOptionsSet VPCEndPoint "
    "VPCPeeringConnection VPCServiceConfiguration TransitGateway TransitGatewayAttachment SpotFleetRequest "
    "TransitGatewayRouteTable SpotInstanceRequest TrafficMirrorFilter TrafficMirrorTarget "
    "TrafficMirrorSession",
    "ecr": "Repository",
    "ecs": "Cluster TaskDefinition CapacityProvider Service ContainerInstance TaskSet Task",
    "elasticache": "User CacheCluster CacheSubnetGroup ReplicationGroup Snapshot",
    "elbv2": "FakeLoadBalancer FakeTargetGroup FakeListener FakeListenerRule",
    "events": "EventBus Rule Archive Connection Destination PartnerEventSource",
    "firehose": "DeliveryStream",
    "glue": "FakeDevEndpoint FakeMLTransform FakeSecurityConfiguration FakeDatabase FakeTable FakeCrawler "
    "FakeJob FakeRegistry FakeSchema FakeSession FakeTrigger FakeConnection FakeWorkflow",
    "iam": "User Group Role ManagedPolicy InstanceProfile AccessKey VirtualMfaDevice SAMLProvider "
    "OpenIDConnectProvider Certificate",
    "kinesis": "Stream Consumer",
    "kms": "Key Alias Grant",
    "logs": "LogGroup Destination SubscriptionFilter DeliveryDestination DeliverySource Delivery",
    "rds": "DBInstance DBCluster GlobalCluster DBSnapshot DBClusterSnapshot EventSubscription DBProxy "
    "DBSecurityGroup DBSubnetGroup DBShardGroup OptionGroup DBParameterGroup DBClusterParameterGroup "
    "BlueGreenDeployment",
    "route53": "FakeZone RecordSet HealthCheck DelegationSet QueryLoggingConfig",
    "s3": "FakeBucket",
    "secretsmanager": "FakeSecret ReplicaSecret",
    "ses": "EmailIdentity ConfigurationSet ReceiptRuleSet ContactList DedicatedIpPool",
    "sns": "Topic Subscription PlatformApplication PlatformEndpoint",
    "sqs": "Queue",
    "ssm": "Parameter Documents FakeMaintenanceWindow FakePatchBaseline",
    "stepfunctions": "StateMachine StateMachineAlias Activity",
    "wafv2": "FakeWebACL FakeIPSet FakeRuleGroup FakeRegexPatternSet",
}
# moto, like AWS, goes on listing some resources after they are deleted.
_STATES = ("state", "_state", "status", "_status", "key_state", "cache_cluster_status", "last_status")
_GONE = (
    "terminated",
    "deleted",
    "deleting",
    "cancelled",
    "released",
    "INACTIVE",
    "STOPPED",
    "PendingDeletion",
)


def note_new(kind: type, meter: Meter) -> None:
    meter.resources += _is_resource(kind)
    meter.stored += 40 * BYTES_PER_VALUE
    meter.spend(400 if _is_resource(kind) else 30)


def note_defaults(backend: Any) -> None:
    """What a new backend comes with, such as the default VPC, is not held against the account."""
    backend.default_resources = 0
    backend.default_resources = count(backend)[0]


def count(backend: Any) -> tuple[int, int]:
    """The backend's resources and bytes. Text counts wherever it occurs, so a copy gives the same."""
    resources, size = _walk(vars(backend))
    return resources - backend.default_resources, size


def bytes_in(data: Any) -> int:
    return _walk(data)[1]


def _walk(root: Any) -> tuple[int, int]:
    resources = size = 0
    seen = set()
    pending = [root]
    while pending:
        holder: Any = pending.pop()
        size += BYTES_PER_VALUE * len(holder)
        if isinstance(holder, dict):
            size += sum(len(key) for key in dict.keys(holder) if type(key) is str)
            holder = dict.values(holder)
        for value in holder:
            kind = type(value)
            if kind is str or kind is bytes:
                size += len(value) if kind is bytes or value.isascii() else 3 * len(value)
            elif (role := _roles.get(kind) or _role(kind)) is not _Role.LEAF and id(value) not in seen:
                seen.add(id(value))
                if role is _Role.CONTAINER:
                    pending.append(value)
                else:
                    own = vars(value)
                    pending.append(own)
                    resources += role is _Role.RESOURCE and _counts(own)
                    # An S3 object is held in a buffer.
                    if "contentsize" in own and not own["_value_buffer"].closed:
                        size += own["contentsize"]
    return resources, size


class _Role(Enum):
    LEAF, CONTAINER, PART, RESOURCE = range(4)


_roles: dict[type, _Role] = {}


def _role(kind: Any) -> _Role:
    if issubclass(kind, dict | list | tuple | set | deque):
        role = _Role.CONTAINER
    elif issubclass(kind, Enum | type | str) or kind.__name__.endswith("Backend"):
        role = _Role.LEAF
    elif (
        kind.__module__.startswith(("moto.", "cloudenv.aws.services.", "cloudenv.aws.tape"))
        and kind.__dictoffset__
    ):
        role = _Role.RESOURCE if _is_resource(kind) else _Role.PART
    else:
        role = _Role.LEAF
    return _roles.setdefault(kind, role)


@cache
def _is_resource(kind: type) -> bool:
    return kind.__name__ != "AWSManagedPolicy" and any(
        each.__name__ in _RESOURCES.get(each.__module__.split(".")[1], "").split()
        for each in kind.__mro__
        if each.__module__.startswith("moto.")
    )


def _counts(own: dict[str, Any]) -> bool:
    states = (getattr(own[name], "name", own[name]) for name in _STATES if name in own)
    is_published_by_aws = str(own.get("name")).startswith("/aws/service/") and "parameter_type" in own
    return not (any(state in _GONE for state in states) or own.get("deleted_date") or is_published_by_aws)
