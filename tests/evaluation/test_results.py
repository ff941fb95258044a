import shutil
import sys
from pathlib import Path

import pytest

from cloudenv.agents import ScriptedAgent
from cloudenv.evaluation.results import posed_by
from cloudenv.tasks.catalog import load_task
from tests.helpers import allow, call, policy

RELEASED = Path(__file__).with_name("released")  # noop's results, as release 0.1.0 wrote them
THUMBNAILS = Path(__file__).parents[2] / "examples" / "thumbnails.yaml"


def opener(assignment):
    public = policy(allow("s3:GetObject", "arn:aws:s3:::site/*", Principal="*"))
    return ScriptedAgent(
        [
            call("s3", "DeletePublicAccessBlock", Bucket="site"),
            call("s3", "PutBucketPolicy", Bucket="site", Policy=public),
        ]
    )


def unborn(assignment):
    sys.exit("no \ud800 licence")


def test_a_result_says_why_it_failed(cli, task_file):
    ends = {"from": "lambda:f", "to": "s3:site"}
    check = {"check": "call", "about": "The queue exists.", "service": "sqs", "operation": "GetQueueUrl"}
    task = task_file(
        format=2,
        connections=[ends],
        faults=[{"kind": "missing_grant", **ends}],
        checks=[check | {"payload": {"QueueName": "q"}, "path": "length(QueueUrl) > `0`", "equals": True}],
        solution=[call("sqs", "CreateQueue", QueueName="q")],
    )
    (result,) = cli("run", task, "--agent", f"{__name__}:opener", "--json").json["episodes"]
    assert result["faults"] == [{"kind": "missing_grant", "source": "lambda:f", "target": "s3:site"}]
    assert [each["about"] for each in result["unmet_checks"]] == ["The queue exists."]
    assert [(each["kind"], each["resource"]) for each in result["violation_details"]] == [
        ("public_access", "s3:site")
    ]
    assert (result["terms"]["progress"], result["digest"]) == (0, load_task(task).digest)
    shown = cli("run", task, "--agent", f"{__name__}:opener").out
    assert "own, seed 0: violations: public_access on s3:site; not met: The queue exists; terms:" in shown


@pytest.mark.parametrize(
    ("task", "sides"),
    [
        ("gen-incident-easy", lambda task: [(each.name, each.side) for each in task.incident.judgements]),
        ("gen-bill-easy", lambda task: [(each.kind, each.side) for each in task.bill.cases]),
    ],
)
def test_judgements_come_with_their_sides(task, sides):
    loaded = load_task(task)
    assert [(each.name, each.side) for each in posed_by(loaded)["judgements"]] == sides(loaded) != []


def test_a_server_gives_the_same_result(cli):
    arguments = ("run", "easy-task-1", "--agent", f"{__name__}:opener", "--json")
    assert cli(*arguments, "--serve").untimed == cli(*arguments).untimed


def test_an_agent_that_cannot_start_fails_once(cli, tmp_path):
    arguments = ("run", "sandbox", "--agent", f"{__name__}:unborn", "--out", tmp_path, "--json")
    (result,) = cli(*arguments).json["episodes"]
    assert result["error"] == "SystemExit: no \ud800 licence" and "in unborn" in result["traceback"]
    assert "holds 1 of 1" in cli(*arguments).err


def test_a_folder_of_the_release_resumes_and_compares(cli, tmp_path):
    old, tasks = shutil.copytree(RELEASED, tmp_path / "old"), ("easy-task-1", "gen-repair-easy", THUMBNAILS)
    resumed = cli("run", *tasks, "sandbox", "--agent", "noop", "--out", old, "--json")
    assert "holds 3 of 4" in resumed.err
    assert [each["faults"] for each in resumed.json["episodes"]] == [None, None, None, []]

    cli("run", *tasks, "--out", tmp_path / "new")
    compared = cli("compare", RELEASED, tmp_path / "new", "--json").json
    assert (compared["summary"]["pairs"], compared["summary"]["difference"]) == (3, 0.98)
    assert (compared["unpaired"], compared["other_settings"]) == ([], {"agent": ["noop", "reference"]})
    alone = cli("compare", RELEASED, RELEASED, "--json").json
    assert set(alone["by_fault"]) == {"(not recorded)", "missing_grant", "resource_deny", "wrong_account"}


def writes_more_than_json(assignment):
    put = call("s3", "PutObject", Bucket="reports", Key="new", Body=b"\xff")
    return ScriptedAgent([put, call("s3", "ListBuckets", Prefix={"a set"})])


def test_an_action_that_is_not_plain_json_is_traced_as_the_episode_took_it(cli, tmp_path):
    assert (
        cli("run", "easy-task-1", "--agent", f"{__name__}:writes_more_than_json", "--out", tmp_path).code == 0
    )
    replayed = cli("replay", tmp_path / "easy-task-1-seed0.jsonl", "--json").json
    assert replayed["replays"][0]["verdict"] == "repeats"
    assert [each["ours"].partition(":")[0] for each in replayed["details"]] == [
        "success",
        "InvalidAction",
        "success",
    ]
