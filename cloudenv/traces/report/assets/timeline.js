// A frame has the entries of these that its step changed, with null for one that has gone.
const TABLES = ["nodes", "edges", "paths", "savings", "saved", "events", "culprits"];

/** An episode's frames, and the account as it stood after any one of them. */
class Timeline {
  frames = [];
  // All that ever existed, so that the picture keeps its shape from step to step.
  everyNode = new Map();
  everyEdge = new Map();

  constructor(frames) {
    frames.forEach((frame) => this.add(frame));
    this.rewind();
  }

  get last() {
    return this.frames.length - 1;
  }

  get frame() {
    return this.frames[this.step];
  }

  add(frame) {
    this.frames.push(frame);
    for (const [id, node] of Object.entries(frame.nodes ?? {})) if (node) this.everyNode.set(id, node);
    for (const [key, edge] of Object.entries(frame.edges ?? {})) if (edge) this.everyEdge.set(key, edge);
  }

  rewind() {
    this.step = -1;
    for (const table of TABLES) this[table] = new Map();
    this.violations = [];
    this.grade = null;
    this.existed = new Set();
    this.faults = new Map();
  }

  seek(step) {
    if (step < this.step) this.rewind();
    while (this.step < step) {
      this.step += 1;
      const { nodes = {}, edges = {}, violations, grade } = this.frame;
      for (const table of TABLES) {
        for (const [key, entry] of Object.entries(this.frame[table] ?? {})) {
          entry === null ? this[table].delete(key) : this[table].set(key, entry);
        }
      }
      Object.keys(nodes).forEach((id) => this.existed.add(id));
      for (const [key, edge] of Object.entries(edges)) {
        const fault = this.faults.get(key);
        if (edge && !edge.valid) this.faults.set(key, { reason: edge.reason });
        else if (fault) fault.repairedAt ??= this.step;
      }
      this.violations = violations ?? this.violations;
      if (grade) [this.grade, this.gradedAt] = [grade, this.step];
    }
  }

  /** A resource as it is now, or as it was last seen if it is absent. */
  resource(id) {
    const kind = id.split(":")[0];
    const name = id.slice(kind.length + 1);
    const node = this.nodes.get(id) ?? this.everyNode.get(id) ?? { name, label: name, cost: 0 };
    const [one, many] = KINDS[kind] ?? [kind, kind];
    const isReplaced = () => [...this.savings.values()].some((row) => row.replaced.includes(id));
    const absent = !this.nodes.has(id) && (!this.existed.has(id) ? "not there" : isReplaced() ? "replaced" : "deleted");
    const changed = this.step > 0 && id in (this.frame.nodes ?? {});
    return { ...node, id, kind: one, group: many, absent, changed, cost: absent ? 0 : node.cost };
  }
}

const KINDS = Object.fromEntries(
  Object.entries({
    address: "Elastic IP", apigateway: "REST API", dynamodb: "DynamoDB table", ec2: "EC2 instance",
    elasticache: "Cache", events: "Event bus", firehose: "Firehose stream", iam: "IAM role",
    "iam-policy": "IAM policy", image: "Machine image", kinesis: "Kinesis stream", kms: "KMS key",
    lambda: "Lambda function", "nat-gateway": "NAT gateway", rds: "RDS database", reservation: "Reservation",
    s3: "S3 bucket", elb: "Load balancer", "target-group": "Target group", ecs: "ECS service", route53: "DNS name",
    autoscaling: "Auto Scaling group", ecr: "ECR repository", acm: "Certificate", subnet: "Subnet", vpc: "VPC",
    "web-acl": "Web ACL", "ip-set": "IP set",
    secretsmanager: "Secret", "security-group": "Security group", snapshot: "EBS snapshot", sns: "SNS topic",
    sqs: "SQS queue", ssm: "Parameter", stepfunctions: "State machine", volume: "EBS volume",
  }).map(([kind, noun]) => [kind, [noun, `${noun.replace(/([cr])y$/, "$1ie").replace(/s$/, "se")}s`]]),
);
