"""Creates a task's names, load balancers, target groups and pools, in the default VPC."""

from collections.abc import Sequence

from cloudenv.aws.account import Account
from cloudenv.aws.names import DEFAULT_REGION, registry, role_arn
from cloudenv.aws.timers import DAY
from cloudenv.graph.connections.web_front import alias_record, fixed_response
from cloudenv.graph.functions import endpoint_of
from cloudenv.graph.kind import RequiredEdge
from cloudenv.graph.web import deploying
from cloudenv.graph.web.request import WebRequest
from cloudenv.models import Json
from cloudenv.simulation.web.controllers import TO_CONVERGE
from cloudenv.tasks.pipeline_schema import WEB
from cloudenv.tasks.schema import ResourceSpec, Task
from cloudenv.tasks.setup.calls import tag_list
from cloudenv.tasks.setup.networks import ANYWHERE, DefaultVpc, tcp_from
from cloudenv.tasks.setup.policies import policy_text
from cloudenv.tasks.setup.resources import manifest_of, trust

SERVERS = ("rds", "elasticache")
PULLING = "arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy"
IMAGE_TAG = "1.4.2"
ABUSERS = "198.51.100.0/24"  # a range that is kept for examples
_IN_A_VPC = "arn:aws:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"
_ENDPOINTS_OF_A_TASK = ("ecr.api", "ecr.dkr", "s3", "logs")
_FARGATE_MEMORY = 1024, 2048, 3072, 4096  # with half a vCPU


def is_in_a_vpc(spec: ResourceSpec, links: Sequence[RequiredEdge]) -> bool:
    return spec.kind == "lambda" and any(
        each.source == spec.id and each.kind.target in SERVERS for each in links
    )


