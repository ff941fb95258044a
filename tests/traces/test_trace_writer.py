import io
import json

import pytest

from cloudenv import CloudAction, CloudEnvError, CloudObservation
from cloudenv.models import Options, Step
from cloudenv.trace_format import BEHAVIOUR, TraceWriter


def seen(step, **fields):
    return CloudObservation(
        task_id="t", episode_id="e", step_count=step, max_steps=5, objective="o", **fields
    )


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_each_step_is_on_disk_before_the_writer_closes(tmp_path):
    path = tmp_path / "new" / "run.jsonl"
    with TraceWriter(path, "t", Options(seed=3, view="blind")) as writer:
        writer.write(CloudAction(service="s3", operation="ListBuckets"), seen(1))
        writer.write(["not an action", "\ud800\u2028"], seen(2))
        header, first, second = lines(path.read_text())
    assert (header["version"], header["task"], header["seed"]) == (2, "t", 3)
    assert (header["options"]["view"], header["behaviour"]) == ("blind", BEHAVIOUR)
    assert first["action"] == {"service": "s3", "operation": "ListBuckets"}
    assert second["action"] == ["not an action", "\ud800\u2028"]
    assert "objective" in first["observation"] and "objective" not in second["observation"]


def test_a_later_option_is_written_only_when_set_since_an_older_reader_refuses_it():
    class Later(Options):
        colour: str | None = None

    def written(options):
        TraceWriter(stream := io.StringIO(), "t", options)
        return json.loads(stream.getvalue())["options"]

    assert set(written(Later())) == {"split", "view", "reward_mode", "max_steps", "end_on_solve", "limits"}
    assert written(Later(colour="red"))["colour"] == "red"


def test_a_trace_ends_with_its_episode():
    stream = io.StringIO()
    history = [Step({"n": 1}, seen(1)), Step({"n": 2}, seen(2, done=True))]
    with TraceWriter(stream, "t", Options()) as writer:
        writer.catch_up(history[:1])
        writer.catch_up(history)
        writer.write({"n": 3}, seen(0))
    assert [line["action"] for line in lines(stream.getvalue())[1:]] == [{"n": 1}, {"n": 2}]


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(CloudEnvError, match="Cannot write the trace"):
        TraceWriter(tmp_path, "t", Options())
