# Written by `make patches`. When a hash changes, read moto's new source and check that the patch still holds.
# A patch that wraps still runs the original, at least in some cases. What is not moto's has no hash.
logging.Logger(botocore.awsrequest).handle:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: What happens during a call stays out of the host's logs.
  hash: null
logging.Logger(botocore.handlers).handle:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: What happens during a call stays out of the host's logs.
  hash: null
logging.Logger(botocore.parsers).handle:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: What happens during a call stays out of the host's logs.
  hash: null
moto.acm.models.CertBundle.serialize_pk:
  module: cloudenv.aws.containment.acm
  how: replaces
  reason: 'OpenSSL cannot be given the salt, so this writes PKCS #8 (RFC 5958 and RFC 8018) itself.'
  hash: 55f58be91e1c
moto.acm.models.cryptography.hazmat.primitives.asymmetric.rsa.generate_private_key:
  module: cloudenv.aws.containment.acm
  how: replaces
  reason: OpenSSL's search for primes is slow, and cannot be seeded.
  hash: d350a55deca0
moto.acm.models.cryptography.x509.random_serial_number:
  module: cloudenv.aws.containment.acm
  how: replaces
  reason: It would be drawn from the host's generator.
  hash: d350a55deca0
moto.apigateway.models.Integration.to_json:
  module: cloudenv.aws.services.apigateway.descriptions
  how: wraps
  reason: moto has no place for some of an integration's settings.
  hash: 34cb7661e715
moto.apigateway.models.RestAPI.create_deployment:
  module: cloudenv.aws.services.apigateway.stages
  how: wraps
  reason: moto's deployment holds nothing of the API, and replaces its stage with one that has no settings.
  hash: 961e1a331835
moto.apigateway.models.RestAPI.update_integration_mocks:
  module: cloudenv.aws.services.apigateway
  how: replaces
  reason: It would register the stage's URLs with the `requests` library for the whole process.
  hash: 9fa3ff83cac4
moto.autoscaling.models.AutoScalingBackend.delete_scheduled_action:
  module: cloudenv.aws.services.autoscaling.schedules
  how: wraps
  reason: Actions are kept by group and name.
  hash: 1a24ab605404
moto.autoscaling.models.AutoScalingBackend.put_scheduled_update_group_action:
  module: cloudenv.aws.services.autoscaling.schedules
  how: wraps
  reason: moto would replace another group's action of that name.
  hash: 2544fb5e5f76
moto.autoscaling.models.AutoScalingBackend.update_attached_elbs:
  module: cloudenv.aws.services.autoscaling
  how: replaces
  reason: moto does it within the call, and here a controller does it on the account's clock.
  hash: 3d19a053b7e2
moto.autoscaling.models.AutoScalingBackend.update_attached_target_groups:
  module: cloudenv.aws.services.autoscaling
  how: replaces
  reason: moto does it within the call, and here a controller does it on the account's clock.
  hash: bfd5f82b886a
moto.autoscaling.models.FakeAutoScalingGroup.set_desired_capacity:
  module: cloudenv.aws.services.autoscaling
  how: replaces
  reason: moto does it within the call, and here a controller does it on the account's clock.
  hash: 4a026bb5666e
moto.autoscaling.models.InstanceState.__init__:
  module: cloudenv.aws.services.autoscaling
  how: wraps
  reason: moto ties the group and EC2's own instance to each other, and each backend is copied by itself.
  hash: 14e6ab04a16c
moto.autoscaling.models.InstanceState.launch_template:
  module: cloudenv.aws.services.autoscaling
  how: wraps
  reason: moto gives the template's default version, whichever the instance came from.
  hash: e1529155f4e1
moto.awslambda.models.LambdaFunction._get_layers_data:
  module: cloudenv.aws.services.awslambda.layers
  how: wraps
  reason: moto knows only the account's own layers.
  hash: dd2f13beb052
moto.awslambda.models.LambdaFunction._invoke_lambda:
  module: cloudenv.aws.services.awslambda
  how: replaces
  reason: 'We own invocation: moto would run the uploaded code in Docker.'
  hash: 23ce7a8f956e
moto.awslambda.models.LambdaFunction.invoke:
  module: cloudenv.aws.services.awslambda
  how: replaces
  reason: 'We own invocation: moto would run the uploaded code in Docker.'
  hash: dadc324f30ae
moto.awslambda.policy.Policy.add_statement:
  module: cloudenv.aws.services.awslambda.permissions
  how: wraps
  reason: moto drops some conditions, and stores principals and extra fields in forms that are no policy.
  hash: cf4cd10897c4
moto.awslambda.responses.LambdaResponse.backend:
  module: cloudenv.aws.services.awslambda
  how: replaces
  reason: moto picks another backend when the host's own `mock_aws` has Docker switched off.
  hash: 95c1cd04f327
moto.cloudwatch.models.CloudWatchBackend.put_metric_data:
  module: cloudenv.aws.services.cloudwatch.publishing
  how: replaces
  reason: We own metrics. moto keeps one flat list, with a value repeated as many times as its count.
  hash: 300dda002442
moto.core.authorization.ActionAuthenticatorMixin._authenticate_and_authorize_action:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: Our own evaluator has already authorised the call, and moto's counts requests process-wide.
  hash: f34e9d153124
moto.core.authorization.ActionAuthenticatorMixin._authenticate_and_authorize_normal_action:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: Our own evaluator has already authorised the call, and moto's counts requests process-wide.
  hash: eaa6fd717485
moto.core.authorization.ActionAuthenticatorMixin._authenticate_and_authorize_s3_action:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: Our own evaluator has already authorised the call, and moto's counts requests process-wide.
  hash: f42e68966e40
