# A fleet: its network, instances, disks, databases and caches.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  region = "us-east-1"
}

variable "revision" {
  type    = number
  default = 1
}

locals {
  revised = var.revision > 1
  tags    = local.revised ? { team = "platform", stage = "live" } : { team = "shop", draft = "yes" }
}

# The network

data "aws_availability_zones" "all" {
  state = "available"
}

data "aws_vpc" "default" {
  default = true
}

data "aws_subnets" "default" {
  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.default.id]
  }
}

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = local.revised
  tags                 = local.tags
}

resource "aws_subnet" "public" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.0.0/24"
  availability_zone       = data.aws_availability_zones.all.names[0]
  map_public_ip_on_launch = !local.revised
  tags                    = local.tags
}

resource "aws_subnet" "private" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.${count.index + 1}.0/24"
  availability_zone = data.aws_availability_zones.all.names[count.index]
  tags              = local.tags
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_eip" "nat" {
  domain = "vpc"
  tags   = local.tags
}

resource "aws_nat_gateway" "main" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.public.id
  tags          = local.tags
  depends_on    = [aws_internet_gateway.main]
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
  route {
    cidr_block = local.revised ? "0.0.0.0/0" : "198.51.100.0/24"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route" "out" {
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = local.revised ? null : aws_internet_gateway.main.id
  nat_gateway_id         = local.revised ? aws_nat_gateway.main.id : null
}

resource "aws_route_table_association" "public" {
  subnet_id      = aws_subnet.public.id
  route_table_id = aws_route_table.public.id
}

resource "aws_route_table_association" "private" {
  subnet_id      = aws_subnet.private[0].id
  route_table_id = local.revised ? aws_route_table.private.id : aws_route_table.public.id
}

data "aws_vpc_endpoint_service" "s3" {
  service      = "s3"
  service_type = "Gateway"
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id          = aws_vpc.main.id
  service_name    = "com.amazonaws.us-east-1.s3"
  route_table_ids = local.revised ? [aws_route_table.private.id] : [aws_route_table.public.id]
  tags            = local.tags
}

resource "aws_vpc_endpoint" "secrets" {
  vpc_id              = aws_vpc.main.id
  service_name        = "com.amazonaws.us-east-1.secretsmanager"
  vpc_endpoint_type   = "Interface"
  subnet_ids          = slice(aws_subnet.private[*].id, 0, var.revision)
  security_group_ids  = [local.revised ? aws_security_group.data.id : aws_security_group.hosts.id]
  private_dns_enabled = local.revised
}

resource "aws_network_acl" "public" {
  vpc_id     = aws_vpc.main.id
  subnet_ids = [aws_subnet.public.id]
  tags       = local.tags
  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    cidr_block = "0.0.0.0/0"
    from_port  = 443
    to_port    = local.revised ? 65535 : 443
  }
  egress {
    rule_no    = 100
    action     = "allow"
    protocol   = "-1"
    cidr_block = "0.0.0.0/0"
    from_port  = 0
    to_port    = 0
  }
}

resource "aws_network_acl" "private" {
  vpc_id = aws_vpc.main.id
}

resource "aws_network_acl_rule" "inside" {
  network_acl_id = aws_network_acl.private.id
  rule_number    = 100
  rule_action    = "allow"
  protocol       = "tcp"
  cidr_block     = aws_vpc.main.cidr_block
  from_port      = 0
  to_port        = 65535
}

resource "aws_network_acl_association" "private" {
  network_acl_id = aws_network_acl.private.id
  subnet_id      = aws_subnet.private[1].id
}

resource "aws_default_security_group" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_security_group" "hosts" {
  name   = "hosts"
  vpc_id = aws_vpc.main.id
  tags   = local.tags
  ingress {
    description = "From the office"
    protocol    = "tcp"
    from_port   = 22
    to_port     = 22
    cidr_blocks = [local.revised ? "203.0.113.0/24" : "198.51.100.0/24"]
  }
  ingress {
    protocol  = "-1"
    from_port = 0
    to_port   = 0
    self      = true
  }
  egress {
    protocol         = "-1"
    from_port        = 0
    to_port          = 0
    cidr_blocks      = ["0.0.0.0/0"]
    ipv6_cidr_blocks = ["::/0"]
  }
}