class WebStack:
    """`images` has the digest or the AMI of each pool so far."""

    def __init__(self, account: Account, task: Task, links: Sequence[RequiredEdge]) -> None:
        self._account, self._task, self._links = account, task, links
        self._vpc = DefaultVpc(account, DEFAULT_REGION)
        self._zones: dict[str, str] = {}
        self.images: dict[str, str] = {}

    def create(self, spec: ResourceSpec) -> None:
        makers = {
            "route53": self._name,
            "elb": self._balancer,
            "target-group": self._target_group,
            "ecs": self._service,
            "autoscaling": self._scaling_group,
            "lambda": self._move_into_the_vpc,
        }
        if spec.kind in WEB or is_in_a_vpc(spec, self._links):
            makers[spec.kind](spec)

    def _call(self, service: str, operation: str, /, **payload: object) -> Json:
        return self._account.call(
            service, operation, {name: each for name, each in payload.items() if each != []}
        )

    def _security_group(self, spec: ResourceSpec) -> str:
        made = self._call(
            "ec2", "CreateSecurityGroup", GroupName=f"{spec.name}-{spec.kind}", Description=spec.name
        )
        return str(made["GroupId"])

    def _name(self, spec: ResourceSpec) -> None:
        """The record is parked at first. Wiring its connection points it at the load balancer."""
        domain = ".".join(spec.name.split(".")[-2:])
        if domain not in self._zones:
            zone = self._call("route53", "CreateHostedZone", Name=domain, CallerReference=domain)
            self._zones[domain] = zone["HostedZone"]["Id"]
        self._account.call(*alias_record(self._zones[domain], spec.name, f"parked.{domain}"))

    def _balancer(self, spec: ResourceSpec) -> None:
        hosts = [each.source_name for each in self._links if each.target == spec.id]
        port, group = WebRequest(next(iter(hosts), ""), "/").port, self._security_group(spec)
        rule = tcp_from(ANYWHERE, port)
        self._call("ec2", "AuthorizeSecurityGroupIngress", GroupId=group, IpPermissions=[rule])
        place = {
            "Subnets": self._vpc.public_subnets(),
            "SecurityGroups": [group],
            "Tags": tag_list(spec.tags),
        }
        [made] = self._call("elbv2", "CreateLoadBalancer", Name=spec.name, **place)["LoadBalancers"]
        arn = made["LoadBalancerArn"]
        listener: Json = {
            "LoadBalancerArn": arn,
            "Port": port,
            "Protocol": "HTTP",
            "DefaultActions": fixed_response(404),
        }
        if hosts:
            asked = {"DomainName": hosts[0], "SubjectAlternativeNames": hosts, "ValidationMethod": "DNS"}
            certificate = self._call("acm", "RequestCertificate", **asked)["CertificateArn"]
            listener |= {"Protocol": "HTTPS", "Certificates": [{"CertificateArn": certificate}]}
        self._call("elbv2", "CreateListener", **listener)
        for fault in (each for each in self._task.faults if each.target == spec.id):
            if name := spare_certificates(fault.source.partition(":")[2]).get(fault.kind):
                from cloudenv.tasks.setup.certificates import importing  # cryptography is slow to import

                lasts = TO_CONVERGE if fault.kind == "expired_certificate" else 300 * DAY
                self._account.call(*importing(name, self._account.now + lasts))
        if "waf" in spec.guardrails:
            self._firewall(spec.name, arn)

    def _firewall(self, name: str, balancer: str) -> None:
        def seen_as(metric: str) -> Json:
            return {"SampledRequestsEnabled": True, "CloudWatchMetricsEnabled": True, "MetricName": metric}

        addresses = {"Scope": "REGIONAL", "IPAddressVersion": "IPV4", "Addresses": [ABUSERS]}
        blocked = self._call("wafv2", "CreateIPSet", Name=f"{name}-blocked", **addresses)["Summary"]["ARN"]
        rule = {
            "Name": "blocked",
            "Priority": 10,
            "Action": {"Block": {}},
            "VisibilityConfig": seen_as("blocked"),
        }
        rules = [rule | {"Statement": {"IPSetReferenceStatement": {"ARN": blocked}}}]
        settings = {"Scope": "REGIONAL", "DefaultAction": {"Allow": {}}, "VisibilityConfig": seen_as(name)}
        acl = self._call("wafv2", "CreateWebACL", Name=name, Rules=rules, **settings)["Summary"]["ARN"]
        self._call("wafv2", "AssociateWebACL", WebACLArn=acl, ResourceArn=balancer)

    def _target_group(self, spec: ResourceSpec) -> None:
        behind = (self._task.nodes[each.target] for each in self._links if each.source == spec.id)
        pool = next(behind, ResourceSpec(id="ecs:none"))
        self._call(
            "elbv2",
            "CreateTargetGroup",
            Name=spec.name,
            VpcId=self._vpc.id,
            Protocol="HTTP",
            Port=pool.port,
            TargetType="ip" if pool.kind == "ecs" else "instance",
            HealthCheckPath=pool.health_path,
            Tags=tag_list(spec.tags),
        )

    def _place(self, spec: ResourceSpec) -> tuple[list[str], list[str]]:
        """Its own subnets, and its own security group."""
        called = [
            endpoint_of(each.kind.target)
            for each in self._links
            if each.source == spec.id and each.kind.acts_as
        ]
        endpoints = (
            [*_ENDPOINTS_OF_A_TASK * (spec.kind == "ecs"), *called] if spec.way_out == "endpoints" else None
        )
        return self._vpc.own_subnets(spec.name, endpoints), [self._security_group(spec)]

    def _service(self, spec: ResourceSpec) -> None:
        name, (subnets, groups) = spec.name, self._place(spec)
        if not self._account.inventory.of_kind("ecs"):
            self._call("ecs", "CreateCluster", clusterName="default")
        self._call("ecr", "CreateRepository", repositoryName=name)
        text = manifest_of(name)
        pushed = self._call("ecr", "PutImage", repositoryName=name, imageTag=IMAGE_TAG, imageManifest=text)
        self.images[spec.id] = pushed["image"]["imageId"]["imageDigest"]
        by_ecs = policy_text([trust({"Service": "ecs-tasks.amazonaws.com"})])
        self._call("iam", "CreateRole", RoleName=f"{name}-execution-role", AssumeRolePolicyDocument=by_ecs)
        self._call("iam", "AttachRolePolicy", RoleName=f"{name}-execution-role", PolicyArn=PULLING)
        self._call("logs", "CreateLogGroup", logGroupName=f"/ecs/{name}")
        launch = {
            "image": f"{registry()}/{name}:{IMAGE_TAG}",
            "ports": [spec.port],
            "environment": spec.environment,
            "secrets": {},
            "size": "512",
            "memory": memory_for(spec),
            "role": role_arn(f"{name}-role"),
            "execution_role": role_arn(f"{name}-execution-role"),
            "log_group": f"/ecs/{name}",
        }
        self._account.call(*deploying.task_definition(name, launch))
        self._call(
            "ecs",
            "CreateService",
            serviceName=name,
            taskDefinition=name,
            desiredCount=spec.copies,
            launchType="FARGATE",
            networkConfiguration={"awsvpcConfiguration": {"subnets": subnets, "securityGroups": groups}},
            tags=[{"key": key, "value": value} for key, value in spec.tags.items()],
        )

    def _scaling_group(self, spec: ResourceSpec) -> None:
        name, (subnets, groups) = spec.name, self._place(spec)
        image = {"Name": f"{name}-{IMAGE_TAG}", "Architecture": "x86_64"}
        self.images[spec.id] = self._call("ec2", "RegisterImage", **image)["ImageId"]
        self._call("iam", "CreateInstanceProfile", InstanceProfileName=name)
        self._call("iam", "AddRoleToInstanceProfile", InstanceProfileName=name, RoleName=f"{name}-role")
        launch = {
            "image": self.images[spec.id],
            "size": "m5.large",
            "profile": name,
            "security_groups": groups,
        }
        data = deploying.template_data(launch | {"environment": spec.environment})
        self._call("ec2", "CreateLaunchTemplate", LaunchTemplateName=name, LaunchTemplateData=data)
        self._call(
            "autoscaling",
            "CreateAutoScalingGroup",
            AutoScalingGroupName=name,
            LaunchTemplate={"LaunchTemplateName": name, "Version": "$Latest"},
            MinSize=0,
            DesiredCapacity=spec.copies,
            MaxSize=2 * spec.copies,
            VPCZoneIdentifier=",".join(subnets),
            HealthCheckType="ELB",
            HealthCheckGracePeriod=60,
            Tags=[each | {"PropagateAtLaunch": True} for each in tag_list({"Name": name, **spec.tags})],
        )

    def _move_into_the_vpc(self, spec: ResourceSpec) -> None:
        subnets, groups = self._place(spec)
        self._call("iam", "AttachRolePolicy", RoleName=f"{spec.name}-role", PolicyArn=_IN_A_VPC)
        vpc = {"SubnetIds": subnets, "SecurityGroupIds": groups}
        self._call("lambda", "UpdateFunctionConfiguration", FunctionName=spec.name, VpcConfig=vpc)


def spare_certificates(host: str) -> dict[str, str]:
    """For each fault that swaps a listener's certificate, the name on the certificate that it swaps in."""
    return {"expired_certificate": host, "wrong_certificate": f"staging.{host}"}


def memory_for(spec: ResourceSpec) -> int:
    return next(each for each in _FARGATE_MEMORY if each >= spec.megabytes)