moto.core.base_backend.BackendDict.__contains__:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto has one table of backends for the process, and each episode needs its own.
  hash: ebfe2a2bf4ee
moto.core.base_backend.BackendDict.__getitem__:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto has one table of backends for the process, and each episode needs its own.
  hash: 16766ef9c002
moto.core.base_backend.BackendDict.__iter__:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto has one table of backends for the process, and each episode needs its own.
  hash: 4154895cddec
moto.core.base_backend.BackendDict.__len__:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto has one table of backends for the process, and each episode needs its own.
  hash: 8c52d6ebb4ee
moto.core.base_backend.BackendDict.items:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto has one table of backends for the process, and each episode needs its own.
  hash: ebfe2a2bf4ee
moto.core.base_backend.BackendDict.keys:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto has one table of backends for the process, and each episode needs its own.
  hash: ebfe2a2bf4ee
moto.core.base_backend.BackendDict.values:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto has one table of backends for the process, and each episode needs its own.
  hash: ebfe2a2bf4ee
moto.core.common_models.BaseModel.__new__:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto lists every model object for ever, which would keep each finished episode alive.
  hash: 08cf0ef20e88
moto.core.responses.ActionResult.execute_result:
  module: cloudenv.aws.emulator.fast.results
  how: wraps
  reason: moto would write the result as XML or JSON, only for botocore to parse it again.
  hash: 6333faa349b5
moto.core.responses.BaseResponse._enrich_response:
  module: cloudenv.aws.emulator.transport
  how: replaces
  reason: A request id would only be dropped with the rest of ResponseMetadata, and is slow to make.
  hash: 86cd4a4051dd
moto.core.responses.BaseResponse._exclude_from_response:
  module: cloudenv.aws.emulator.isolation
  how: wraps
  reason: moto would change a table of the class's, and so every later response in the process.
  hash: 6637c83e6422
moto.core.responses.BaseResponse._get_action_from_request:
  module: cloudenv.aws.emulator.transport
  how: wraps
  reason: moto works out the operation afresh each time it wants the name, several times in a call.
  hash: 4d31cf9306b9
moto.core.responses.BaseResponse._include_in_response:
  module: cloudenv.aws.emulator.isolation
  how: wraps
  reason: moto would change a table of the class's, and so every later response in the process.
  hash: 06fbb65939db
moto.core.responses.BaseResponse.setup_class:
  module: cloudenv.aws.emulator.fast.requests
  how: wraps
  reason: moto would decode again, through werkzeug, a request that is already read.
  hash: 0650e29fa512
moto.core.responses.camelcase_to_underscores:
  module: cloudenv.aws.emulator.transport
  how: wraps
  reason: moto converts the operation's name again on every call.
  hash: 084cdc5bab92
moto.core.responses.method_names_from_class:
  module: cloudenv.aws.emulator.transport
  how: wraps
  reason: moto lists and searches the hundreds of methods of a service on every call.
  hash: 9dbac89d082b
moto.core.routing.ServiceOperationRouter.match:
  module: cloudenv.aws.emulator.fast.requests
  how: wraps
  reason: moto tries its routes afresh, though the operation follows from the method, the URL and the headers' names.
  hash: 27016406d779
moto.core.serialize.ResponseSerializer._default_serialize:
  module: cloudenv.aws.emulator.expansion
  how: wraps
  reason: A response can be far larger than its request, so each value in it is paid for.
  hash: 25ce8ddbb1a9
moto.core.serialize.ResponseSerializer._serialize_type_structure:
  module: cloudenv.aws.emulator.expansion
  how: wraps
  reason: A response can be far larger than its request, so each structure in it is paid for.
  hash: f9b47068f40c
moto.core.utils.create_loader:
  module: cloudenv.aws.emulator.transport
  how: wraps
  reason: moto would keep a copy of its own of each service's model, documentation and all.
  hash: b94f7ea2b2fa
moto.core.utils.service_name_from_moto_package_name:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto's own look-up makes a boto3 Session, which would read the user's credentials file.
  hash: 7a76495600e3
moto.dynamodb.comparisons.AttributePath.expr:
  module: cloudenv.aws.containment.dynamodb
  how: wraps
  reason: A filter works out each of its operands for each item.
  hash: d2a3b2a01559
moto.dynamodb.comparisons.AttributeValue.expr:
  module: cloudenv.aws.containment.dynamodb
  how: wraps
  reason: A filter works out each of its operands for each item.
  hash: e151b22752ff
moto.dynamodb.models.dynamo_type.Item.to_json:
  module: cloudenv.aws.containment.dynamodb
  how: wraps
  reason: A scan or a query converts every item that it looks at.
  hash: cf0a9332389d
moto.dynamodb.models.table.StreamShard.add:
  module: cloudenv.aws.services.dynamodb.records
  how: wraps
  reason: We own the delivery of a stream's records, and its pollers must hear of each. moto would also record a write that changes nothing, and an UpdateItem that makes a row twice.
  hash: 357dc6da267e
moto.dynamodb.models.table_export.TableExport.start:
  module: cloudenv.aws.containment.dynamodb
  how: replaces
  reason: moto would do the work in a thread, which outlives the call and belongs to no episode.
  hash: 3b9155c254ed
moto.dynamodb.models.table_import.TableImport._process_s3_files:
  module: cloudenv.aws.containment.dynamodb
  how: wraps
  reason: An import parses every object under its prefix, however small the request.
  hash: ed15bcc0b6df
moto.dynamodb.models.table_import.TableImport.start:
  module: cloudenv.aws.containment.dynamodb
  how: replaces
  reason: moto would do the work in a thread, which outlives the call and belongs to no episode.
  hash: bef547447c4e
