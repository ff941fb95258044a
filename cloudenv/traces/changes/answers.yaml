# By service. new: keys that a result has gained, at any depth. corrected: fields whose value may differ.
# operations: those that were not emulated.
apigateway:
  new: >-
    connectionId integrationTarget responseTransferMode
  corrected: >-
    binaryMediaTypes cacheKeyParameters items.binaryMediaTypes items.policy items.version
    methodIntegration.cacheKeyParameters policy version
  operations: >-
    TestInvokeMethod UpdateDeployment UpdateDomainName UpdateGatewayResponse UpdateIntegration
    UpdateIntegrationResponse UpdateMethod UpdateMethodResponse UpdateModel UpdateResource UpdateVpcLink
apigatewayv2:
  new: >-
    ApiGatewayDomainName DeploymentId DomainNameStatus HostedZoneId IpAddressType
  corrected: >-
    ApiEndpoint DefaultRouteSettings Items.ApiEndpoint Items.DefaultRouteSettings Items.MutualTlsAuthentication
    MutualTlsAuthentication
  operations: >-
    CreateDeployment DeleteAccessLogSettings DeleteDeployment DeleteRouteSettings GetAuthorizers GetDeployment
    GetDeployments GetModels GetRouteResponses ImportApi UpdateDeployment UpdateStage
athena:
  operations: >-
    DeleteNamedQuery UpdateWorkGroup
ce:
  operations: >-
    GetCostForecast GetReservationCoverage GetReservationUtilization
cloudwatch:
  new: >-
    StateTransitionedTimestamp
  operations: >-
    DeleteMetricStream DescribeAlarmHistory GetMetricStream ListMetricStreams PutCompositeAlarm PutMetricStream
cognito-idp:
  new: >-
    AliasAttributes UserPoolTags UsernameAttributes UsernameConfiguration
  operations: >-
    DeleteResourceServer ListTagsForResource TagResource UntagResource UpdateResourceServer
dynamodb:
  new: >-
    IndexArn IndexSizeBytes ItemCount LastUpdateToPayPerRequestDateTime NumberOfDecreasesToday OnDemandThroughput
    TableId
  corrected: >-
    ConsumedCapacity Table.BillingModeSummary Table.GlobalSecondaryIndexes Table.LocalSecondaryIndexes
    Table.ProvisionedThroughput.ReadCapacityUnits Table.ProvisionedThroughput.WriteCapacityUnits
    Table.TableSizeBytes TableDescription.AttributeDefinitions TableDescription.BillingModeSummary
    TableDescription.CreationDateTime TableDescription.GlobalSecondaryIndexes TableDescription.KeySchema
    TableDescription.LocalSecondaryIndexes TableDescription.ProvisionedThroughput.ReadCapacityUnits
    TableDescription.ProvisionedThroughput.WriteCapacityUnits TableDescription.TableSizeBytes
    TableDescription.TableStatus TableDescription.WarmThroughput TableNames
  operations: >-
    DescribeContributorInsights DescribeKinesisStreamingDestination DisableKinesisStreamingDestination
    EnableKinesisStreamingDestination UpdateKinesisStreamingDestination
ec2:
  new: >-
    AvailabilityMode Description EnableDns64 EnaSupport ImdsSupport NetworkBorderGroup OptInStatus SriovNetSupport
    VpcEndpointType
  corrected: >-
    DhcpOptions.Tags
    Images.BlockDeviceMappings Images.BootMode Images.Description Images.RootDeviceName Images.VirtualizationType
    InstanceCreditSpecifications.CpuCredits InstanceMetadataOptions LaunchTemplates.Tags
    LaunchTemplateVersions.LaunchTemplateData.TagSpecifications Subnet.Ipv6CidrBlockAssociationSet
    Subnets.Ipv6CidrBlockAssociationSet TransitGatewayAttachments TransitGatewayVpcAttachment.Tags
    TransitGatewayVpcAttachments
  operations: >-
    ModifyInstanceCreditSpecification MonitorInstances UnmonitorInstances