resource "aws_security_group" "data" {
  name   = "data"
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group_rule" "cache" {
  security_group_id        = aws_security_group.data.id
  description              = "Revision ${var.revision}"
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 6379
  to_port                  = 6379
  source_security_group_id = aws_security_group.hosts.id
}

resource "aws_vpc_security_group_ingress_rule" "database" {
  security_group_id            = aws_security_group.data.id
  description                  = "Revision ${var.revision}"
  ip_protocol                  = "tcp"
  from_port                    = 5432
  to_port                      = 5431 + var.revision
  referenced_security_group_id = aws_security_group.hosts.id
  tags                         = local.tags
}

resource "aws_vpc_security_group_egress_rule" "inside" {
  security_group_id = aws_security_group.data.id
  ip_protocol       = "-1"
  cidr_ipv4         = local.revised ? "10.0.0.0/20" : "10.0.0.0/16"
}

# Instances and disks

data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]
  filter {
    name   = "name"
    values = ["al2023-ami-2023.*-x86_64"]
  }
  filter {
    name   = "virtualization-type"
    values = ["hvm"]
  }
  filter {
    name   = "root-device-type"
    values = ["ebs"]
  }
}

data "aws_ssm_parameter" "linux" {
  name = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
}

data "aws_ec2_instance_type" "small" {
  instance_type = "t3.small"
}

resource "aws_iam_instance_profile" "host" {
  name = "host"
}

resource "aws_instance" "app" {
  ami                    = data.aws_ssm_parameter.linux.insecure_value
  instance_type          = local.revised ? "t3.small" : "t3.micro"
  subnet_id              = aws_subnet.private[0].id
  vpc_security_group_ids = [local.revised ? aws_security_group.data.id : aws_security_group.hosts.id]
  iam_instance_profile   = aws_iam_instance_profile.host.name
  user_data              = "#!/bin/sh\necho ${var.revision}\n"
  monitoring             = local.revised
  tags                   = local.tags
  root_block_device {
    volume_type = "gp3"
    volume_size = 20 * var.revision
    encrypted   = true
    tags        = local.tags
  }
  metadata_options {
    http_tokens = local.revised ? "required" : "optional"
  }
  credit_specification {
    cpu_credits = local.revised ? "unlimited" : "standard"
  }
}

resource "aws_instance" "bastion" {
  ami                         = data.aws_ami.linux.id
  instance_type               = "m5.large"
  subnet_id                   = aws_subnet.public.id
  associate_public_ip_address = true
  source_dest_check           = !local.revised
  ebs_optimized               = true
  volume_tags                 = local.tags
  ebs_block_device {
    device_name = "/dev/sdg"
    volume_size = 10
  }
}

resource "aws_eip" "bastion" {
  domain = "vpc"
}

resource "aws_eip_association" "bastion" {
  allocation_id = aws_eip.bastion.id
  instance_id   = aws_instance.bastion.id
  depends_on    = [aws_internet_gateway.main]
}

resource "aws_network_interface" "spare" {
  subnet_id       = aws_subnet.private[0].id
  description     = "Revision ${var.revision}"
  security_groups = [local.revised ? aws_security_group.data.id : aws_security_group.hosts.id]
  tags            = local.tags
}

resource "aws_network_interface_attachment" "spare" {
  instance_id          = aws_instance.app.id
  network_interface_id = aws_network_interface.spare.id
  device_index         = 1
}

resource "aws_ebs_volume" "data" {
  availability_zone = aws_subnet.private[0].availability_zone
  type              = local.revised ? "gp3" : "gp2"
  size              = 50 * var.revision
  tags              = local.tags
}