moto.dynamodb.models.table_import.gzip_decompress:
  module: cloudenv.aws.containment.dynamodb
  how: wraps
  reason: An import parses what an object inflates to, which can be far more than its size.
  hash: 8a0380bf9447
moto.ec2.models.EC2Backend.__init__:
  module: cloudenv.aws.services.ec2.lookups
  how: wraps
  reason: Adds our own tables, and takes the backend off the process-wide lists in which moto looks for peers.
  hash: 6103843efe4c
moto.ec2.models.EC2Backend._get_peering_attachment_backend_refs:
  module: cloudenv.aws.services.ec2.peering
  how: replaces
  reason: moto looks for the other side among every backend in the process.
  hash: e9f3709fccf0
moto.ec2.models.EC2Backend._load_amis:
  module: cloudenv.aws.services.ec2.images
  how: replaces
  reason: moto would load its catalogue of images, each with a snapshot, into every region. We have a few.
  hash: 986bfb7f7231
moto.ec2.models.EC2Backend._sg_update_description:
  module: cloudenv.aws.services.ec2.security_groups
  how: replaces
  reason: moto can neither remove a description nor change a prefix list's.
  hash: 30cc36c8b5e2
moto.ec2.models.EC2Backend.associate_address:
  module: cloudenv.aws.services.ec2.addresses
  how: wraps
  reason: An interface has one address, and an address one interface. moto leaves the old ones linked.
  hash: 0ff55e84cf5f
moto.ec2.models.EC2Backend.create_snapshot:
  module: cloudenv.aws.services.ec2.snapshots
  how: wraps
  reason: moto keeps the volume itself, so a snapshot would grow with it.
  hash: 86b087b64bf4
moto.ec2.models.EC2Backend.create_volume:
  module: cloudenv.aws.services.ec2.volumes
  how: wraps
  reason: moto takes any size and speed for any type, and ignores encryption by default.
  hash: 0cd08b060032
moto.ec2.models.EC2Backend.delete_network_interface:
  module: cloudenv.aws.services.ec2.addresses
  how: wraps
  reason: moto leaves an elastic address associated with the deleted interface.
  hash: '744456159848'
moto.ec2.models.EC2Backend.describe_images:
  module: cloudenv.aws.services.ec2.lookups
  how: wraps
  reason: A new instance asks for its one image with a filter, which moto would try on every image.
  hash: 41a2cd6ae70f
moto.ec2.models.EC2Backend.get_instance:
  module: cloudenv.aws.services.ec2.lookups
  how: replaces
  reason: moto walks through every instance.
  hash: 483df6579b0c
moto.ec2.models.EC2Backend.get_instance_by_id:
  module: cloudenv.aws.services.ec2.lookups
  how: replaces
  reason: moto walks through every instance.
  hash: 37c4e1d1afea
moto.ec2.models.EC2Backend.get_multi_instances_by_id:
  module: cloudenv.aws.services.ec2.lookups
  how: replaces
  reason: moto walks through every instance.
  hash: ed55e5240318
moto.ec2.models.EC2Backend.get_security_group_from_id:
  module: cloudenv.aws.services.ec2.lookups
  how: replaces
  reason: moto copies and walks through every group.
  hash: 987939ba8c60
moto.ec2.models.EC2Backend.get_vpc_pcx_refs:
  module: cloudenv.aws.services.ec2.peering
  how: replaces
  reason: moto looks for the other side among every backend in the process.
  hash: d872e272ac16
moto.ec2.models.EC2Backend.modify_volume:
  module: cloudenv.aws.services.ec2.volumes
  how: replaces
  reason: moto makes any change, even to a smaller size, and keeps the old type's speeds.
  hash: b09e4a87a118
moto.ec2.models.EC2Backend.run_instances:
  module: cloudenv.aws.services.ec2.launch
  how: replaces
  reason: 'We own launching: moto checks neither the image nor the counts, and can leave out the subnet and root disk.'
  hash: 7eccb8148135
moto.ec2.models.amis.Ami.__init__:
  module: cloudenv.aws.services.ec2.images
  how: wraps
  reason: Adds `lineage`, the image's id and then its ancestors', and the root disk's real size. moto has neither.
  hash: 5f3ab2d46e8c
moto.ec2.models.amis.Ami.block_device_mappings:
  module: cloudenv.aws.services.ec2.images
  how: replaces
  reason: moto describes the same 15 GiB magnetic disk for every image.
  hash: 3c97b87ec439
moto.ec2.models.core.TaggedEC2Resource.get_tags:
  module: cloudenv.aws.services.ec2.lookups
  how: replaces
  reason: moto filters the tags of every resource.
  hash: 73ba6daeb7cb
moto.ec2.models.elastic_network_interfaces.NetworkInterface.group_set:
  module: cloudenv.aws.services.ec2.security_groups
  how: replaces
  reason: moto adds the instance's groups to those of each of its interfaces.
  hash: 6a603bb54df8
moto.ec2.models.elastic_network_interfaces.NetworkInterface.start:
  module: cloudenv.aws.services.ec2.addresses
  how: wraps
  reason: moto gives or takes away a public address even when the interface has an elastic one.
  hash: df425d56c021
moto.ec2.models.elastic_network_interfaces.NetworkInterface.stop:
  module: cloudenv.aws.services.ec2.addresses
  how: wraps
  reason: moto gives or takes away a public address even when the interface has an elastic one.
  hash: ec71472b9278
moto.ec2.models.fleets.Fleet.get_launch_spec_counts:
  module: cloudenv.aws.services.ec2.limits
  how: wraps
  reason: moto loops until the weights add up to the capacity, which can be for ever.
  hash: c713df7e5255
