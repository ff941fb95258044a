import pytest

ORDERS = {"DBInstanceIdentifier": "orders"}
DATABASE = ORDERS | {"DBInstanceClass": "db.m5.xlarge", "Engine": "postgres", "AllocatedStorage": 100}
DATABASE |= {"MasterUsername": "app", "MasterUserPassword": "not-a-real-pw1"}
REPLICA = {"DBInstanceIdentifier": "copy", "SourceDBInstanceIdentifier": "orders"}
STORAGE = 11.5


@pytest.fixture
def db(billed):
    billed("rds CreateDBInstance", **DATABASE)
    return billed


def test_a_change_of_size_waits_unless_applied_immediately(db):
    changed = db("rds ModifyDBInstance", **ORDERS, DBInstanceClass="db.m5.large", DeletionProtection=True)[
        "DBInstance"
    ]
    assert (changed["DBInstanceClass"], changed["DeletionProtection"]) == ("db.m5.xlarge", True)
    assert changed["PendingModifiedValues"] == {"DBInstanceClass": "db.m5.large"}
    assert db.cost() == pytest.approx(256.32 + STORAGE)
    changed = db.fork()("rds ModifyDBInstance", **ORDERS, AllocatedStorage=101, ApplyImmediately=True)[
        "DBInstance"
    ]
    assert (changed["DBInstanceClass"], changed["AllocatedStorage"]) == ("db.m5.large", 110)
    assert not changed.get("PendingModifiedValues")
    db("rds ModifyDBInstance", **ORDERS, DBInstanceClass="db.m5.xlarge", DBPortNumber=6000)
    assert (db.config("rds:orders")["pending"], db.config("rds:orders")["port"]) == ({}, 6000)


@pytest.mark.parametrize(
    ("operation", "payload", "code"),
    [
        ("ModifyDBInstance", ORDERS | {"DBInstanceClass": "db.m5.huge"}, "InvalidParameterValue"),
        ("ModifyDBInstance", ORDERS | {"DBInstanceClass": "m5.large"}, "InvalidParameterValue"),
        ("ModifyDBInstance", ORDERS | {"AllocatedStorage": 50}, "InvalidParameterCombination"),
        ("ModifyDBInstance", ORDERS | {"BackupRetentionPeriod": 36}, "InvalidParameterValue"),
        ("ModifyDBInstance", ORDERS | {"VpcSecurityGroupIds": ["sg-0"]}, "InvalidParameterValue"),
        ("DeleteDBInstance", ORDERS, "InvalidParameterCombination"),
        ("PromoteReadReplica", ORDERS, "InvalidDBInstanceState"),
        ("CreateDBInstanceReadReplica", REPLICA | ORDERS, "DBInstanceAlreadyExists"),
        # What has no price, now or when the change is applied.
        ("ModifyDBInstance", ORDERS | {"DBInstanceClass": "db.r7g.large"}, "InvalidParameterCombination"),
        ("ModifyDBInstance", ORDERS | {"StorageType": "io1", "Iops": 3000}, "InvalidParameterCombination"),
        (
            "CreateDBInstanceReadReplica",
            REPLICA | {"DBInstanceClass": "db.r7g.large"},
            "InvalidParameterCombination",
        ),
        (
            "CreateDBInstance",
            DATABASE | {"DBInstanceIdentifier": "b", "Engine": "oracle-ee"},
            "InvalidParameterCombination",
        ),
        (
            "RestoreDBInstanceToPointInTime",
            {
                "SourceDBInstanceIdentifier": "orders",
                "TargetDBInstanceIdentifier": "b",
                "DBInstanceClass": "db.r7g.large",
            },
            "InvalidParameterCombination",
        ),
        (
            "CreateDBCluster",
            {
                "DBClusterIdentifier": "c",
                "Engine": "aurora-mysql",
                "MasterUsername": "a",
                "MasterUserPassword": "not-real-1",
            },
            "InvalidParameterCombination",
        ),
    ],
)
def test_refusals_change_nothing(db, operation, payload, code):
    before = db("rds DescribeDBInstances")
    assert db.error(f"rds {operation}", **payload) == code
    assert db("rds DescribeDBInstances") == before


