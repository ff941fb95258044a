import os

import pytest

from cloudenv import CloudEnvError, Episode
from cloudenv.evaluation.play import Job
from cloudenv.evaluation.runner import Run
from cloudenv.evaluation.selection import assignments
from cloudenv.locks import open_alone
from cloudenv.models import Options


def test_a_run_does_not_repeat_what_another_finished_since_it_was_made(tmp_path):
    jobs = [Job("noop", each) for each in assignments(["sandbox"], Options(), seeds=2)]
    first, second = Run(jobs, tmp_path), Run(jobs, tmp_path)

    def intrude(result):
        with pytest.raises(CloudEnvError, match="Another run is writing"):
            second.finish()

    assert first.finish(on_result=intrude) == second.finish()
    assert len((tmp_path / "results.ndjson").read_text().splitlines()) == 1 + 2


def test_a_trace_that_is_being_written_is_left_alone(cli, tmp_path):
    trace, other = tmp_path / "run.jsonl", tmp_path / "other.jsonl"
    with Episode("sandbox") as episode:
        episode.save(other)
        with episode.recording(trace):
            before = trace.read_bytes()
            for command in (
                ["exec", "sandbox", "--out", trace, "--", "true"],
                ["replay", other, "--out", trace],
                ["report", other, "--out", trace],
            ):
                refused = cli(*command)
                assert refused.code == 2 and "something else is writing to it" in refused.err
            assert trace.read_bytes() == before
        episode.save(trace)
    assert trace.read_bytes() == before


def test_a_device_may_be_shared():
    with Episode("sandbox") as episode, episode.recording(os.devnull):
        episode.save(os.devnull)


def test_a_forked_process_does_not_keep_the_lock(tmp_path):
    (started, has_started), (may_end, ending) = os.pipe(), os.pipe()
    with open_alone(tmp_path / "file"):
        if not (child := os.fork()):
            os.write(has_started, b".")
            os.read(may_end, 1)
            os._exit(0)
        os.read(started, 1)
    try:
        open_alone(tmp_path / "file").close()
    finally:
        os.write(ending, b".")
        os.waitpid(child, 0)
        for each in (started, has_started, may_end, ending):
            os.close(each)
