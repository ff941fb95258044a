# The types of resource that get a stand-in when a log uses one that it did not create.
#
# members  Parameters of the type's own service that hold its name.
# pattern  Its ARN, URL or id, in any service's parameters. The first group is the name.
# parent   The parameter that names what it lives in.
# missing  The error codes that say it does not exist.
# create   The operation that makes one, with `payload`.
# ours     A JMESPath to the id or ARN that replaces the recorded one. Without it the name is kept.
#
# A payload may use ${name}, ${parent}, and the values that stand_ins.py works out.

s3 bucket:
  members: [Bucket]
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
dynamodb table:
  members: [TableName]
  pattern: 'arn:aws:dynamodb:[^:]+:\d+:table/([^/]+)'
  create: CreateTable
  payload:
    TableName: "${name}"
    BillingMode: PAY_PER_REQUEST
    KeySchema: [{AttributeName: id, KeyType: HASH}]
    AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
lambda function:
  members: [FunctionName]
  pattern: 'arn:aws:lambda:[^:]+:\d+:function:([\w-]+)(?::.*)?'
  create: CreateFunction
  payload: {FunctionName: "${name}", Role: "${role}", Runtime: python3.12, Handler: index.handler, Code: "${code}"}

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

kms key:
  members: [KeyId, TargetKeyId]
  pattern: 'arn:aws:kms:[^:]+:\d+:key/(.+)'
  missing: [NotFound]
  create: CreateKey
  payload: {KeySpec: "${key_spec}", KeyUsage: "${key_usage}"}
  ours: KeyMetadata.KeyId
kms alias:
  pattern: '(?:arn:aws:kms:[^:]+:\d+:)?(alias/(?!aws/).+)'
  missing: [NotFound]
  create: CreateAlias
  payload: {AliasName: "${name}", TargetKeyId: "${key}"}
secretsmanager secret:
  members: [SecretId, Name]
  pattern: 'arn:aws:secretsmanager:[^:]+:\d+:secret:(.+?)(?:-[A-Za-z0-9]{6})?'
  create: CreateSecret
  payload: {Name: "${name}", SecretString: stand-in}
  ours: ARN
ssm parameter:
  members: [Name, Names]
  missing: [ParameterNotFound]
  create: PutParameter
  payload: {Name: "${name}", Value: stand-in, Type: String}
acm certificate:
  pattern: 'arn:aws:acm:[^:]+:\d+:certificate/(.+)'
  create: RequestCertificate
  payload: {DomainName: stand-in.example.com}
  ours: CertificateArn

logs group:
  members: [logGroupName, logGroupIdentifier]
  pattern: 'arn:aws:logs:[^:]+:\d+:log-group:([^:]+)(?::\*)?'
  create: CreateLogGroup
  payload: {logGroupName: "${name}"}
logs stream:
  members: [logStreamName]
  parent: logGroupName
  create: CreateLogStream
  payload: {logGroupName: "${parent}", logStreamName: "${name}"}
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
  payload: {StreamName: "${name}", ShardCount: 1}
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

ec2 instance:
  pattern: '(?:arn:aws:ec2:[^:]+:\d+:instance/)?(i-[0-9a-f]{8,17})'
  missing: [InvalidInstanceID.NotFound]
  create: RunInstances
  payload: {ImageId: "${image}", InstanceType: t3.micro, MinCount: 1, MaxCount: 1}
  ours: Instances[0].InstanceId
ec2 image:
  pattern: '(ami-[0-9a-f]{8,17})'
  missing: [InvalidAMIID.NotFound]
  create: CopyImage
  payload: {Name: "${name}", SourceImageId: "${image}", SourceRegion: "${region}"}
  ours: ImageId
ec2 volume:
  pattern: '(vol-[0-9a-f]{8,17})'
  missing: [InvalidVolume.NotFound]
  create: CreateVolume
  payload: {AvailabilityZone: "${zone}", Size: 8, VolumeType: gp3}
  ours: VolumeId
ec2 snapshot:
  pattern: '(snap-[0-9a-f]{8,17})'
  missing: [InvalidSnapshot.NotFound]
  create: CreateSnapshot
  payload: {VolumeId: "${volume}"}
  ours: SnapshotId
ec2 vpc:
  pattern: '(vpc-[0-9a-f]{8,17})'
  missing: [InvalidVpcID.NotFound]
  create: CreateVpc
  payload: {CidrBlock: "${vpc_block}"}
  ours: Vpc.VpcId
ec2 subnet:
  pattern: '(subnet-[0-9a-f]{8,17})'
  missing: [InvalidSubnetID.NotFound]
  create: CreateSubnet
  payload: {VpcId: "${default_vpc}", CidrBlock: "${subnet_block}", AvailabilityZone: "${zone}"}
  ours: Subnet.SubnetId
ec2 security group:
  pattern: '(sg-[0-9a-f]{8,17})'
  missing: [InvalidGroup.NotFound]
  create: CreateSecurityGroup
  payload: {GroupName: "stand-in-${name}", Description: stand-in}
  ours: GroupId
