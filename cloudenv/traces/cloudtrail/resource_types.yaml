# The types of resource that get a stand-in when a log uses one that it did not create.
#
# members       Parameters of the type's own service that hold its name.
# elsewhere     A pattern for the parameters of other services that hold its name.
# only_in       A pattern for the operations in which `members` hold its name. By default, all.
# pattern       Its ARN, URL or id, in any service's parameters. The first group is the name.
# parent        The parameter that names what it lives in.
# missing       The error codes that say it does not exist.
# create        The operation that makes one, with `payload`.
# also_made_by  A pattern for other operations that make the one which the first of `members` names.
# ours          A JMESPath to the id or ARN that replaces the recorded one. Without it the name is kept.
#
# A payload may use ${name}, ${parent}, ${.a JMESPath into the event's parameters},
# and the values that stand_ins.py and values.py work out.

s3 bucket:
  elsewhere: S3BucketName|s3Bucket
  members: [Bucket, LoggingEnabled.TargetBucket]
  pattern: 'arn:aws:s3:::([^/*]+)'
  missing: [NoSuchBucket]
  create: CreateBucket
  payload: {Bucket: "${name}", CreateBucketConfiguration: "${location}"}
s3 object:
  members: [Key]
  parent: Bucket
  missing: [NoSuchKey]
  create: PutObject
  payload: {Bucket: "${parent}", Key: "${name}"}
sqs queue:
  members: [QueueName]
  pattern: '(?:arn:aws:sqs:[^:]+:\d+:|https://[^/]*(?:sqs|queue)[^/]*/\d+/)([\w.-]+)'
  missing: [QueueDoesNotExist]
  create: CreateQueue
  payload: {QueueName: "${name}", Attributes: "${fifo_queue}"}
sns topic:
  members: [Name]
  pattern: 'arn:aws:sns:[^:]+:\d+:([\w.-]+)'
  missing: [NotFound]
  create: CreateTopic
  payload: {Name: "${name}", Attributes: "${fifo_topic}"}
  ours: TopicArn
dynamodb table:
  members: [TableName, SourceTableName]
  pattern: 'arn:aws:dynamodb:[^:]+:\d+:table/([^/]+)(?:/stream/.+)?'
  create: CreateTable
  payload:
    TableName: "${name}"
    BillingMode: PAY_PER_REQUEST
    KeySchema: "${key_schema}"
    AttributeDefinitions: "${key_attributes}"
lambda function:
  members: [FunctionName]
  pattern: 'arn:aws:lambda:[^:]+:\d+:function:([\w-]+)(?::.*)?'
  create: CreateFunction
  payload: {FunctionName: "${name}", Role: "${role}", Runtime: python3.12, Handler: index.handler, Code: "${code}"}
lambda layer:
  pattern: 'arn:aws:lambda:[^:]+:\d+:layer:([\w-]+):\d+'
  create: PublishLayerVersion
  payload: {LayerName: "${name}", Content: "${code}"}
  ours: LayerVersionArn

iam role:
  members: [RoleName]
  pattern: 'arn:aws:iam::\d+:role/(?:.*/)?([^/]+)'
  missing: [NoSuchEntity, AccessDenied]
  create: CreateRole
  payload: {RoleName: "${name}", AssumeRolePolicyDocument: "${trust}", MaxSessionDuration: 43200}
  ours: Role.Arn
iam user:
  members: [UserName]
  pattern: 'arn:aws:iam::\d+:user/(?:.*/)?([^/]+)'
  missing: [NoSuchEntity]
  create: CreateUser
  payload: {UserName: "${name}"}
  ours: User.Arn
iam group:
  members: [GroupName]
  missing: [NoSuchEntity]
  create: CreateGroup
  payload: {GroupName: "${name}"}
