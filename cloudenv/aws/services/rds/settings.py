"""The settings of a database, checked alike wherever it is created, restored or changed."""

from moto.ec2.models import EC2Backend

from cloudenv.aws.account import Call
from cloudenv.aws.errors import invalid_combination, invalid_value
from cloudenv.aws.hardware import is_known_type
from cloudenv.aws.hooks import Hooks
from cloudenv.aws.services.ec2.security_groups import find_group
from cloudenv.aws.services.rds.lookups import backend_of, find_database
from cloudenv.models import Json

hooks = Hooks()

# In GiB, as botocore's model of CreateDBInstance documents them for MySQL and PostgreSQL.
_STORAGE = {
    "gp2": (5, 65_536),  # documented from 20, but CloudTrail shows less being accepted
    "gp3": (20, 65_536),
    "io1": (100, 65_536),
    "io2": (100, 65_536),
    "standard": (5, 3072),
}
_GP3_TUNABLE_FROM = 400  # GiB. Below it, even the baseline that the database has is refused.
_RANGES = {
    "BackupRetentionPeriod": (0, 35),
    "Port": (1150, 65_535),
    "DBPortNumber": (1150, 65_535),
    "PromotionTier": (0, 15),
    "Iops": (0, 256_000),
}


def check_storage(kind: str, gigabytes: int) -> None:
    if kind not in _STORAGE:
        raise invalid_value(f"The storage type must be one of {', '.join(_STORAGE)}.")
    least, most = _STORAGE[kind]
    if not least <= gigabytes <= most:
        cause = f"Invalid storage size for storage type {kind}: {gigabytes}. It takes {least} to {most} GiB."
        raise invalid_combination(cause)


def check_speeds(engine: str, kind: str, gigabytes: int, asked: Json) -> None:
    """Which storage takes IOPS and throughput. SQL Server's gp3 does at any size, and Oracle's from half."""
    speeds = asked.get("Iops"), asked.get("StorageThroughput")
    if (speeds[0] and kind in ("gp2", "standard")) or (speeds[1] and kind != "gp3"):
        what = "storage throughput" if speeds[1] else "IOPS"
        raise invalid_combination(f"You can't specify {what} for storage type {kind}.")
    least = 0 if engine.startswith("sqlserver") else _GP3_TUNABLE_FROM // (1 + engine.startswith("oracle"))
    if kind == "gp3" and gigabytes < least and any(speeds):
        cause = f"for engine {engine} and a storage size less than {least}"
        raise invalid_combination(f"You can't specify IOPS or storage throughput {cause}.")


@hooks.before(
    "rds",
    "CreateDBInstance",
    "CreateDBInstanceReadReplica",
    "ModifyDBInstance",
    "RestoreDBInstanceFromDBSnapshot",
    "RestoreDBInstanceToPointInTime",
    "CreateDBCluster",
    "ModifyDBCluster",
    "RestoreDBClusterFromSnapshot",
    "RestoreDBClusterToPointInTime",
)
def _check(call: Call) -> None:
    params = call.params
    if "Engine" in params:
        params["Engine"] = params["Engine"].lower()  # RDS takes any letter case; moto does not
    size = params.get("DBInstanceClass", params.get("DBClusterInstanceClass"))
    if size not in (None, "db.serverless") and not (size.startswith("db.") and is_known_type(size)):
        raise invalid_value(f"Invalid DB Instance class: {size[:100]}")
    for name, (least, most) in _RANGES.items():
        if not least <= params.get(name, least) <= most:
            raise invalid_value(f"{name} must be from {least} to {most}.")
    for id in params.get("VpcSecurityGroupIds", ()):
        find_group(call.backend(EC2Backend), id, "InvalidParameterValue")


@hooks.before("rds", "ModifyDBInstance", "ModifyDBCluster")
def _count_password_changes(call: Call) -> None:
    """Rotating a managed password is none, since its clients read it from its secret."""
    params, backend = call.params, backend_of(call)
    is_instance = "DBInstanceIdentifier" in params
    server = find_database(call) if is_instance else backend.clusters.get(params["DBClusterIdentifier"])
    if server:
        own = vars(server)
        known = {
            "MasterUserPassword": own.get("_master_user_password"),
            "ManageMasterUserPassword": bool(own.get("manage_master_user_password")),
        }
        if any(params.get(name, value) != value for name, value in known.items()):
            server.password_changes = own.get("password_changes", 0) + 1


@hooks.before("rds", "CreateDBInstance")
def _check_new_storage(call: Call) -> None:
    params: Json = call.params
    if "DBClusterIdentifier" not in params and not params["Engine"].startswith("aurora"):
        kind = params.get("StorageType", "io1" if params.get("Iops") else "gp2")
        check_storage(kind, params.setdefault("AllocatedStorage", 100 if kind.startswith("io") else 20))
        check_speeds(params["Engine"], kind, params["AllocatedStorage"], params)


@hooks.before_every("rds")
def _check_tags(call: Call) -> None:
    """A tag's value is optional, and moto expects one."""
    for tag in call.params.get("Tags", ()):
        if not tag.get("Key") or tag["Key"].lower().startswith(("aws:", "rds:")):
            raise invalid_value("A tag needs a key, which cannot start with aws: or rds:.")
        tag.setdefault("Value", "")