moto.ec2.models.instances.Instance.terminate:
  module: cloudenv.aws.services.ec2.instances
  how: wraps
  reason: moto leaves addresses and the interfaces that outlive the instance attached to it.
  hash: b5e4ee68c414
moto.ec2.models.key_pairs.random_ed25519_key_pair:
  module: cloudenv.aws.containment.ec2
  how: wraps
  reason: OpenSSH's format repeats a random number in the key, to tell a wrong passphrase by.
  hash: 3002588f4347
moto.ec2.models.route_tables.Route.state:
  module: cloudenv.aws.services.ec2.routes
  how: replaces
  reason: To moto a route is active even when its target is gone, stopped or detached.
  hash: 4ffbfbd13e9c
moto.ec2.models.security_groups.SecurityGroup._flattened_rules:
  module: cloudenv.aws.services.ec2.security_groups
  how: wraps
  reason: moto lists a prefix list by its id alone.
  hash: 0761e73713fc
moto.ec2.models.security_groups.SecurityGroupRule.__eq__:
  module: cloudenv.aws.services.ec2.security_groups
  how: wraps
  reason: To moto, a rule for a group is another rule once its description differs.
  hash: 79bf40dce903
moto.ec2.models.security_groups.SecurityGroupRule.__init__:
  module: cloudenv.aws.services.ec2.security_groups
  how: wraps
  reason: moto drops that of a rule for a prefix list.
  hash: 883af0d5f843
moto.ec2.models.security_groups.SecurityGroupRule.description:
  module: cloudenv.aws.services.ec2.security_groups
  how: replaces
  reason: moto shows only that of a rule for a range.
  hash: d7622595c404
moto.ec2.models.spot_requests.SpotFleetLaunchSpec.__init__:
  module: cloudenv.aws.services.ec2.spot
  how: wraps
  reason: moto looks a group up by the whole structure that names it.
  hash: d0bdde681bc0
moto.ec2.models.spot_requests.SpotFleetRequest.get_launch_spec_counts:
  module: cloudenv.aws.services.ec2.limits
  how: wraps
  reason: moto loops until the weights add up to the capacity, which can be for ever.
  hash: ead001e85ab2
moto.ec2.models.spot_requests.SpotInstanceRequest.launch_instance:
  module: cloudenv.aws.services.ec2.spot
  how: wraps
  reason: We own spot requests, so those that moto's fleets make must go in our table too.
  hash: dd813d5052df
moto.ec2.models.subnets.Subnet.__init__:
  module: cloudenv.aws.services.ec2.private_addresses
  how: wraps
  reason: moto relies on its cached iterator here, and without it reserves one address instead of three.
  hash: a7d81f74d15e
moto.ec2.models.subnets.Subnet._base_avail_ip_iterator:
  module: cloudenv.aws.services.ec2.private_addresses
  how: replaces
  reason: moto caches this by subnet for the life of the process, which would keep every episode alive.
  hash: a81d7bb08067
moto.ec2.models.subnets.Subnet.get_available_subnet_ip:
  module: cloudenv.aws.services.ec2.private_addresses
  how: replaces
  reason: moto reuses freed addresses in an order that differs from one process to the next.
  hash: 9d5b47095a21
moto.ec2.models.subnets.Subnet.get_filter_value:
  module: cloudenv.aws.services.ec2.subnets
  how: wraps
  reason: moto cannot select subnets by their IPv6 blocks.
  hash: 2441b304b336
moto.ec2.models.subnets.Subnet.ipv6_cidr_block_association_set:
  module: cloudenv.aws.services.ec2.subnets
  how: replaces
  reason: moto wraps each block's state twice.
  hash: fe8dc4bfcda2
moto.ec2.models.subnets.Subnet.request_ip:
  module: cloudenv.aws.services.ec2.private_addresses
  how: wraps
  reason: moto raises a bare Exception for an address that is taken or out of range.
  hash: d229fa8f2231
moto.ec2.models.vpcs.VPCBackend._collect_default_endpoint_services:
  module: cloudenv.aws.containment.ec2
  how: replaces
  reason: moto imports dozens of services to ask them, and keeps the first episode's ids for the process.
  hash: bcaf5d279ad9
moto.ec2.responses.instances.InstanceResponse._parse_block_device_mapping:
  module: cloudenv.aws.services.ec2.launch
  how: replaces
  reason: moto drops Throughput, demands a size, and defaults DeleteOnTermination to false.
  hash: 2fb130f4382e
moto.ec2.responses.instances.InstanceResponse.describe_instance_type_offerings:
  module: cloudenv.aws.containment.ec2
  how: wraps
  reason: moto would answer with its whole catalogue, which takes it seconds.
  hash: 351363af2b62
moto.ec2.responses.instances.InstanceResponse.describe_instance_types:
  module: cloudenv.aws.containment.ec2
  how: wraps
  reason: moto would answer with its whole catalogue, which takes it seconds.
  hash: c8660828eaca
moto.ec2.responses.vpc_peering_connections.VPCPeeringConnections.create_vpc_peering_connection:
  module: cloudenv.aws.services.ec2.peering
  how: wraps
  reason: moto would leave the new connection in a table of the class's.
  hash: 398c1966d08a
moto.ec2.utils.Ed25519PrivateKey.generate:
  module: cloudenv.aws.containment.ec2
  how: replaces
  reason: OpenSSL's generator cannot be seeded.
  hash: 3002588f4347
moto.ec2.utils.fnmatch.fnmatch:
  module: cloudenv.aws.containment.ec2
  how: wraps
  reason: A filter tries each of its values on each resource. They do not backtrack, so a price bounds them.
  hash: 8b55fda7894e