iam policy:
  pattern: 'arn:aws:iam::\d+:policy/(?:.*/)?([^/]+)'
  missing: [NoSuchEntity]
  create: CreatePolicy
  payload: {PolicyName: "${name}", PolicyDocument: &grants_nothing {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:GetCallerIdentity", Resource: "*"}]}}
  ours: Policy.Arn
iam role policy:
  members: [PolicyName]
  parent: RoleName
  missing: [NoSuchEntity]
  create: PutRolePolicy
  payload: {RoleName: "${parent}", PolicyName: "${name}", PolicyDocument: *grants_nothing}
iam user policy:
  members: [PolicyName]
  parent: UserName
  missing: [NoSuchEntity]
  create: PutUserPolicy
  payload: {UserName: "${parent}", PolicyName: "${name}", PolicyDocument: *grants_nothing}
iam group policy:
  members: [PolicyName]
  parent: GroupName
  missing: [NoSuchEntity]
  create: PutGroupPolicy
  payload: {GroupName: "${parent}", PolicyName: "${name}", PolicyDocument: *grants_nothing}
iam access key:
  members: [AccessKeyId]
  parent: UserName
  missing: [NoSuchEntity]
  create: CreateAccessKey
  payload: {UserName: "${parent}"}
  ours: AccessKey.AccessKeyId
iam instance profile:
  members: [InstanceProfileName, IamInstanceProfile.Name]
  pattern: 'arn:aws:iam::\d+:instance-profile/(?:.*/)?([^/]+)'
  missing: [NoSuchEntity]
  create: CreateInstanceProfile
  payload: {InstanceProfileName: "${name}"}
  ours: InstanceProfile.Arn
iam saml provider:
  pattern: 'arn:aws:iam::\d+:saml-provider/(.+)'
  missing: [NoSuchEntity]
  create: CreateSAMLProvider
  payload: {Name: "${name}", SAMLMetadataDocument: "${metadata}"}
  ours: SAMLProviderArn
iam oidc provider:
  pattern: 'arn:aws:iam::\d+:oidc-provider/(.+)'
  missing: [NoSuchEntity]
  create: CreateOpenIDConnectProvider
  payload: {Url: "https://${name}"}
  ours: OpenIDConnectProviderArn
iam mfa device:
  pattern: 'arn:aws:iam::\d+:mfa/(?:.*/)?([^/]+)'
  missing: [NoSuchEntity]
  create: CreateVirtualMFADevice
  payload: {VirtualMFADeviceName: "${name}"}
  ours: VirtualMFADevice.SerialNumber

kms key:
  elsewhere: (?i).*KMS(Master)?KeyId
  members: [KeyId, TargetKeyId, SourceKeyId, DestinationKeyId]
  pattern: 'arn:aws:kms:[^:]+:\d+:key/(.+)'
  missing: [NotFound]
  create: CreateKey
  payload: {KeySpec: "${key_spec}", KeyUsage: "${key_usage}", Origin: "${key_origin}", MultiRegion: "${multi_region}"}
  ours: KeyMetadata.KeyId
kms alias:
  pattern: '(?:arn:aws:kms:[^:]+:\d+:)?(alias/(?!aws/).+)'
  missing: [NotFound]
  create: CreateAlias
  payload: {AliasName: "${name}", TargetKeyId: "${key}"}
secretsmanager secret:
  members: [SecretId, SecretIdList, Name]
  pattern: 'arn:aws:secretsmanager:[^:]+:\d+:secret:(.+?)(?:-[A-Za-z0-9]{6})?'
  create: CreateSecret
  payload: {Name: "${name}", SecretString: stand-in}
  ours: ARN
ssm parameter:
  members: [Name, Names, Tagged]
  pattern: 'arn:aws:ssm:[^:]+:\d+:parameter(/.+)'
  missing: [ParameterNotFound]
  create: PutParameter
  payload: {Name: "${name}", Value: stand-in, Type: String}
ssm document:
  members: [Name]
  missing: [InvalidDocument]
  create: CreateDocument
  payload: {Name: "${name}", DocumentType: Command, Content: '{"schemaVersion": "2.2", "mainSteps": [{"action": "aws:runShellScript", "name": "run", "inputs": {"runCommand": ["true"]}}]}'}
acm certificate:
  pattern: 'arn:aws:acm:[^:]+:\d+:certificate/(.+)'
  create: RequestCertificate
  payload: {DomainName: "${.Domain || 'stand-in.example.com'}"}
  ours: CertificateArn

logs group:
  elsewhere: LogGroupName
  members: [logGroupName, logGroupNames, logGroupIdentifier]
  pattern: 'arn:aws:logs:[^:]+:\d+:log-group:([^:]+)(?::\*)?'
  create: CreateLogGroup
  payload: {logGroupName: "${name}"}
logs stream:
  members: [logStreamName]
  parent: logGroupName
  create: CreateLogStream
  payload: {logGroupName: "${parent}", logStreamName: "${name}"}
cloudwatch alarm:
  members: [AlarmName]
  also_made_by: PutCompositeAlarm
  pattern: 'arn:aws:cloudwatch:[^:]+:\d+:alarm:(.+)'
  create: PutMetricAlarm
  payload: {AlarmName: "${name}", Namespace: stand-in, MetricName: stand-in, Statistic: Sum, Period: 300, EvaluationPeriods: 1, Threshold: 1, ComparisonOperator: GreaterThanThreshold}
cloudwatch dashboard:
  members: [DashboardName, DashboardNames]
  create: PutDashboard
  payload: {DashboardName: "${name}", DashboardBody: '{"widgets": []}'}
scheduler schedule group:
  members: [GroupName, Name]
  pattern: 'arn:aws:scheduler:[^:]+:\d+:schedule-group/(.+)'
  create: CreateScheduleGroup
  payload: {Name: "${name}"}
events bus:
  members: [EventBusName]
  pattern: 'arn:aws:events:[^:]+:\d+:event-bus/(.+)'
  create: CreateEventBus
  payload: {Name: "${name}"}
events rule:
  members: [Rule, Name]
  pattern: 'arn:aws:events:[^:]+:\d+:rule/([^/]+)'
  create: PutRule
  payload: {Name: "${name}", EventPattern: '{"source": ["stand-in"]}', EventBusName: "${EventBusName}"}
kinesis stream:
  members: [StreamName]
  pattern: 'arn:aws:kinesis:[^:]+:\d+:stream/([^/]+)'
  create: CreateStream
  payload: {StreamName: "${name}", ShardCount: "${.(ShardId || ShardToMerge || ShardToSplit) && `4` || `1`}"}
firehose stream:
  members: [DeliveryStreamName]
  pattern: 'arn:aws:firehose:[^:]+:\d+:deliverystream/(.+)'
  create: CreateDeliveryStream
  payload:
    DeliveryStreamName: "${name}"
    ExtendedS3DestinationConfiguration: {RoleARN: "${role}", BucketARN: "arn:aws:s3:::${bucket}"}
stepfunctions state machine:
  members: [name]
  pattern: 'arn:aws:states:[^:]+:\d+:stateMachine:([^:]+)'
  missing: [StateMachineDoesNotExist]
  create: CreateStateMachine
  payload: {name: "${name}", roleArn: "${role}", definition: "${definition}"}
  ours: stateMachineArn

ec2 instance:
  pattern: '(?:arn:aws:ec2:[^:]+:\d+:instance/)?(i-\w+)'
  missing: [InvalidInstanceID.NotFound]
  create: RunInstances
  payload: {ImageId: "${image}", InstanceType: "${instance_type}", MinCount: 1, MaxCount: 1}
  ours: Instances[0].InstanceId
ec2 image:
  pattern: '(ami-\w+)'
  missing: [InvalidAMIID.NotFound]
  create: CopyImage
  payload: {Name: "${name}", SourceImageId: "${image}", SourceRegion: "${region}"}
  ours: ImageId
ec2 volume:
  pattern: '(vol-\w+)'
  missing: [InvalidVolume.NotFound]
  create: CreateVolume
  payload: {AvailabilityZone: "${zone}", Size: "${size}", VolumeType: gp3}
  ours: VolumeId
ec2 snapshot:
  pattern: '(snap-\w+)'
  missing: [InvalidSnapshot.NotFound]
  create: CreateSnapshot
  payload: {VolumeId: "${volume}"}
  ours: SnapshotId
ec2 vpc:
  pattern: '(vpc-\w+)'
  missing: [InvalidVpcID.NotFound]
  create: CreateVpc
  payload: {CidrBlock: "${vpc_block}"}
  ours: Vpc.VpcId
ec2 subnet:
  pattern: '(subnet-\w+)'
  missing: [InvalidSubnetID.NotFound]
  create: CreateSubnet
  payload: {VpcId: "${default_vpc}", CidrBlock: "${subnet_block}", AvailabilityZone: "${zone}"}
  ours: Subnet.SubnetId
ec2 security group:
  members: [GroupId]
  pattern: '(sg-\w+)'
  missing: [InvalidGroup.NotFound]
  create: CreateSecurityGroup
  payload: {GroupName: "stand-in-${name}", Description: stand-in}
  ours: GroupId
ec2 key pair:
  elsewhere: KeyName
  also_made_by: ImportKeyPair
  members: [KeyName, KeyNames]
  missing: [InvalidKeyPair.NotFound]
  create: CreateKeyPair
  payload: {KeyName: "${name}", KeyType: ed25519}
ec2 network interface:
  pattern: '(eni-\w+)'
  missing: [InvalidNetworkInterfaceID.NotFound]
  create: CreateNetworkInterface
  payload: {SubnetId: "${default_subnet}"}
  ours: NetworkInterface.NetworkInterfaceId
ec2 address:
  pattern: '(eipalloc-\w+)'
  missing: [InvalidAllocationID.NotFound]
  create: AllocateAddress
  payload: {Domain: vpc}
  ours: AllocationId
ec2 internet gateway:
  pattern: '(igw-\w+)'
  missing: [InvalidInternetGatewayID.NotFound]
  create: CreateInternetGateway
  ours: InternetGateway.InternetGatewayId
ec2 nat gateway:
  pattern: '(nat-\w+)'
  missing: [NatGatewayNotFound]
  create: CreateNatGateway
  payload: {SubnetId: "${default_subnet}", ConnectivityType: private}
  ours: NatGateway.NatGatewayId
ec2 route table:
  pattern: '(rtb-\w+)'
  missing: [InvalidRouteTableID.NotFound]
  create: CreateRouteTable
  payload: {VpcId: "${default_vpc}"}
  ours: RouteTable.RouteTableId
ec2 network acl:
  pattern: '(acl-\w+)'
  missing: [InvalidNetworkAclID.NotFound]
  create: CreateNetworkAcl
  payload: {VpcId: "${default_vpc}"}
  ours: NetworkAcl.NetworkAclId
ec2 launch template:
  pattern: '(lt-\w+)'
  missing: [InvalidLaunchTemplateId.NotFound]
  create: CreateLaunchTemplate
  payload: {LaunchTemplateName: "stand-in-${name}", LaunchTemplateData: {ImageId: "${image}", InstanceType: t3.micro}}
  ours: LaunchTemplate.LaunchTemplateId
ec2 transit gateway:
  pattern: '(tgw-\w+)'
  missing: [InvalidTransitGatewayID.NotFound]
  create: CreateTransitGateway
  ours: TransitGateway.TransitGatewayId
ec2 transit gateway attachment:
  pattern: '(tgw-attach-\w+)'
  missing: [InvalidTransitGatewayAttachmentID.NotFound]
  create: CreateTransitGatewayVpcAttachment
  payload: {TransitGatewayId: "${transit_gateway}", VpcId: "${default_vpc}", SubnetIds: ["${default_subnet}"]}
  ours: TransitGatewayVpcAttachment.TransitGatewayAttachmentId
ec2 named security group:
  members: [GroupName, GroupNames]
  missing: [InvalidGroup.NotFound]
  create: CreateSecurityGroup
  payload: {GroupName: "${name}", Description: stand-in}
ec2 egress rule:
  members: [SecurityGroupRuleIds]
  only_in: RevokeSecurityGroupEgress
  parent: GroupId
  missing: [InvalidSecurityGroupRuleId.NotFound]
  create: AuthorizeSecurityGroupEgress
  payload: &one_port {GroupId: "${parent}", IpPermissions: [{IpProtocol: tcp, FromPort: "${number}", ToPort: "${number}", IpRanges: [{CidrIp: 10.0.0.1/32}]}]}
  ours: SecurityGroupRules[0].SecurityGroupRuleId
ec2 ingress rule:
  members: [SecurityGroupRuleIds, SecurityGroupRules.SecurityGroupRuleId]
  parent: GroupId
  missing: [InvalidSecurityGroupRuleId.NotFound]
  create: AuthorizeSecurityGroupIngress
  payload: *one_port
  ours: SecurityGroupRules[0].SecurityGroupRuleId
ec2 public address:
  members: [PublicIp, PublicIps]
  only_in: .*Address(es)?
  missing: [InvalidAddress.NotFound]
  create: AllocateAddress
  ours: "{id: PublicIp}.id"
ec2 network acl association:
  pattern: '(aclassoc-\w+)'
  missing: [InvalidAssociationID.NotFound]
  create: DescribeNetworkAcls  # a new subnet comes with one
  payload: {Filters: [{Name: association.subnet-id, Values: ["${new_subnet}"]}]}
  ours: NetworkAcls[0].Associations[-1].NetworkAclAssociationId
ec2 named launch template:
  members: [LaunchTemplateName, LaunchTemplateNames, LaunchTemplate.LaunchTemplateName]
  missing: [InvalidLaunchTemplateName.NotFound]
  create: CreateLaunchTemplate
  payload: {LaunchTemplateName: "${name}", LaunchTemplateData: {ImageId: "${image}", InstanceType: t3.micro}}
ec2 address association:
  pattern: '(eipassoc-\w+)'
  missing: [InvalidAssociationID.NotFound]
  create: AssociateAddress
  payload: {AllocationId: "${new_address}", NetworkInterfaceId: "${new_interface}"}
  ours: AssociationId
ec2 route table association:
  pattern: '(rtbassoc-\w+)'
  missing: [InvalidAssociationID.NotFound]
  create: AssociateRouteTable
  payload: {RouteTableId: "${route_table}", SubnetId: "${new_subnet}"}
  ours: AssociationId
ec2 interface attachment:
  pattern: '(eni-attach-\w+)'
  missing: [InvalidAttachmentID.NotFound]
  create: AttachNetworkInterface
  payload: {NetworkInterfaceId: "${new_interface}", InstanceId: "${new_instance}", DeviceIndex: 1}
  ours: AttachmentId
ec2 flow log:
  pattern: '(fl-\w+)'
  missing: [InvalidFlowLogId.NotFound]
  create: CreateFlowLogs
  payload: {ResourceType: VPC, ResourceIds: ["${new_vpc}"], TrafficType: ALL, LogDestinationType: s3, LogDestination: "arn:aws:s3:::${bucket}"}
  ours: "{id: FlowLogIds[0]}.id"
ec2 vpc endpoint:
  pattern: '(vpce-\w+)'
  missing: [InvalidVpcEndpointId.NotFound]
  create: CreateVpcEndpoint
  payload: {VpcId: "${default_vpc}", ServiceName: "com.amazonaws.${region}.s3"}
  ours: VpcEndpoint.VpcEndpointId
ec2 vpc peering connection:
  pattern: '(pcx-\w+)'
  missing: [InvalidVpcPeeringConnectionID.NotFound]
  create: CreateVpcPeeringConnection
  payload: {VpcId: "${default_vpc}", PeerVpcId: "${new_vpc}"}
  ours: VpcPeeringConnection.VpcPeeringConnectionId
ec2 dhcp option:
  pattern: '(dopt-\w+)'
  missing: [InvalidDhcpOptionID.NotFound]
  create: CreateDhcpOptions
  payload: {DhcpConfigurations: [{Key: domain-name, Values: [example.com]}]}
  ours: DhcpOptions.DhcpOptionsId
ec2 prefix list:
  pattern: '(pl-\w+)'
  missing: [InvalidPrefixListID.NotFound]
  create: CreateManagedPrefixList
  payload: {PrefixListName: "stand-in-${name}", MaxEntries: 10, AddressFamily: IPv4}
  ours: PrefixList.PrefixListId
ec2 egress only internet gateway:
  pattern: '(eigw-\w+)'
  missing: [InvalidGatewayID.NotFound]
  create: CreateEgressOnlyInternetGateway
  payload: {VpcId: "${default_vpc}"}
  ours: EgressOnlyInternetGateway.EgressOnlyInternetGatewayId
ec2 customer gateway:
  pattern: '(cgw-\w+)'
  missing: [InvalidCustomerGatewayID.NotFound]
  create: CreateCustomerGateway
  payload: {Type: ipsec.1, PublicIp: 192.0.2.1, BgpAsn: 65000}
  ours: CustomerGateway.CustomerGatewayId
ec2 vpn gateway:
  pattern: '(vgw-\w+)'
  missing: [InvalidVpnGatewayID.NotFound]
  create: CreateVpnGateway
  payload: {Type: ipsec.1}
  ours: VpnGateway.VpnGatewayId
ec2 vpn connection:
  pattern: '(vpn-\w+)'
  missing: [InvalidVpnConnectionID.NotFound]
  create: CreateVpnConnection
  payload: {Type: ipsec.1, CustomerGatewayId: "${customer_gateway}", VpnGatewayId: "${vpn_gateway}"}
  ours: VpnConnection.VpnConnectionId
ec2 transit gateway route table:
  pattern: '(tgw-rtb-\w+)'
  missing: [InvalidRouteTableID.NotFound]
  create: CreateTransitGatewayRouteTable
  payload: {TransitGatewayId: "${transit_gateway}"}
  ours: TransitGatewayRouteTable.TransitGatewayRouteTableId
ec2 traffic mirror filter:
  pattern: '(tmf-\w+)'
  missing: [InvalidTrafficMirrorFilterId.NotFound]
  create: CreateTrafficMirrorFilter
  ours: TrafficMirrorFilter.TrafficMirrorFilterId
ec2 traffic mirror target:
  pattern: '(tmt-\w+)'
  missing: [InvalidTrafficMirrorTargetId.NotFound]
  create: CreateTrafficMirrorTarget
  payload: {NetworkInterfaceId: "${interface}"}
  ours: TrafficMirrorTarget.TrafficMirrorTargetId
ec2 traffic mirror session:
  pattern: '(tms-\w+)'
  missing: [InvalidTrafficMirrorSessionId.NotFound]
  create: CreateTrafficMirrorSession
  payload: {NetworkInterfaceId: "${new_interface}", TrafficMirrorTargetId: "${mirror_target}", TrafficMirrorFilterId: "${mirror_filter}", SessionNumber: 1}
  ours: TrafficMirrorSession.TrafficMirrorSessionId
ec2 profile association:
  pattern: '(iip-assoc-\w+)'
  missing: [InvalidAssociationID.NotFound]
  create: AssociateIamInstanceProfile
  payload: {InstanceId: "${new_instance}", IamInstanceProfile: {Arn: "${profile}"}}
  ours: IamInstanceProfileAssociation.AssociationId

autoscaling group:
  members: [AutoScalingGroupName]
  missing: [ValidationError]
  create: CreateAutoScalingGroup
  payload: {AutoScalingGroupName: "${name}", MinSize: 0, MaxSize: 100, DesiredCapacity: 0, VPCZoneIdentifier: "${default_subnet}", LaunchTemplate: {LaunchTemplateId: "${template}"}}
autoscaling launch configuration:
  members: [LaunchConfigurationName]
  missing: [ValidationError]
  create: CreateLaunchConfiguration
  payload: {LaunchConfigurationName: "${name}", ImageId: "${image}", InstanceType: t3.micro}
elbv2 load balancer:
  members: [Name, Names]
  pattern: 'arn:aws:elasticloadbalancing:[^:]+:\d+:loadbalancer/\w+/([^/]+)/.+'
  missing: [LoadBalancerNotFound]
  create: CreateLoadBalancer
  payload: {Name: "${name}", Type: "${.contains(LoadBalancerArn || '', '/net/') && 'network' || 'application'}", Scheme: internal, Subnets: "${default_subnets}"}
  ours: LoadBalancers[0].LoadBalancerArn
elbv2 target group:
  members: [Name, Names]
  pattern: 'arn:aws:elasticloadbalancing:[^:]+:\d+:targetgroup/([^/]+)/.+'
  missing: [TargetGroupNotFound]
  create: CreateTargetGroup
  payload: {Name: "${name}", Protocol: "${.contains(['TCP', 'TLS'], Protocol) && 'TCP' || 'HTTP'}", Port: 80, VpcId: "${default_vpc}", TargetType: "${.Targets[?contains(Id, '.')] && 'ip' || 'instance'}"}
  ours: TargetGroups[0].TargetGroupArn
elbv2 listener:
  pattern: 'arn:aws:elasticloadbalancing:[^:]+:\d+:listener/(.+)'
  missing: [ListenerNotFound]
  create: CreateListener
  payload: {LoadBalancerArn: "${balancer}", Protocol: HTTP, Port: "${number}", DefaultActions: &not_found [{Type: fixed-response, FixedResponseConfig: {StatusCode: "404", ContentType: text/plain}}]}
  ours: Listeners[0].ListenerArn
elbv2 rule:
  pattern: 'arn:aws:elasticloadbalancing:[^:]+:\d+:listener-rule/(.+)'
  missing: [RuleNotFound]
  create: CreateRule
  payload: {ListenerArn: "${listener}", Priority: "${number}", Conditions: [{Field: path-pattern, Values: [/stand-in]}], Actions: *not_found}
  ours: Rules[0].RuleArn

rds database:
  also_made_by: RestoreDBInstance.*|CreateDBInstanceReadReplica
  members: [DBInstanceIdentifier, SourceDBInstanceIdentifier]
  pattern: 'arn:aws:rds:[^:]+:\d+:db:(.+)'
  missing: [DBInstanceNotFound]
  create: CreateDBInstance
  payload:
    DBInstanceIdentifier: "${name}"
    DBInstanceClass: db.t3.micro
    Engine: mysql
    AllocatedStorage: 20
    MasterUsername: standin
    MasterUserPassword: stand-in-password
rds cluster:
  also_made_by: RestoreDBCluster.*
  members: [DBClusterIdentifier, SourceDBClusterIdentifier]
  pattern: 'arn:aws:rds:[^:]+:\d+:cluster:(.+)'
  missing: [DBClusterNotFound]
  create: CreateDBCluster
  payload: {DBClusterIdentifier: "${name}", Engine: "${.Engine != 'aurora' && Engine || 'aurora-mysql'}", MasterUsername: standin, MasterUserPassword: stand-in-password}
rds snapshot:
  members: [DBSnapshotIdentifier, SourceDBSnapshotIdentifier]
  pattern: 'arn:aws:rds:[^:]+:\d+:snapshot:(.+)'
  missing: [DBSnapshotNotFound]
  create: CreateDBSnapshot
  payload: {DBSnapshotIdentifier: "${name}", DBInstanceIdentifier: "${database}"}
rds subnet group:
  members: [DBSubnetGroupName]
  pattern: 'arn:aws:rds:[^:]+:\d+:subgrp:(.+)'
  missing: [DBSubnetGroupNotFound]
  create: CreateDBSubnetGroup
  payload: {DBSubnetGroupName: "${name}", DBSubnetGroupDescription: stand-in, SubnetIds: "${default_subnets}"}
rds parameter group:
  members: [DBParameterGroupName, SourceDBParameterGroupIdentifier]
  pattern: 'arn:aws:rds:[^:]+:\d+:pg:(.+)'
  missing: [DBParameterGroupNotFound]
  create: CreateDBParameterGroup
  payload: {DBParameterGroupName: "${name}", DBParameterGroupFamily: mysql8.0, Description: stand-in}
rds cluster snapshot:
  members: [DBClusterSnapshotIdentifier, SourceDBClusterSnapshotIdentifier, SnapshotIdentifier]
  pattern: 'arn:aws:rds:[^:]+:\d+:cluster-snapshot:(.+)'
  missing: [DBClusterSnapshotNotFound]
  create: CreateDBClusterSnapshot
  payload: {DBClusterSnapshotIdentifier: "${name}", DBClusterIdentifier: "${cluster}"}
rds cluster parameter group:
  members: [DBClusterParameterGroupName, SourceDBClusterParameterGroupIdentifier]
  missing: [DBParameterGroupNotFound]
  create: CreateDBClusterParameterGroup
  payload: {DBClusterParameterGroupName: "${name}", DBParameterGroupFamily: aurora-mysql8.0, Description: stand-in}
rds option group:
  members: [OptionGroupName]
  missing: [OptionGroupNotFound]
  create: CreateOptionGroup
  payload: {OptionGroupName: "${name}", EngineName: mysql, MajorEngineVersion: "8.0", OptionGroupDescription: stand-in}
rds security group:
  members: [DBSecurityGroupName]
  missing: [DBSecurityGroupNotFound]
  create: CreateDBSecurityGroup
  payload: {DBSecurityGroupName: "${name}", DBSecurityGroupDescription: stand-in}
rds global cluster:
  members: [GlobalClusterIdentifier]
  missing: [GlobalClusterNotFound]
  create: CreateGlobalCluster
  payload: {GlobalClusterIdentifier: "${name}", Engine: aurora-mysql}
rds event subscription:
  members: [SubscriptionName]
  missing: [SubscriptionNotFound]
  create: CreateEventSubscription
  payload: {SubscriptionName: "${name}", SnsTopicArn: "${topic}"}
elasticache replication group:
  members: [ReplicationGroupId]
  missing: [ReplicationGroupNotFound]
  create: CreateReplicationGroup
  payload: {ReplicationGroupId: "${name}", ReplicationGroupDescription: stand-in, Engine: redis, CacheNodeType: cache.t3.micro, NumCacheClusters: 1}
elasticache subnet group:
  members: [CacheSubnetGroupName]
  missing: [CacheSubnetGroupNotFound]
  create: CreateCacheSubnetGroup
  payload: {CacheSubnetGroupName: "${name}", CacheSubnetGroupDescription: stand-in, SubnetIds: "${default_subnets}"}
elasticache cluster:
  members: [CacheClusterId]
  pattern: 'arn:aws:elasticache:[^:]+:\d+:cluster:(.+)'
  missing: [CacheClusterNotFound]
  create: CreateCacheCluster
  payload: {CacheClusterId: "${name}", Engine: "${.NumCacheNodes > `1` && 'memcached' || 'redis'}", CacheNodeType: cache.t3.micro, NumCacheNodes: 1}
ecs cluster:
  members: [cluster, clusterName]
  pattern: 'arn:aws:ecs:[^:]+:\d+:cluster/(.+)'
  missing: [ClusterNotFound]
  create: CreateCluster
  payload: {clusterName: "${name}"}
ecs task definition:
  create: RegisterTaskDefinition
  payload: {family: "${name}", containerDefinitions: [{name: app, image: stand-in, memory: 128}]}
  ours: taskDefinition.taskDefinitionArn
ecs service:
  members: [service]
  parent: cluster
  missing: [ServiceNotFound]
  create: CreateService
  payload: {cluster: "${parent}", serviceName: "${name}", taskDefinition: "${task_definition}", desiredCount: 0}
ecr repository:
  members: [repositoryName, repositoryNames]
  pattern: 'arn:aws:ecr:[^:]+:\d+:repository/(.+)'
  missing: [RepositoryNotFound]
  create: CreateRepository
  payload: {repositoryName: "${name}"}
wafv2 web acl:
  members: [Id]
  missing: [WAFNonexistentItem]
  create: CreateWebACL
  payload: {Name: "${.Name || 'stand-in'}", Scope: "${.Scope || 'REGIONAL'}", DefaultAction: {Allow: {}}, VisibilityConfig: &unwatched {SampledRequestsEnabled: false, CloudWatchMetricsEnabled: false, MetricName: stand-in}}
  ours: Summary.Id
wafv2 rule group:
  members: [Id]
  missing: [WAFNonexistentItem]
  create: CreateRuleGroup
  payload: {Name: "${.Name || 'stand-in'}", Scope: "${.Scope || 'REGIONAL'}", Capacity: 100, VisibilityConfig: *unwatched}
  ours: Summary.Id
wafv2 ip set:
  members: [Id]
  missing: [WAFNonexistentItem]
  create: CreateIPSet
  payload: {Name: "${.Name || 'stand-in'}", Scope: "${.Scope || 'REGIONAL'}", IPAddressVersion: IPV4, Addresses: [192.0.2.0/24]}
  ours: Summary.Id
route53 health check:
  members: [HealthCheckId]
  missing: [NoSuchHealthCheck]
  create: CreateHealthCheck
  payload: {CallerReference: "${name}", HealthCheckConfig: {Type: HTTP, FullyQualifiedDomainName: example.com}}
  ours: HealthCheck.Id
route53 zone:
  members: [HostedZoneId, Id]
  missing: [NoSuchHostedZone]
  create: CreateHostedZone
  payload: {Name: "${domain}", CallerReference: "${name}", VPC: "${zone_vpc}", HostedZoneConfig: {PrivateZone: "${.!!VPC}"}}
  ours: HostedZone.Id
apigateway api:
  members: [restApiId]
  pattern: 'arn:aws:apigateway:[^:]+::/restapis/(\w+)(?:/.*)?'
  missing: [NotFound]
  create: CreateRestApi
  payload: {name: "${name}"}
  ours: id
apigateway resource:
  members: [resourceId, parentId]
  parent: restApiId
  missing: [NotFound]
  create: CreateResource
  payload: {restApiId: "${parent}", parentId: "${root_resource}", pathPart: "${name}"}
  ours: id
apigatewayv2 api:
  members: [ApiId]
  missing: [NotFound]
  create: CreateApi
  payload: {Name: "${name}", ProtocolType: HTTP}
  ours: ApiId
cognito-idp user pool:
  members: [UserPoolId]
  create: CreateUserPool
  payload: {PoolName: "${name}"}
  ours: UserPool.Id
cognito-idp user:
  members: [Username]
  parent: UserPoolId
  missing: [UserNotFound]
  create: AdminCreateUser
  payload: {UserPoolId: "${parent}", Username: "${name}"}
cognito-idp client:
  members: [ClientId]
  parent: UserPoolId
  create: CreateUserPoolClient
  payload: {UserPoolId: "${parent}", ClientName: stand-in}
  ours: UserPoolClient.ClientId
cognito-idp group:
  members: [GroupName]
  parent: UserPoolId
  create: CreateGroup
  payload: {UserPoolId: "${parent}", GroupName: "${name}"}
cognito-identity identity pool:
  members: [IdentityPoolId]
  create: CreateIdentityPool
  payload: {IdentityPoolName: stand_in, AllowUnauthenticatedIdentities: false}
  ours: IdentityPoolId
ses rule set:
  members: [RuleSetName, OriginalRuleSetName]
  also_made_by: CloneReceiptRuleSet
  missing: [RuleSetDoesNotExist]
  create: CreateReceiptRuleSet
  payload: {RuleSetName: "${name}"}
ses configuration set:
  members: [ConfigurationSetName]
  missing: [ConfigurationSetDoesNotExist]
  create: CreateConfigurationSet
  payload: {ConfigurationSet: {Name: "${name}"}}
sesv2 identity:
  members: [EmailIdentity]
  missing: [NotFound]
  create: CreateEmailIdentity
  payload: {EmailIdentity: "${name}"}
glue database:
  members: [DatabaseName, DatabaseInput.Name, Name]
  missing: [EntityNotFound]
  create: CreateDatabase
  payload: {DatabaseInput: {Name: "${name}"}}
glue table:
  members: [TableName, TableInput.Name, Name]
  parent: DatabaseName
  missing: [EntityNotFound]
  create: CreateTable
  payload: {DatabaseName: "${parent}", TableInput: {Name: "${name}"}}
glue job:
  members: [JobName, Name]
  missing: [EntityNotFound]
  create: CreateJob
  payload: {Name: "${name}", Role: "${role}", Command: {Name: glueetl}}
glue crawler:
  members: [Name]
  missing: [EntityNotFound]
  create: CreateCrawler
  payload: {Name: "${name}", Role: "${role}", Targets: {S3Targets: [{Path: "s3://stand-in"}]}}
athena workgroup:
  members: [WorkGroup]
  missing: [InvalidRequest]
  create: CreateWorkGroup
  payload: {Name: "${name}"}
