"""Finds a call's database."""

from typing import Any

from moto.rds.models import RDSBackend

from cloudenv.aws import catalog
from cloudenv.aws.account import Call
from cloudenv.aws.errors import AwsError


def backend_of(call: Call) -> Any:
    return call.backend(RDSBackend)


def find_database(call: Call, parameter: str = "DBInstanceIdentifier") -> Any:
    """By its name, or by its ARN, which may be of another region."""
    name, region = call.params[parameter], call.region
    if name.startswith("arn:") and len(parts := name.split(":")) == 7 and parts[3] in catalog.regions():
        name, region = parts[6], parts[3]
    database = call.account.backend(RDSBackend, region).databases.get(name)
    if database is None:
        raise AwsError("DBInstanceNotFound", f"DBInstance {name[:100]} not found.", 404)
    return database


def require_available(database: Any) -> None:
    if database.status != "available":
        cause = f"Database instance {database.db_instance_identifier} is {database.status}, not available."
        raise AwsError("InvalidDBInstanceState", cause)


def require_free_name(call: Call, name: str) -> None:
    if name in backend_of(call).databases:
        raise AwsError("DBInstanceAlreadyExists", f"DB instance {name} already exists.")