def test_a_stopped_database_pays_for_storage_and_takes_no_change(db):
    db("rds StopDBInstance", **ORDERS)
    assert db.cost() == STORAGE
    assert (
        db.error("rds ModifyDBInstance", **ORDERS, DBInstanceClass="db.m5.large") == "InvalidDBInstanceState"
    )
    assert db.error("rds RebootDBInstance", **ORDERS) == "InvalidDBInstanceState"


def test_a_final_snapshot_is_billed_and_restores(db):
    db("rds DeleteDBInstance", **ORDERS, FinalDBSnapshotIdentifier="last")
    assert db.cost() == db.cost("rds-snapshot:last") == 5
    db("rds RestoreDBInstanceFromDBSnapshot", **ORDERS, DBSnapshotIdentifier="last", MultiAZ=True)
    assert db.cost("rds:orders") == pytest.approx(2 * (256.32 + STORAGE))


def test_a_replica_is_billed_and_outlives_its_source(db):
    db("rds CreateDBInstanceReadReplica", **REPLICA, DBInstanceClass="db.m5.large")
    assert db.cost("rds:copy") == 128.16 + STORAGE
    assert db.error("rds StopDBInstance", **ORDERS) == "InvalidDBInstanceState"
    db = db.fork()
    db("rds DeleteDBInstance", **ORDERS, SkipFinalSnapshot=True)
    assert db.config("rds:copy")["replica_of"] is None
    db("rds DeleteDBInstance", DBInstanceIdentifier="copy", SkipFinalSnapshot=True)
    assert db.cost() == 0


def test_a_database_holds_its_groups_without_a_copy_of_ec2s_objects(aws):
    subnets = [each["SubnetId"] for each in aws("ec2 DescribeSubnets")["Subnets"][:2]]
    group = aws("ec2 CreateSecurityGroup", GroupName="db", Description="db")["GroupId"]
    aws("rds CreateDBSubnetGroup", DBSubnetGroupName="net", DBSubnetGroupDescription="net", SubnetIds=subnets)
    settings = {name: value for name, value in DATABASE.items() if name != "MasterUserPassword"}
    settings |= {"DBSubnetGroupName": "net", "VpcSecurityGroupIds": [group], "ManageMasterUserPassword": True}
    aws("rds CreateDBInstance", **settings)
    [stored] = [
        state for key, state in aws.account.snapshot().backends.items() if key.kind.__name__ == "RDSBackend"
    ]
    assert b"moto.ec2" not in stored
    assert b"FakeSecret" not in stored
    aws = aws.fork()
    [described] = aws("rds DescribeDBInstances")["DBInstances"]
    assert [each["SubnetIdentifier"] for each in described["DBSubnetGroup"]["Subnets"]] == subnets
    assert aws.error("rds DeleteDBSubnetGroup", DBSubnetGroupName="net") == "InvalidDBSubnetGroupStateFault"
    assert aws.error("ec2 DeleteSecurityGroup", GroupId=group) == "DependencyViolation"
    aws("rds DeleteDBInstance", **ORDERS, SkipFinalSnapshot=True)
    assert not aws.account.inventory.of_kind("secretsmanager")


def test_a_global_cluster_lets_go_of_another_regions_member_after_a_snapshot(aws):
    engine = {"GlobalClusterIdentifier": "world", "Engine": "aurora-mysql"}
    aws("rds CreateGlobalCluster", **engine)
    aws.at("eu-west-1", "rds CreateDBCluster", DBClusterIdentifier="eu", **engine)
    assert aws.config("rds-cluster:eu@eu-west-1")["unpriced"] is True
    aws = aws.fork()
    aws.at("eu-west-1", "rds DeleteDBCluster", DBClusterIdentifier="eu", SkipFinalSnapshot=True)
    assert aws("rds DescribeGlobalClusters")["GlobalClusters"][0]["GlobalClusterMembers"] == []


def test_the_classes_on_offer_are_the_priced_ones(aws):
    offered = aws("rds DescribeOrderableDBInstanceOptions", Engine="postgres")["OrderableDBInstanceOptions"]
    assert [each["DBInstanceClass"] for each in offered] == aws.account.prices.sizes(
        "us-east-1", "rds", "postgres"
    )
    assert aws("rds DescribeOrderableDBInstanceOptions", Engine="neptune")["OrderableDBInstanceOptions"]
    assert aws("rds DescribeReservedDBInstancesOfferings") == {"ReservedDBInstancesOfferings": []}