ecs:
  new: >-
    availabilityZoneRebalancing createdAt deploymentConfiguration
  corrected: >-
    taskDefinitionArns
elasticache:
  new: >-
    AtRestEncryptionEnabled AutoMinorVersionUpgrade CacheParameterGroup ConfigurationEndpoint CustomerAvailabilityZone
    EngineVersion Name ParameterGroupStatus PreferredAvailabilityZone ReaderEndpoint SecurityGroups
    TransitEncryptionEnabled
  operations: >-
    CreateCacheParameterGroup DeleteCacheParameterGroup DescribeCacheParameterGroups DescribeCacheParameters
    ModifyCacheParameterGroup ModifyCacheSubnetGroup ResetCacheParameterGroup
events:
  new: >-
    CreationTime DeadLetterConfig ErrorCode ErrorMessage InvocationRateLimitPerSecond LastModifiedTime NextToken
    Result
  corrected: >-
    Entries.EventId FailedEntryCount NextToken
  operations: >-
    UpdateEventBus
firehose:
  new: >-
    BufferingHints CloudWatchLoggingOptions CompressionFormat DeliveryStreamEncryptionConfiguration
    EncryptionConfiguration
glue:
  new: >-
    ConnectionType JobMode JobRunQueuingEnabled MaintenanceWindow MatchCriteria
  corrected: >-
    Job.ExecutionClass Jobs.ExecutionClass
  operations: >-
    DeleteConnection UpdateConnection UpdateCrawler UpdateJob UpdateTrigger
iam:
  new: >-
    PermissionsBoundaryUsageCount SourcePolicyType
  operations: >-
    CreateServiceSpecificCredential DeleteServiceSpecificCredential ListServiceSpecificCredentials
    ResetServiceSpecificCredential UpdateServiceSpecificCredential
kinesis:
  new: >-
    ConsumerCount MaxRecordSizeInKiB StreamModeDetails
  corrected: >-
    NextShardIterator Records.SequenceNumber SequenceNumber ShardIterator Shards.SequenceNumberRange
    StreamDescription.Shards.SequenceNumberRange
  operations: >-
    ListTagsForResource TagResource UntagResource
kms:
  new: >-
    CreationDate CurrentKeyMaterialId EncryptionAlgorithm KeyId KeyMaterialId KeyState KeyUsage LastUpdatedDate
    MultiRegion NextRotationDate PendingWindowInDays PolicyName RotationPeriodInDays
  corrected: >-
    KeyMetadata.EncryptionAlgorithms KeyMetadata.SigningAlgorithms
  operations: >-
    DeleteImportedKeyMaterial DeriveSharedSecret GenerateDataKeyPair GenerateDataKeyPairWithoutPlaintext
    GetParametersForImport ImportKeyMaterial
lambda:
  new: >-
    BisectBatchOnFunctionError CodeSizeUnzipped CodeSizeZipped Description DestinationConfig FunctionResponseTypes
    Ipv6AllowedForDualStack LastProcessingResult LastUpdateStatusReason LastUpdateStatusReasonCode LoggingConfig
    MaximumBatchingWindowInSeconds MaximumRecordAgeInSeconds MaximumRetryAttempts NextMarker ParallelizationFactor
    RevisionId RuntimeVersionConfig StateReason StateReasonCode TotalCodeSize TumblingWindowInSeconds
  corrected: >-
    Aliases Configuration.Layers EventSourceMappings.FilterCriteria EventSourceMappings.StateTransitionReason
    FilterCriteria Functions.LastUpdateStatus Functions.Layers Functions.State LastUpdateStatus Layers State
    StateTransitionReason Versions.LastUpdateStatus Versions.Layers Versions.State VpcConfig.VpcId
  operations: >-
    CreateCapacityProvider DeleteCapacityProvider GetCapacityProvider ListCapacityProviders UpdateCapacityProvider
    DeleteProvisionedConcurrencyConfig GetFunctionRecursionConfig GetLayerVersionByArn
    GetProvisionedConcurrencyConfig ListFunctionUrlConfigs ListProvisionedConcurrencyConfigs
    PutFunctionRecursionConfig PutProvisionedConcurrencyConfig
