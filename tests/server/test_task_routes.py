import cloudenv
from cloudenv.tasks.catalog import GENERATED_IDS, written_tasks


def test_tasks_lists_every_written_task(server):
    assert [task["id"] for task in server.http.get("/tasks").json()] == cloudenv.task_ids()


def test_difficulty_picks_each_of_its_tasks_by_seed():
    from cloudenv.server.splits import pick_task

    scored = written_tasks()
    for difficulty in {"all", *(task.difficulty for task in scored)}:
        expected = [task.id for task in scored if difficulty in ("all", task.difficulty)]
        assert [pick_task(difficulty, seed) for seed in range(2 * len(expected))] == expected * 2


def test_a_splits_entries_are_reset_arguments(server):
    assert [split["name"] for split in server.http.get("/cloudenv/splits").json()] == ["train", "test"]
    tasks = server.post("/cloudenv/tasks", {"split": "test"}).json()["tasks"]
    assert {task["task_id"] for task in tasks} == {*cloudenv.task_ids(), *GENERATED_IDS}
    assert len({(task["task_id"], task["seed"]) for task in tasks}) == len(tasks)
    assert server.post("/cloudenv/num_tasks", {"split": "test"}).json() == {"num_tasks": len(tasks)}
    assert (
        server.post("/cloudenv/task_range", {"split": "test", "start": 1, "stop": 3}).json()["tasks"]
        == tasks[1:3]
    )
    first = server.post("/cloudenv/task", {"split": "test", "index": 0}).json()["task"]
    assert server.get("/state", server.reset(**first)).json()["task_id"] == tasks[0]["task_id"]


def test_a_bad_split_or_index_is_refused(server):
    assert "train or test" in server.post("/cloudenv/tasks", {"split": "dev"}).json()["detail"]
    for index in (-1, 10**9, 10**30):
        assert server.post("/cloudenv/task", {"split": "train", "index": index}).status_code == 404


def test_the_schema_is_that_of_the_public_models(server):
    schemas = server.http.get("/schema").json()
    assert schemas["action"] == cloudenv.CloudAction.model_json_schema()
    assert schemas["observation"] == cloudenv.CloudObservation.model_json_schema()
