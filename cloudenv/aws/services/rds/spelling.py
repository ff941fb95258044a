"""RDS takes an engine's name in any letter case; moto does not."""

from cloudenv.aws.rules import Call, before


@before("rds", "CreateDBInstance", "CreateDBCluster")
def _lower_the_engine(call: Call) -> None:
    call.params["Engine"] = call.params["Engine"].lower()
