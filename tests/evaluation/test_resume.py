import json
import time
from threading import Barrier

import pytest

from cloudenv.agents import SUBMIT
from cloudenv.evaluation.play import Job
from cloudenv.evaluation.pools import in_threads
from cloudenv.evaluation.selection import assignments
from cloudenv.models import Options


@pytest.fixture
def run(cli, model, tmp_path):
    model.replies = [SUBMIT]
    return lambda *flags: cli("run", "easy-task-1", "--agent", "llm", "--out", tmp_path, "--json", *flags)


def test_only_what_the_provider_failed_is_played_again(run, model):
    model.replies = [SUBMIT, (402, "out of credit"), SUBMIT]
    assert run("--seeds", 3).json["summary"]["provider_failures"] == 1
    resumed = run("--seeds", 3)
    assert (resumed.code, len(model.requests)) == (0, 4)
    assert [(each["seed"], each["score"]) for each in resumed.json["episodes"]] == [
        (0, 0.01),
        (1, 0.01),
        (2, 0.01),
    ]


def test_a_log_cut_in_mid_line_loses_only_that_episode(run, model, tmp_path):
    whole = run("--seeds", 3).untimed
    log = tmp_path / "results.ndjson"
    log.write_bytes(log.read_bytes()[:-20])
    assert run("--seeds", 3).untimed == run("--seeds", 3).untimed == whole
    assert len(model.requests) == 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_that_an_editor_saved_resumes(run, model, tmp_path, encoding):
    run()
    log = tmp_path / "results.ndjson"
    log.write_text(log.read_text().replace("\n", "\r\n\r\n"), encoding=encoding)
    assert run("--seeds", 2).json == run("--seeds", 2).json
    assert len(model.requests) == 2


def test_a_folder_with_another_run_is_left_alone(run, tmp_path):
    run()
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    refused = run("--model", "other")
    assert refused.code == 2
    assert "model 'scripted', not 'other'" in refused.err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_trace_is_on_disk_while_its_episode_runs(run, model, tmp_path):
    seen = []

    def look(request):
        seen.extend((tmp_path / "easy-task-1-seed0.jsonl").read_text().splitlines())
        return SUBMIT

    listing = {"service": "s3", "operation": "ListBuckets"}
    model.replies = [listing, look]
    run()
    assert [json.loads(line)["action"] for line in seen[1:]] == [listing]


def test_episodes_wait_on_the_model_at_once(run, model):
    together = Barrier(4, timeout=30)
    model.replies = [lambda request: (together.wait(), SUBMIT)[1]]
    assert run("--seeds", 4, "--concurrency", 4, "--retries", 0).json["summary"]["graded"] == 4


def test_an_abandoned_run_stops_asking_the_model(model):
    skip = {"service": "internal", "operation": "Skip"}
    model.replies = [SUBMIT, skip]
    finished = in_threads([Job("llm", each) for each in assignments(["sandbox"], Options(), seeds=9)], 2)
    next(finished)
    finished.close()
    asked = len(model.requests)
    time.sleep(0.3)
    assert len(model.requests) == asked < 50
