import copy
import json
import random

import jsonpatch
import pytest

import cloudenv
from cloudenv import CloudEnvError, CloudObservation, Episode
from cloudenv.json_patch import differences, patched
from cloudenv.models import Options
from cloudenv.server.graders import easy_grader
from cloudenv.trace_format import TraceWriter, recorded_form
from cloudenv.traces.reading import Recording

QUEUES = [{"service": "sqs", "operation": "CreateQueue", "payload": {"QueueName": name}} for name in "abc"]


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def rewrite(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture
def trace(tmp_path):
    with Episode("easy-task-1") as episode:
        for action in QUEUES:
            episode.step(action)
        episode.save(tmp_path / "run.jsonl")
    return tmp_path / "run.jsonl"


def test_a_patch_is_standard_and_leaves_the_original_alone():
    draw = random.Random(0)

    def value(depth):
        kind = draw.randrange(3) if depth else 0
        if kind == 0:
            return draw.choice([None, True, False, 0, 1, 2.5, "a", "b", "c"])
        items = [value(depth - 1) for _ in range(draw.randrange(6))]
        return items if kind == 1 else {draw.choice(["", "-", "0", "a/b", "~1"]): each for each in items}

    for _ in range(200):
        shared = [value(2) for _ in range(6)]
        old, new = ({"x": draw.sample(shared, draw.randrange(7)), "y": value(3)} for _ in range(2))
        before, patch = json.dumps(old), list(differences(old, new))
        for result in (patched(old, patch), jsonpatch.apply_patch(old, patch)):
            assert json.dumps(result, sort_keys=True) == json.dumps(new, sort_keys=True)
        assert json.dumps(old) == before


def test_taking_out_or_moving_one_row_leaves_the_others_unwritten():
    rows = [{"id": str(number), "size": 1} for number in range(9)]
    assert list(differences(rows, copy.deepcopy([rows[0], *rows[3:], rows[2]]))) == [
        {"op": "remove", "path": "/1"},
        {"op": "remove", "path": "/1"},
        {"op": "add", "path": "/7", "value": rows[2]},
    ]


def test_a_fleets_trace_is_whole_and_its_steps_are_small(tmp_path):
    with Episode("gen-fleet-easy") as episode:
        for action in cloudenv.reference_actions("gen-fleet-easy"):
            episode.step(action)
        episode.save(path := tmp_path / "run.jsonl")
    _, first, *later = map(len, path.read_text().splitlines())
    assert first > 15_000 and sum(later) < 3000 * len(later)
    recorded = {}
    for _, step in Recording(path).steps():
        recorded |= step.observation
    assert recorded == recorded_form(episode.observation)


def test_both_formats_read_alike(trace, tmp_path, command, replayed):
    old = tmp_path / "old.jsonl"
    assert command(trace, "--out", old, "--out-version", 1)[0] == 0
    assert [(lines_of(path)[0]["version"], "patch" in lines_of(path)[2]) for path in (old, trace)] == [
        (1, False),
        (2, True),
    ]
    assert list(Recording(old).steps())[2][1] == list(Recording(trace).steps())[2][1]
    whole = [recorded_form(step.observation) for step in cloudenv.replay(trace).history]
    for path in (old, trace):
        assert [step.observation for step in cloudenv.read_trace(path)] == whole
        assert replayed(path)["replays"][0]["verdict"] == "repeats"
    with pytest.raises(CloudEnvError, match="format 1 or 2, not 3"):
        Episode("sandbox").save(old, version=3)
    assert lines_of(old)[0]["version"] == 1


def test_the_releases_import_path_takes_an_observation_that_is_changed_in_place(tmp_path):
    from cloudenv.traces import format

    assert format.TraceWriter is TraceWriter
    seen = CloudObservation(
        task_id="t", episode_id="e", step_count=1, max_steps=5, objective="o", fleet={"rows": [1]}
    )
    with TraceWriter(path := tmp_path / "run.jsonl", "t", Options()) as writer:
        writer.write({}, seen)
        seen.fleet["rows"].append(2)
        writer.write({}, seen)
        writer.write({}, seen.model_copy(update={"fleet": None}))
    fleets = [step.observation["fleet"] for step in cloudenv.read_trace(path)]
    assert fleets == [{"rows": [1]}, {"rows": [1, 2]}, None]


NODES = "/current_pipeline_state/nodes"


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (7, "op is add, remove or replace"),
        ({"op": "copy", "from": NODES, "path": f"{NODES}/-"}, "op is add, remove or replace"),
        ({"op": "add", "path": NODES}, "no value"),
        ({"op": "remove", "path": ""}, "starts with /"),
        ({"op": "remove", "path": "/~2"}, "has a ~"),
        ({"op": "add", "path": f"{NODES}/{10**12}", "value": 1}, "no such place"),
        ({"op": "remove", "path": f"{NODES}/{'9' * 5000}"}, "no such place"),
        ({"op": "remove", "path": f"{NODES}/-/id"}, "no such place"),
        ({"op": "replace", "path": "/objective/0", "value": "x"}, "no such place"),
        ({"op": "add", "path": "/reward", "value": 1}, "a whole field"),
        ({"op": "add", "path": f"{NODES}/0", "value": json.loads("[" * 299 + "]" * 299)}, "deeper than 300"),
    ],
)
def test_a_damaged_patch_is_an_error_that_names_its_line(trace, command, operation, cause):
    lines = lines_of(trace)
    lines[2]["patch"] = [operation]
    rewrite(trace, lines)
    code, _, err = command(trace)
    assert code == 2 and "line 3: patch" in err and cause in err


def test_cutting_a_step_out_is_an_edit_as_in_format_1(trace, replayed):
    header, _, *rest = lines_of(trace)
    rewrite(trace, [header, *rest])
    assert replayed(trace)["replays"][0]["verdict"] == "edited"
    with pytest.warns(UserWarning, match="line 2: patch.0"):
        assert easy_grader.grade(trace) == 0.01
    with pytest.raises(CloudEnvError, match="line 2: patch"):
        cloudenv.read_trace(trace)
