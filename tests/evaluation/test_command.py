import json
import multiprocessing
import os
import select
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cloudenv.evaluation.command import ShellCommand
from cloudenv.evaluation.play import Job
from cloudenv.evaluation.pools import in_threads
from cloudenv.evaluation.selection import assignments
from cloudenv.models import Options

SCRIPT = """
import http.client, os
endpoint = http.client.HTTPConnection(os.environ["AWS_ENDPOINT_URL"][7:])
endpoint.request("GET", "/?AWSAccessKeyId=" + os.environ["AWS_ACCESS_KEY_ID"])
print(endpoint.getresponse().status, os.environ["CLOUDENV_OBJECTIVE"], os.environ.get("AWS_PROFILE"))
"""


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line, *flags: cli("run", "sandbox", "--command", line, "--out", "out", "--json", *flags)


@pytest.fixture
def heard(tmp_path, monkeypatch):
    """Reads the pipe `alive`, which ends only when every process that opened it has."""
    monkeypatch.chdir(tmp_path)
    os.mkfifo("alive")
    pipe = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: os.read(pipe, 100) if select.select([pipe], [], [], 60)[0] else None
    os.close(pipe)


def test_each_command_has_its_own_episode_and_output_and_is_not_run_again(run, cli, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "mine")
    Path("agent.py").write_text(SCRIPT)
    line = f'{sys.executable} -S agent.py; cat; echo >>runs; echo looked >"$CLOUDENV_REPORT"'
    first = run(line, "--seeds", 2, "--concurrency", 2)
    outcomes = [(each["steps"], each["exit_status"], each["failure"]) for each in first.json["episodes"]]
    assert outcomes == [(2, 0, None)] * 2
    log = Path("out/sandbox-seed1.log")
    assert log.read_text().startswith("200 An empty account") and log.read_text().endswith(" None\n")
    last = json.loads(Path("out/sandbox-seed1.jsonl").read_text().splitlines()[-1])
    assert last["action"]["reasoning"] == "looked"
    assert run(line, "--seeds", 2).json == first.json and Path("runs").read_text() == "\n\n"
    assert "holds a run with command" in run("true").err

    log.write_text('{"service": "s3", "operation": "ListBuckets"}')
    assert len(cli("replay", "out", "--json").json["replays"]) == 2


@pytest.mark.parametrize(("status", "whose", "code"), [(3, "agent", 0), (75, "provider", 1)])
def test_a_status_says_who_failed(run, status, whose, code):
    outcome = run(rf"printf 'bad \377' >&2; exit {status}")
    (result,) = outcome.json["episodes"]
    assert (outcome.code, result["failure"], result["exit_status"]) == (code, whose, status)
    assert (result["score"] is None, result["traceback"]) == (whose == "provider", "bad \ufffd")


def test_a_program_that_is_missing_is_not_scored_and_is_played_once_it_is_there(run):
    line = "cd . && ./agent"
    outcome = run(line)
    (result,) = outcome.json["episodes"]
    assert (outcome.code, result["score"], result["exit_status"]) == (1, None, 127)
    assert "could not be started" in outcome.err and "./agent" in outcome.err

    Path("agent.py").write_text(SCRIPT)
    Path("agent").write_text(f"#!/bin/sh\n{sys.executable} -S agent.py; exit 127")
    Path("agent").chmod(0o755)
    (result,) = run(line).json["episodes"]  # Once it has made a call, the failure is its own.
    assert (result["failure"], result["steps"], result["score"] is None) == ("agent", 2, False)


def test_a_command_that_times_out_is_graded(run):
    (result,) = run("exec sleep 100", "--timeout", 0.05).json["episodes"]
    assert (result["error"], result["exit_status"]) == ("the command timed out after 0.05 s", 143)
    assert result["score"] is not None


def test_an_abandoned_run_stops_its_commands(heard):
    line = "if mkdir first; then exec >alive; echo up; touch ready; exec sleep 100; fi; "
    command = ShellCommand(line + "until [ -e ready ]; do sleep 0.05; done")
    jobs = [Job("command", each, command=command) for each in assignments(["sandbox"], Options(), seeds=2)]
    with closing(in_threads(jobs, 2)) as finished:
        next(finished)
        assert heard() == b"up\n"
    assert heard() == b""


def test_a_killed_run_leaves_no_command_and_no_lock(heard, run, tmp_path, monkeypatch):
    line = "mkdir first || exit 0; exec >alive; sleep 100 & echo up; wait"
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    other = multiprocessing.get_context("fork").Process(
        target=run, args=(line,)
    )  # Nothing is imported again.
    other.start()
    try:
        assert heard() == b"up\n"
        refused = run(line)
    finally:
        other.kill()
        other.join()
    assert refused.code == 2 and "Another run is writing to out" in refused.err
    assert heard() == b""
    assert run(line).json["summary"]["graded"] == 1