resource "aws_volume_attachment" "data" {
  device_name = "/dev/sdf"
  volume_id   = aws_ebs_volume.data.id
  instance_id = aws_instance.app.id
}

resource "aws_ebs_snapshot" "data" {
  volume_id   = aws_ebs_volume.data.id
  description = "Before the move"
  tags        = local.tags
}

resource "aws_ami" "golden" {
  name                = "golden"
  description         = "Revision ${var.revision}"
  virtualization_type = "hvm"
  root_device_name    = "/dev/xvda"
  ena_support         = true
  tags                = local.tags
  ebs_block_device {
    device_name = "/dev/xvda"
    snapshot_id = aws_ebs_snapshot.data.id
    volume_size = 50
    volume_type = "gp3"
  }
}

resource "aws_ami_from_instance" "bastion" {
  name               = "bastion"
  source_instance_id = aws_instance.bastion.id
  tags               = local.tags
}

data "aws_instance" "app" {
  instance_id = aws_instance.app.id
}

data "aws_security_group" "hosts" {
  name   = aws_security_group.hosts.name
  vpc_id = aws_vpc.main.id
}

data "aws_route_table" "public" {
  subnet_id = aws_route_table_association.public.subnet_id
}

data "aws_ebs_snapshot" "latest" {
  most_recent = true
  owners      = ["self"]
  filter {
    name   = "volume-id"
    values = [aws_ebs_snapshot.data.volume_id]
  }
}

# Databases

data "aws_rds_engine_version" "postgres" {
  engine       = "postgres"
  default_only = true
}

data "aws_rds_orderable_db_instance" "small" {
  engine                     = "postgres"
  engine_version             = data.aws_rds_engine_version.postgres.version
  storage_type               = "gp3"
  preferred_instance_classes = ["db.t3.micro", "db.m5.large"]
}

resource "aws_db_subnet_group" "main" {
  name        = "main"
  description = "Revision ${var.revision}"
  subnet_ids  = aws_subnet.private[*].id
  tags        = local.tags
}

resource "aws_db_parameter_group" "orders" {
  name   = "orders"
  family = "postgres16"
  tags   = local.tags
  parameter {
    name  = local.revised ? "log_disconnections" : "log_connections"
    value = "1"
  }
  parameter {
    name         = "max_connections"
    value        = 100 * var.revision
    apply_method = "pending-reboot"
  }
}

resource "aws_db_instance" "orders" {
  identifier                      = "orders"
  engine                          = "postgres"
  engine_version                  = "16.3"
  instance_class                  = local.revised ? "db.t3.small" : "db.t3.micro"
  allocated_storage               = 20 * var.revision
  max_allocated_storage           = 100 * var.revision
  storage_type                    = "gp3"
  storage_encrypted               = true
  db_name                         = "orders"
  username                        = "shop"
  manage_master_user_password     = true
  db_subnet_group_name            = aws_db_subnet_group.main.name
  parameter_group_name            = aws_db_parameter_group.orders.name
  vpc_security_group_ids          = [aws_security_group.data.id]
  backup_retention_period         = 7 * var.revision
  multi_az                        = local.revised
  performance_insights_enabled    = local.revised
  enabled_cloudwatch_logs_exports = local.revised ? ["postgresql", "upgrade"] : ["postgresql"]
  apply_immediately               = true
  skip_final_snapshot             = true
  tags                            = local.tags
}

resource "aws_db_snapshot" "orders" {
  db_instance_identifier = aws_db_instance.orders.identifier
  db_snapshot_identifier = "orders-kept"
  tags                   = local.tags
}

resource "aws_rds_cluster_parameter_group" "reports" {
  name   = "reports"
  family = "aurora-postgresql16"
  tags   = local.tags
  parameter {
    name  = local.revised ? "log_disconnections" : "log_connections"
    value = "1"
  }
}