moto.ec2.utils.fnmatch.translate:
  module: cloudenv.aws.containment.ec2
  how: wraps
  reason: moto turns a tag filter's values into regular expressions again each time that it tries them.
  hash: 8b55fda7894e
moto.ec2.utils.random_resource_id:
  module: cloudenv.aws.services.ec2.lookups
  how: replaces
  reason: The same draws as moto's `choice` for each digit, which takes five bits until they are below 16.
  hash: a21d7e51dc5c
moto.ec2.utils.rsa.generate_private_key:
  module: cloudenv.aws.containment.ec2
  how: replaces
  reason: OpenSSL's search for primes is slow, and cannot be seeded.
  hash: b455ef1c44a5
moto.ecr.models.re.match:
  module: cloudenv.aws.containment.ecr
  how: replaces
  reason: moto builds regular expressions from an agent's text here, which only RE2 matches in bounded time.
  hash: ed22cdcf4d3e
moto.ecs.models.EC2ContainerServiceBackend._calculate_task_resource_requirements:
  module: cloudenv.aws.services.ecs
  how: wraps
  reason: A container may leave its memory to the task, and moto then adds None.
  hash: 4c4587f8d68d
moto.elbv2.models.FakeRule.__init__:
  module: cloudenv.aws.services.elbv2
  how: wraps
  reason: moto ends a default rule's ARN with the object's address in memory.
  hash: ea81af57a804
moto.events.models.Replay.replay_events:
  module: cloudenv.aws.services.events.archives
  how: replaces
  reason: moto replays the whole archive, to every rule, at once.
  hash: 998f78e2f3c5
moto.events.models.re.compile:
  module: cloudenv.aws.containment.events
  how: replaces
  reason: moto builds regular expressions from an agent's text here, which only RE2 matches in bounded time.
  hash: 5b935ccf15a9
moto.events.models.re.fullmatch:
  module: cloudenv.aws.containment.events
  how: replaces
  reason: moto builds regular expressions from an agent's text here, which only RE2 matches in bounded time.
  hash: 5b935ccf15a9
moto.events.models.re.match:
  module: cloudenv.aws.containment.events
  how: replaces
  reason: moto builds regular expressions from an agent's text here, which only RE2 matches in bounded time.
  hash: 5b935ccf15a9
moto.events.notifications._send_safe_notification:
  module: cloudenv.aws.services.events.sending
  how: replaces
  reason: moto would send S3's and EC2's events to functions and state machines, whatever the permissions.
  hash: 3da5a9ed9b76
moto.firehose.models.FirehoseBackend.put_http_records:
  module: cloudenv.aws.services.firehose
  how: replaces
  reason: We own delivery. moto writes to the bucket whatever the role's rights, and really posts to a URL.
  hash: b8f3f4b0c5fd
moto.firehose.models.FirehoseBackend.put_s3_records:
  module: cloudenv.aws.services.firehose
  how: replaces
  reason: We own delivery. moto writes to the bucket whatever the role's rights, and really posts to a URL.
  hash: 66da9e5910cf
moto.firehose.models.FirehoseBackend.start_delivery_stream_encryption:
  module: cloudenv.aws.services.firehose
  how: wraps
  reason: moto has no place for the status on a stream that was created without encryption.
  hash: 414a480309d3
moto.firehose.models.FirehoseBackend.stop_delivery_stream_encryption:
  module: cloudenv.aws.services.firehose
  how: wraps
  reason: moto has no place for the status on a stream that was created without encryption.
  hash: a39e2a66d63e
moto.firehose.models.FirehoseBackend.update_destination:
  module: cloudenv.aws.services.firehose
  how: wraps
  reason: A bucket is described twice, as S3 and as ExtendedS3, and moto loses the fields that are not given.
  hash: e722e00805dd
moto.glue.models.re.match:
  module: cloudenv.aws.containment.glue
  how: replaces
  reason: moto builds regular expressions from an agent's text here, which only RE2 matches in bounded time.
  hash: 577e23bba96c
moto.glue.utils.PartitionFilter.__call__:
  module: cloudenv.aws.containment.glue
  how: wraps
  reason: The whole expression is worked out for each partition.
  hash: 9ae48d95bf3d
moto.glue.utils._PartitionFilterExpressionCache.get:
  module: cloudenv.aws.containment.glue
  how: wraps
  reason: moto would keep every expression for as long as the process lives.
  hash: 24520852049c
moto.glue.utils.re.search:
  module: cloudenv.aws.containment.glue
  how: replaces
  reason: moto builds regular expressions from an agent's text here, which only RE2 matches in bounded time.
  hash: ba2a5b96b480
moto.iam.models.mark_account_as_visited:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto notes every request in its IAM backend, by access key; no call of ours carries a real one.
  hash: 78dddadabbaf
moto.iam.policy_validation.BaseIAMPolicyValidator._validate_version:
  module: cloudenv.aws.services.iam.documents
  how: replaces
  reason: Only a managed policy must be of the present version. An inline or a trust policy may give none.
  hash: 44a05aa2a7a4
moto.kinesis.models.KinesisBackend._send_stream_metrics:
  module: cloudenv.aws.services.kinesis.metrics
  how: replaces
  reason: We own metrics, and record more of them.
  hash: e80cb3cc13a5
moto.kinesis.models.KinesisBackend.delete_stream:
  module: cloudenv.aws.services.kinesis
  how: wraps
  reason: moto would hand the stream's policy on to the next stream of that name.
  hash: 05261a73cf20
moto.kinesis.models.KinesisBackend.update_shard_count:
  module: cloudenv.aws.services.kinesis.shards
  how: wraps
  reason: AWS at most doubles or halves a stream's shards in one call; moto takes any count.
  hash: 59cdb302e7c9
