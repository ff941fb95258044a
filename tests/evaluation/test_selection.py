import json
from pathlib import Path

import pytest

from cloudenv.errors import CloudEnvError
from cloudenv.evaluation.selection import select_tasks
from cloudenv.tasks.catalog import load_task

SHIPPED = Path(__file__).parents[2] / "pipelines" / "easy-task-1.yaml"


def test_a_difficulty_selects_its_part_of_all():
    everything = select_tasks(["all"])
    assert "sandbox" not in everything
    assert (
        select_tasks(["Hard"]) == [task for task in everything if load_task(task).difficulty == "hard"] != []
    )


def test_generated_tasks_are_played_at_their_seed_and_split(cli, tmp_path):
    assert "gen-repair-easy" in select_tasks(["generated"])
    outcome = cli("run", "gen-repair-easy", "--split", "test", "--seed", 5, "--out", tmp_path, "--json")
    header = json.loads((tmp_path / "gen-repair-easy-seed5.jsonl").read_text().splitlines()[0])
    assert (outcome.json["mean_score"], header["task_digest"]) == (
        0.99,
        load_task("gen-repair-easy", 5, "test").digest,
    )


def test_a_task_named_twice_is_played_once():
    assert select_tasks(["easy-task-2", "easy", "easy-task-2"]).count("easy-task-2") == 1


def test_a_task_file_is_played_and_played_again_once_edited(cli, tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(SHIPPED.read_text().replace("easy-task-1", "mine"))
    command = ("run", file, "--out", tmp_path / "run", "--json")
    assert cli(*command).json["episodes"][0]["task_id"] == "mine"
    assert "Resuming" in cli(*command).err
    file.write_text(file.read_text().replace("reports", "letters"))
    edited = cli(*command)
    assert (edited.err, edited.json["mean_score"]) == ("", 0.99)
    file.unlink()
    assert cli("replay", tmp_path / "run" / "mine-seed0.jsonl", "--json").json["score"] == 0.99


def test_two_tasks_with_one_id_are_refused():
    with pytest.raises(CloudEnvError, match="has the id 'easy-task-1' too"):
        select_tasks(["easy-task-1", str(SHIPPED)])