logs:
  new: >-
    deletionProtectionEnabled logGroupClass policyScope
  corrected: >-
    subscriptionFilters.distribution
  operations: >-
    DeleteQueryDefinition DescribeQueryDefinitions GetLogGroupFields GetLogRecord ListLogGroups
    PutLogGroupDeletionProtection PutQueryDefinition StopQuery TestMetricFilter
rds:
  new: >-
    DBSubnetGroup EngineVersion Source StorageType
  corrected: >-
    DBCluster.ScalingConfigurationInfo DBClusters.ScalingConfigurationInfo DBInstance.DbiResourceId
    DBInstances.DbiResourceId DBSnapshot.DbiResourceId DBSnapshots.DbiResourceId
  operations: >-
    ResetDBClusterParameterGroup ResetDBParameterGroup
route53:
  new: >-
    VPC
  corrected: >-
    DelegationSet HostedZone.Config.PrivateZone HostedZoneSummaries HostedZones.Config.PrivateZone
s3:
  new: >-
    AccessPointAlias BlockedEncryptionTypes BucketArn BucketRegion ChecksumAlgorithm ChecksumCRC64NVME ChecksumType
    ContinuationToken Delimiter EncodingType Errors Marker NextKeyMarker NextUploadIdMarker ObjectSizeGreaterThan Prefix SSEKMSKeyId
    ServerSideEncryption TransitionDefaultMinimumObjectSize
  corrected: >-
    Buckets.CreationDate Buckets.Name Contents.Owner Grants.Grantee.DisplayName NextContinuationToken
    LambdaFunctionConfigurations.Filter.Key.FilterRules.Name Owner.DisplayName Owner.ID
    QueueConfigurations.Filter.Key.FilterRules.Name ReplicationConfiguration.Rules.Filter.Prefix
    ReplicationConfiguration.Rules.ID TopicConfigurations.Filter.Key.FilterRules.Name Versions
  operations: >-
    DeleteBucketAnalyticsConfiguration DeleteBucketIntelligentTieringConfiguration
    DeleteBucketInventoryConfiguration DeleteBucketMetricsConfiguration GetBucketAnalyticsConfiguration
    GetBucketIntelligentTieringConfiguration GetBucketMetricsConfiguration GetObjectRetention
    PutBucketAnalyticsConfiguration PutBucketIntelligentTieringConfiguration PutBucketMetricsConfiguration
secretsmanager:
  new: >-
    KmsKeyIds LastAccessedDate
  corrected: >-
    ARN NextToken Versions
  operations: >-
    ValidateResourcePolicy
sesv2:
  corrected: >-
    DeliveryOptions ReputationOptions SendingOptions SuppressionOptions Tags TrackingOptions VdmOptions
sns:
  new: >-
    SequenceNumber SubscriptionPrincipal
  corrected: >-
    Attributes.DeliveryPolicy Attributes.EffectiveDeliveryPolicy Attributes.FilterPolicy SubscriptionArn
    Subscriptions.SubscriptionArn
sqs:
  corrected: >-
    Attributes.RedrivePolicy Attributes.SqsManagedSseEnabled
  operations: >-
    CancelMessageMoveTask ListMessageMoveTasks StartMessageMoveTask
ssm:
  new: >-
    ARN Policies
  corrected: >-
    Parameters.LastModifiedUser
stepfunctions:
  new: >-
    encryptionConfiguration includeExecutionData inputDetails outputDetails redriveCount redriveStatus
    redriveStatusReason revisionId updateDate
  corrected: >-
    stateMachines.name stateMachines.stateMachineArn
  operations: >-
    DeleteStateMachineVersion GetActivityTask ListStateMachineVersions PublishStateMachineVersion StartSyncExecution
sts:
  corrected: >-
    PackedPolicySize