moto.kinesis.models.Shard.get_max_sequence_number:
  module: cloudenv.aws.services.kinesis.records
  how: replaces
  reason: moto lists every record's number on each put.
  hash: eff48df162f5
moto.kinesis.models.Shard.put_record:
  module: cloudenv.aws.containment.kinesis
  how: wraps
  reason: One call can put hundreds of records.
  hash: b898d6885c0e
moto.kinesis.models.Stream.get_shard_for_key:
  module: cloudenv.aws.services.kinesis.shards
  how: replaces
  reason: moto goes on writing to a closed shard, and finds none for the last key of a range.
  hash: 4ef3be70391e
moto.kinesis.models.Stream.merge_shards:
  module: cloudenv.aws.services.kinesis.shards
  how: wraps
  reason: moto would put the records of the shards that it closes a second time.
  hash: b490bf5802c8
moto.kinesis.models.Stream.put_record:
  module: cloudenv.aws.services.kinesis.records
  how: wraps
  reason: We own the delivery of a stream's records, and its pollers must hear of each.
  hash: 423d73acb73c
moto.kinesis.models.Stream.split_shard:
  module: cloudenv.aws.services.kinesis.shards
  how: wraps
  reason: moto would put the records of the shards that it closes a second time.
  hash: be63bfceacc5
moto.kms.models.generate_key_id:
  module: cloudenv.aws.services.kms.replicas
  how: wraps
  reason: AWS's id for a multi-region key is as long as any other, and moto's does not fit in a ciphertext.
  hash: 6c555ec7adca
moto.kms.models.generate_private_key:
  module: cloudenv.aws.services.kms
  how: wraps
  reason: moto makes an RSA key, slowly, even for a symmetric key that will never use it.
  hash: cdf2b67aac14
moto.kms.responses.KmsResponse._validate_cmk_id:
  module: cloudenv.aws.services.kms.checks
  how: replaces
  reason: The key was already found, and its policy evaluated with the real caller.
  hash: 063b9cdd2ff8
moto.kms.responses.KmsResponse._validate_key_policy:
  module: cloudenv.aws.services.kms.checks
  how: replaces
  reason: The key was already found, and its policy evaluated with the real caller.
  hash: 2c6d135e1ab7
moto.kms.utils.ec.generate_private_key:
  module: cloudenv.aws.containment.kms
  how: replaces
  reason: OpenSSL's generator cannot be seeded.
  hash: 8d81011eafb0
moto.kms.utils.rsa.generate_private_key:
  module: cloudenv.aws.containment.kms
  how: replaces
  reason: OpenSSL's search for primes is slow, and cannot be seeded.
  hash: f1bea4e9437e
moto.logs.models.LogGroup.__init__:
  module: cloudenv.aws.services.logs.groups
  how: wraps
  reason: We own events, and keep them by group. moto has an object for each, which a checkpoint must pickle.
  hash: fda907e3f5eb
moto.logs.models.LogGroup.delete_log_stream:
  module: cloudenv.aws.services.logs.groups
  how: wraps
  reason: A stream's events are kept by its group.
  hash: 83de619ca559
moto.logs.models.LogGroup.filter_log_events:
  module: cloudenv.aws.services.logs.reading
  how: replaces
  reason: We own events. CreateExportTask reads a stream's here, and would stop at 10,000.
  hash: 8248a53b63f0
moto.logs.models.LogStream.__init__:
  module: cloudenv.aws.services.logs.groups
  how: wraps
  reason: A line names its stream by number.
  hash: 3facaa5f12d0
moto.logs.models.LogStream.put_log_events:
  module: cloudenv.aws.services.logs.writing
  how: replaces
  reason: 'We own events and subscriptions: moto forwards every event, whatever the pattern and the permissions.'
  hash: b07b0d5ae328
moto.logs.models.LogStream.to_describe_dict:
  module: cloudenv.aws.services.logs.groups
  how: wraps
  reason: moto would work these out from events that it no longer has.
  hash: ad5913d3d0e4
moto.logs.models.LogsBackend._find_log_group:
  module: cloudenv.aws.services.logs.groups
  how: replaces
  reason: Whatever the identifier, moto finds the last group.
  hash: 50da4cd8aa06
moto.logs.models.LogsBackend._get_live_tail_streams:
  module: cloudenv.aws.services.logs.reading
  how: wraps
  reason: We own events. StartLiveTail reads them here.
  hash: 6965a91bf8b1
moto.logs.utils.EventMessageFilter.__init__:
  module: cloudenv.aws.services.logs.reading
  how: replaces
  reason: moto takes most patterns to match everything.
  hash: 0e1ed97a6775
moto.moto_api._internal.moto_random.MotoRandom.choice:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: The same draws, without a switch for each. An id is made of dozens.
  hash: 22b9dfd0ef63
moto.moto_api._internal.moto_random.MotoRandom.getrandbits:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: Ids must come from the episode's generator. Every other method of a Random draws on these two.
  hash: 22b9dfd0ef63
moto.moto_api._internal.moto_random.MotoRandom.random:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: Ids must come from the episode's generator. Every other method of a Random draws on these two.
  hash: 22b9dfd0ef63
moto.rds.models.DBCluster.scaling_configuration_info:
  module: cloudenv.aws.services.rds.parameters
  how: wraps
  reason: moto describes an empty one for a cluster that has none.
  hash: 6cf0cd25b111
moto.rds.models.DBInstance.__init__:
  module: cloudenv.aws.services.rds.lifecycle
  how: wraps
  reason: moto gives every database the same DbiResourceId.
  hash: 9a1282b88955
