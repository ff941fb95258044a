"""What a database's state allows, and what cannot be deleted."""

from base64 import b32encode
from hashlib import sha256
from typing import Any

from moto.rds.models import DBInstance, RDSBackend

from cloudenv.aws.account import Call
from cloudenv.aws.billing import refuse_unpriced
from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.errors import AwsError, invalid_combination
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.rds.lookups import backend_of, find_database, require_available, require_free_name
from cloudenv.aws.services.rds.settings import check_storage

hooks = Hooks()
patches = Patches()

hooks.before("rds", "CreateDBProxy", "CreateDBShardGroup")(refuse_unpriced)


@patches.override(DBInstance, "__init__")
def _identify(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """moto gives every database the same DbiResourceId."""
    original(self, *args, **kwargs)
    self.dbi_resource_id = _resource_id(self)


def _resource_id(database: Any) -> str:
    """Not drawn at random, which would change the ids that follow it."""
    return "db-" + b32encode(sha256(f"{database.arn} {database.created}".encode()).digest()).decode()[:26]


@hooks.before("rds", "RebootDBInstance", "CreateDBSnapshot", "PromoteReadReplica")
def _require_available(call: Call) -> None:
    require_available(find_database(call))


@hooks.before("rds", "PromoteReadReplica")
def _require_replica(call: Call) -> None:
    replica = find_database(call)
    if not replica.is_replica:
        raise AwsError("InvalidDBInstanceState", "DB Instance is not a read replica.")
    replica.backend.find_db_from_id(replica.source_db_instance_identifier).remove_replica(replica)
    replica.source_db_instance_identifier = None


@hooks.before("rds", "StopDBInstance")
def _check_stop(call: Call) -> None:
    database = find_database(call)
    if database.replicas or database.is_replica or database.db_cluster_identifier:
        cause = "A read replica, its source and a cluster's member cannot be stopped."
        raise AwsError("InvalidDBInstanceState", cause)


@hooks.before("rds", "CreateDBInstanceReadReplica")
def _check_replica(call: Call) -> None:
    if "SourceDBInstanceIdentifier" not in call.params:
        raise invalid_combination("SourceDBInstanceIdentifier is required.")
    source = find_database(call, "SourceDBInstanceIdentifier")
    require_available(source)
    require_free_name(call, call.params["DBInstanceIdentifier"])
    if not source.backup_retention_period:
        raise AwsError(
            "InvalidDBInstanceState", "Automated backups are not enabled for this database instance."
        )
    gigabytes = call.params.get("AllocatedStorage", source.allocated_storage)
    if gigabytes < source.allocated_storage:
        raise invalid_combination("A replica's storage cannot be less than its source's.")
    check_storage(call.params.get("StorageType", source.storage_type), gigabytes)


@patches.override(RDSBackend, "create_db_instance_read_replica")
def _part_from_source(original: Any, self: Any, *args: Any) -> Any:
    """moto's replica is a shallow copy of its source."""
    replica = original(self, *args)
    replica.dbi_resource_id = _resource_id(replica)
    replica.replicas, replica.pending_modified_values = [], {}
    replica.enabled_cloudwatch_logs_exports = list(replica.enabled_cloudwatch_logs_exports)
    return replica


@patches.override(DBInstance, "remove_replica")
def _remove_replica(_: Any, self: Any, replica: Any) -> None:
    """moto lists a replica in another region by its ARN, and then tries to remove it by its name."""
    self.replicas = [
        each for each in self.replicas if each not in (replica.db_instance_identifier, replica.arn)
    ]


@hooks.before("rds", "DeleteDBInstance")
def _check_deletion(call: Call) -> None:
    database = find_database(call)
    if not (database.db_cluster_identifier or database.deletion_protection):
        _require_snapshot_choice(call)
    _promote_replicas(database)


@hooks.before("rds", "ModifyDBInstance")
def _keep_replication_links(call: Call) -> None:
    """moto links a replica and its source by name."""
    database = find_database(call)
    if "NewDBInstanceIdentifier" in call.params and (database.replicas or database.is_replica):
        raise AwsError("NotImplemented", "Renaming a read replica or its source is not supported.", 501)


def _promote_replicas(source: Any) -> None:
    for replica in map(source.backend.find_db_from_id, source.replicas):
        replica.is_replica, replica.source_db_instance_identifier = False, None


@hooks.before("rds", "DeleteDBCluster")
def _check_cluster_deletion(call: Call) -> None:
    cluster = backend_of(call).clusters.get(call.params["DBClusterIdentifier"])
    if cluster and not cluster.deletion_protection:
        _require_snapshot_choice(call)


def _require_snapshot_choice(call: Call) -> None:
    if call.params.get("SkipFinalSnapshot", False) == ("FinalDBSnapshotIdentifier" in call.params):
        cause = "FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is true, and not allowed if it is."
        raise invalid_combination(cause)


@hooks.before("rds", "DeleteDBSnapshot")
def _keep_automated(call: Call) -> None:
    snapshot = backend_of(call).database_snapshots.get(call.params["DBSnapshotIdentifier"])
    if snapshot and snapshot.snapshot_type == "automated":
        raise AwsError("InvalidDBSnapshotState", "Only manual snapshots may be deleted.")


@hooks.before("rds", "DeleteDBSubnetGroup")
def _refuse_subnets_in_use(call: Call) -> None:
    name = call.params["DBSubnetGroupName"].lower()
    _refuse_in_use(call, "InvalidDBSubnetGroupStateFault", name, "_db_subnet_group_name")


@hooks.before("rds", "DeleteDBParameterGroup")
def _refuse_parameters_in_use(call: Call) -> None:
    name = call.params["DBParameterGroupName"].lower()
    _refuse_in_use(call, "InvalidDBParameterGroupState", name, "db_parameter_group_name")


def _refuse_in_use(call: Call, code: str, name: str, attribute: str) -> None:
    for database in backend_of(call).databases.values():
        if (vars(database).get(attribute) or "").lower() == name:
            raise AwsError(code, f"{name} is in use by database {database.db_instance_identifier}.")