ec2 key pair:
  members: [KeyName, KeyNames]
  missing: [InvalidKeyPair.NotFound]
  create: CreateKeyPair
  payload: {KeyName: "${name}", KeyType: ed25519}
ec2 network interface:
  pattern: '(eni-[0-9a-f]{8,17})'
  missing: [InvalidNetworkInterfaceID.NotFound]
  create: CreateNetworkInterface
  payload: {SubnetId: "${default_subnet}"}
  ours: NetworkInterface.NetworkInterfaceId
ec2 address:
  pattern: '(eipalloc-[0-9a-f]{8,17})'
  missing: [InvalidAllocationID.NotFound]
  create: AllocateAddress
  payload: {Domain: vpc}
  ours: AllocationId
ec2 internet gateway:
  pattern: '(igw-[0-9a-f]{8,17})'
  missing: [InvalidInternetGatewayID.NotFound]
  create: CreateInternetGateway
  ours: InternetGateway.InternetGatewayId
ec2 nat gateway:
  pattern: '(nat-[0-9a-f]{8,17})'
  missing: [NatGatewayNotFound]
  create: CreateNatGateway
  payload: {SubnetId: "${default_subnet}", ConnectivityType: private}
  ours: NatGateway.NatGatewayId
ec2 route table:
  pattern: '(rtb-[0-9a-f]{8,17})'
  missing: [InvalidRouteTableID.NotFound]
  create: CreateRouteTable
  payload: {VpcId: "${default_vpc}"}
  ours: RouteTable.RouteTableId
ec2 network acl:
  pattern: '(acl-[0-9a-f]{8,17})'
  missing: [InvalidNetworkAclID.NotFound]
  create: CreateNetworkAcl
  payload: {VpcId: "${default_vpc}"}
  ours: NetworkAcl.NetworkAclId
ec2 launch template:
  pattern: '(lt-[0-9a-f]{8,17})'
  missing: [InvalidLaunchTemplateId.NotFound]
  create: CreateLaunchTemplate
  payload: {LaunchTemplateName: "stand-in-${name}", LaunchTemplateData: {ImageId: "${image}", InstanceType: t3.micro}}
  ours: LaunchTemplate.LaunchTemplateId
ec2 transit gateway:
  pattern: '(tgw-[0-9a-f]{8,17})'
  missing: [InvalidTransitGatewayID.NotFound]
  create: CreateTransitGateway
  ours: TransitGateway.TransitGatewayId
ec2 transit gateway attachment:
  pattern: '(tgw-attach-[0-9a-f]{8,17})'
  missing: [InvalidTransitGatewayAttachmentID.NotFound]
  create: CreateTransitGatewayVpcAttachment
  payload: {TransitGatewayId: "${transit_gateway}", VpcId: "${default_vpc}", SubnetIds: ["${default_subnet}"]}
  ours: TransitGatewayVpcAttachment.TransitGatewayAttachmentId

rds database:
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
  members: [DBClusterIdentifier]
  pattern: 'arn:aws:rds:[^:]+:\d+:cluster:(.+)'
  missing: [DBClusterNotFound]
  create: CreateDBCluster
  payload: {DBClusterIdentifier: "${name}", Engine: aurora-mysql, MasterUsername: standin, MasterUserPassword: stand-in-password}
rds snapshot:
  members: [DBSnapshotIdentifier]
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
  members: [DBParameterGroupName]
  pattern: 'arn:aws:rds:[^:]+:\d+:pg:(.+)'
  missing: [DBParameterGroupNotFound]
  create: CreateDBParameterGroup
  payload: {DBParameterGroupName: "${name}", DBParameterGroupFamily: mysql8.0, Description: stand-in}
elasticache cluster:
  members: [CacheClusterId]
  pattern: 'arn:aws:elasticache:[^:]+:\d+:cluster:(.+)'
  missing: [CacheClusterNotFound]
  create: CreateCacheCluster
  payload: {CacheClusterId: "${name}", Engine: redis, CacheNodeType: cache.t3.micro, NumCacheNodes: 1}
ecs cluster:
  members: [cluster, clusterName]
  pattern: 'arn:aws:ecs:[^:]+:\d+:cluster/(.+)'
  missing: [ClusterNotFound]
  create: CreateCluster
  payload: {clusterName: "${name}"}
route53 zone:
  members: [HostedZoneId, Id]
  missing: [NoSuchHostedZone]
  create: CreateHostedZone
  payload: {Name: stand-in.example.com, CallerReference: "${name}"}
  ours: HostedZone.Id
apigateway api:
  members: [restApiId]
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
glue database:
  members: [DatabaseName, DatabaseInput.Name, Name]
  missing: [EntityNotFound]
  create: CreateDatabase
  payload: {DatabaseInput: {Name: "${name}"}}
athena workgroup:
  members: [WorkGroup]
  missing: [InvalidRequest]
  create: CreateWorkGroup
  payload: {Name: "${name}"}