moto.rds.models.DBInstance.default_db_parameter_group_details:
  module: cloudenv.aws.services.rds.parameter_groups
  how: wraps
  reason: moto works out a name of its own, even for a default group that was asked for.
  hash: 4b5bffb9b7cc
moto.rds.models.DBInstance.remove_replica:
  module: cloudenv.aws.services.rds.lifecycle
  how: replaces
  reason: moto lists a replica in another region by its ARN, and then tries to remove it by its name.
  hash: 293eb0c02f61
moto.rds.models.MasterUserSecret._create_secret:
  module: cloudenv.aws.services.rds.sharing
  how: wraps
  reason: moto would hold Secrets Manager's own object, which a snapshot turns into a stale copy.
  hash: e55092d20b98
moto.rds.models.MasterUserSecret.delete_secret:
  module: cloudenv.aws.services.rds.sharing
  how: wraps
  reason: moto keeps hold of Secrets Manager's backend, and only one that a call looks up is read again after it.
  hash: f370cd1431ff
moto.rds.models.MasterUserSecret.rotate_secret:
  module: cloudenv.aws.services.rds.sharing
  how: wraps
  reason: moto keeps hold of Secrets Manager's backend, and only one that a call looks up is read again after it.
  hash: 550f09b30b99
moto.rds.models.RDSBackend.create_db_instance_read_replica:
  module: cloudenv.aws.services.rds.lifecycle
  how: wraps
  reason: moto's replica is a shallow copy of its source.
  hash: c0ff264a63c7
moto.rds.models.RDSBackend.create_db_subnet_group:
  module: cloudenv.aws.services.rds.sharing
  how: wraps
  reason: moto would hold EC2's own subnet objects, which a snapshot turns into stale copies.
  hash: d86dae638f5d
moto.rds.models.RDSBackend.db_cluster_options:
  module: cloudenv.aws.containment.rds
  how: wraps
  reason: moto caches the answers by backend, which would keep finished episodes in memory.
  hash: 4b45a0910783
moto.rds.models.RDSBackend.modify_db_subnet_group:
  module: cloudenv.aws.services.rds.sharing
  how: wraps
  reason: moto would hold EC2's own subnet objects, which a snapshot turns into stale copies.
  hash: f46f43d60804
moto.s3.models.FakeBucket.get_permission:
  module: cloudenv.aws.services.s3
  how: replaces
  reason: The bucket's policy was already evaluated, with the real caller.
  hash: 7571412a3495
moto.s3.models.FakeKey.__init__:
  module: cloudenv.aws.containment.s3
  how: wraps
  reason: A copy stores more than its request holds. moto also unsets the mark that `__new__` leaves.
  hash: cd9d1347667a
moto.s3.models.FakeKey.__new__:
  module: cloudenv.aws.containment.s3
  how: wraps
  reason: An episode's objects are simply dropped with it. moto warns of a leak unless they count as disposed of.
  hash: 08cf0ef20e88
moto.s3.models.S3Backend.put_object:
  module: cloudenv.aws.services.s3.objects
  how: wraps
  reason: While versioning is suspended a write replaces only the null version. moto drops them all.
  hash: db803f2da9d7
moto.s3.models.S3Backend.select_object_content:
  module: cloudenv.aws.containment.s3
  how: wraps
  reason: A query reads and converts the whole object before it selects anything.
  hash: b4e53a9d6db9
moto.s3.models.S3BackendDict().bucket_accounts:
  module: cloudenv.aws.services.s3
  how: replaces
  reason: moto has one table of bucket names for the process. What it writes to this one is not needed.
  hash: f0ea4fb314d9
moto.s3.models.parse_query:
  module: cloudenv.aws.containment.s3
  how: wraps
  reason: A query's work grows with both the object and the query.
  hash: 821a6e265cd5
moto.s3.models.tempfile.SpooledTemporaryFile:
  module: cloudenv.aws.containment.s3
  how: replaces
  reason: The collector may reach an object's buffer before the object that closes it, and Python then warns.
  hash: b13ea6a89957
moto.s3.notifications.send_event:
  module: cloudenv.aws.services.s3.notifications
  how: replaces
  reason: We own a bucket's events. Of moto's we keep those that no call to S3 makes, such as a query's result.
  hash: da8a7c7c6f2b
moto.s3.notifications.send_test_event:
  module: cloudenv.aws.services.s3.notifications
  how: replaces
  reason: We own the delivery of a bucket's events, its test event included.
  hash: 89bc68c5842c
moto.s3.responses.S3Response.subdomain_based_buckets:
  module: cloudenv.aws.services.s3
  how: replaces
  reason: Every request of ours has the bucket in its path, and moto would try a dozen patterns to find that out.
  hash: 52aeed51c94b
moto.secretsmanager.models.FakeSecret.reset_default_version:
  module: cloudenv.aws.services.secretsmanager.versions
  how: replaces
  reason: moto takes every label off the version that was current, and leaves the new one's on other versions too.
  hash: feb1424cea8c
moto.secretsmanager.models.SecretsManagerBackend.rotate_secret:
  module: cloudenv.aws.services.secretsmanager.rotation
  how: wraps
  reason: When RDS rotates a secret that it manages, moto makes a version with no value the current one.
  hash: f8da1c4bfd01
moto.ses.models.MIMEMultipart:
  module: cloudenv.aws.containment.ses
  how: wraps
  reason: Python's email package draws MIME boundaries from the host's generator.
  hash: 541deb44f1ec
moto.sns.models.SNSBackend._validate_filter_policy:
  module: cloudenv.aws.services.sns.filters
  how: replaces
  reason: 'We own filter policies: moto lacks operators, takes malformed ones, and overcounts $or.'
  hash: 9b654c737385