resource "aws_rds_cluster" "reports" {
  cluster_identifier              = "reports"
  engine                          = "aurora-postgresql"
  engine_version                  = "16.4"
  database_name                   = "reports"
  master_username                 = "shop"
  master_password                 = "not-a-secret-${var.revision}"
  db_subnet_group_name            = aws_db_subnet_group.main.name
  db_cluster_parameter_group_name = aws_rds_cluster_parameter_group.reports.name
  vpc_security_group_ids          = [aws_security_group.data.id]
  backup_retention_period         = 7 * var.revision
  storage_encrypted               = true
  apply_immediately               = true
  skip_final_snapshot             = true
  tags                            = local.tags
  serverlessv2_scaling_configuration {
    min_capacity = 0.5
    max_capacity = 2 * var.revision
  }
}

resource "aws_rds_cluster_instance" "reports" {
  identifier         = "reports-1"
  cluster_identifier = aws_rds_cluster.reports.id
  engine             = aws_rds_cluster.reports.engine
  instance_class     = local.revised ? "db.r6g.large" : "db.serverless"
  promotion_tier     = var.revision
  apply_immediately  = true
  tags               = local.tags
}

resource "aws_db_cluster_snapshot" "reports" {
  db_cluster_identifier          = aws_rds_cluster.reports.id
  db_cluster_snapshot_identifier = "reports-kept"
  tags                           = local.tags
}

data "aws_db_instance" "orders" {
  db_instance_identifier = aws_db_instance.orders.identifier
}

# Caches

resource "aws_elasticache_subnet_group" "main" {
  name        = "main"
  description = "Revision ${var.revision}"
  subnet_ids  = aws_subnet.private[*].id
  tags        = local.tags
}

resource "aws_elasticache_parameter_group" "sessions" {
  name   = "sessions"
  family = "redis7"
  tags   = local.tags
  parameter {
    name  = local.revised ? "timeout" : "maxmemory-policy"
    value = local.revised ? "300" : "allkeys-lru"
  }
}

resource "aws_elasticache_cluster" "pages" {
  cluster_id         = "pages"
  engine             = "memcached"
  node_type          = "cache.t3.micro"
  num_cache_nodes    = var.revision
  subnet_group_name  = aws_elasticache_subnet_group.main.name
  security_group_ids = [aws_security_group.data.id]
  apply_immediately  = true
  tags               = local.tags
}

resource "aws_elasticache_replication_group" "sessions" {
  replication_group_id       = "sessions"
  description                = "Revision ${var.revision}"
  engine                     = "redis"
  engine_version             = "7.1"
  node_type                  = local.revised ? "cache.t3.small" : "cache.t3.micro"
  num_cache_clusters         = 2
  automatic_failover_enabled = true
  at_rest_encryption_enabled = true
  snapshot_retention_limit   = var.revision
  parameter_group_name       = aws_elasticache_parameter_group.sessions.name
  subnet_group_name          = aws_elasticache_subnet_group.main.name
  security_group_ids         = [aws_security_group.data.id]
  apply_immediately          = true
  tags                       = local.tags
}

output "import_ids" {
  value = {
    "aws_ami_from_instance.bastion"       = null
    "aws_db_instance.orders"              = aws_db_instance.orders.identifier
    "aws_network_acl_rule.inside"         = "${aws_network_acl.private.id}:100:tcp:false"
    "aws_route.out"                       = "${aws_route_table.private.id}_0.0.0.0/0"
    "aws_route_table_association.private" = "${aws_subnet.private[0].id}/${aws_route_table_association.private.route_table_id}"
    "aws_route_table_association.public"  = "${aws_subnet.public.id}/${aws_route_table.public.id}"
    "aws_security_group_rule.cache"       = "${aws_security_group.data.id}_ingress_tcp_6379_6379_${aws_security_group.hosts.id}"
    "aws_volume_attachment.data"          = "/dev/sdf:${aws_ebs_volume.data.id}:${aws_instance.app.id}"
  }
}