moto.sns.models.SNSBackend.add_permission:
  module: cloudenv.aws.services.sns.topics
  how: wraps
  reason: moto fails on a policy with a statement that has no Sid.
  hash: d034ecabb887
moto.sns.models.SNSBackend.remove_permission:
  module: cloudenv.aws.services.sns.topics
  how: wraps
  reason: moto fails on a policy with a statement that has no Sid.
  hash: 9d1e6bbd7b7d
moto.sns.models.Topic.publish:
  module: cloudenv.aws.services.sns.publishing
  how: replaces
  reason: For moto's other services. moto delivers whatever the permissions, and really posts to a URL.
  hash: 8a3b92494536
moto.sqs.models.Message.validate_attribute_name:
  module: cloudenv.aws.services.sqs.checks
  how: replaces
  reason: moto refuses letters outside ASCII, which SQS takes.
  hash: 7026264ae2be
moto.sqs.models.Queue.__init__:
  module: cloudenv.aws.services.sqs.traffic
  how: wraps
  reason: 'We own messages: moto keeps them in a list, which each call goes through.'
  hash: 0a4781ed5a21
moto.sqs.models.Queue._set_attributes:
  module: cloudenv.aws.services.sqs.attributes
  how: wraps
  reason: moto drops the policy whenever any other attribute is set, and lets both kinds of encryption be on.
  hash: 4b7aaf3f4636
moto.sqs.models.Queue.approximate_number_of_messages:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: moto reads the clock twice for each message.
  hash: d357a9506a56
moto.sqs.models.Queue.approximate_number_of_messages_delayed:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: moto reads the clock for each message.
  hash: c3c1dadb0c42
moto.sqs.models.Queue.approximate_number_of_messages_not_visible:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: moto reads the clock for each message.
  hash: 5dbecc4dda17
moto.sqs.models.Queue.delete_message:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: 'We own messages: moto scans the whole queue for the receipt.'
  hash: fa6fd5b9bd2c
moto.sqs.models.Queue.wait_for_messages:
  module: cloudenv.aws.containment.sqs
  how: replaces
  reason: moto's long poll would block the host's thread. Ours runs on the account's clock.
  hash: 58432562ccf2
moto.sqs.models.SQSBackend.add_permission:
  module: cloudenv.aws.services.sqs.attributes
  how: wraps
  reason: moto fails on a policy with a statement that has no Sid, and starts a new one in another version.
  hash: ec1df259cb0f
moto.sqs.models.SQSBackend.change_message_visibility:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: 'We own messages: moto scans the whole queue for the receipt, and tells no poller.'
  hash: f0e9df5f6662
moto.sqs.models.SQSBackend.get_queue:
  module: cloudenv.aws.services.sqs.traffic
  how: wraps
  reason: We own messages, and drop those past the retention period. moto would keep them.
  hash: a306ef8d1b46
moto.sqs.models.SQSBackend.get_queue_attributes:
  module: cloudenv.aws.services.sqs.attributes
  how: wraps
  reason: moto stores RedriveAllowPolicy, but refuses its name. It also puts spaces into RedrivePolicy.
  hash: 58417223da45
moto.sqs.models.SQSBackend.list_dead_letter_source_queues:
  module: cloudenv.aws.services.sqs.attributes
  how: replaces
  reason: moto loses the sources of a dead-letter queue that has been made anew.
  hash: 1ac8372b2674
moto.sqs.models.SQSBackend.list_queues:
  module: cloudenv.aws.containment.sqs
  how: wraps
  reason: moto reads the prefix as a regular expression.
  hash: 7e319bd0d0e4
moto.sqs.models.SQSBackend.purge_queue:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: 'We own messages: moto would put its own list back.'
  hash: 443ea1ae7b15
moto.sqs.models.SQSBackend.receive_message:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: 'We own messages: moto scans the whole queue, and its long poll blocks.'
  hash: 065f3e5e7d21
moto.sqs.models.SQSBackend.remove_permission:
  module: cloudenv.aws.services.sqs.attributes
  how: wraps
  reason: moto fails on a policy with a statement that has no Sid, and starts a new one in another version.
  hash: '042150054345'
moto.sqs.models.SQSBackend.send_message:
  module: cloudenv.aws.services.sqs.traffic
  how: replaces
  reason: 'We own messages: moto scans a FIFO queue for repeats, and invokes functions whatever their rights.'
  hash: bf161af09a9e
moto.sqs.models.camelcase_to_underscores:
  module: cloudenv.aws.services.sqs.attributes
  how: wraps
  reason: moto converts every attribute's name again each time that it reads any.
  hash: 084cdc5bab92
moto.ssm.models.ParameterDict.__contains__:
  module: cloudenv.aws.containment.ssm
  how: wraps
  reason: moto would copy tens of thousands of AWS's public parameters into the account.
  hash: a66934cdd4f8
moto.ssm.models.ParameterDict.__getitem__:
  module: cloudenv.aws.containment.ssm
  how: wraps
  reason: moto would copy tens of thousands of AWS's public parameters into the account.
  hash: a53889afb8df
moto.ssm.models.ParameterDict.get_keys_beginning_with:
  module: cloudenv.aws.containment.ssm
  how: wraps
  reason: moto would copy tens of thousands of AWS's public parameters into the account.
  hash: 6b0d94503f0e
moto.utilities.paginator.Paginator._calculate_parameter_checksum:
  module: cloudenv.aws.emulator.isolation
  how: replaces
  reason: moto puts Python's hash() of the parameters, which changes with the process, in page tokens.
  hash: 50ab4fc4ea02
threading.Thread.start:
  module: cloudenv.aws.emulator.guard
  how: wraps
  reason: Not every Python audits the start of a thread.
  hash: null
