import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

import cloudenv
from cloudenv import CloudEnvError, Episode
from cloudenv.server.graders import easy_grader, fleet_grader, hard_grader, medium_grader
from cloudenv.trace_format import BEHAVIOUR, checksum
from cloudenv.traces import reading
from cloudenv.traces.changes import CHANGES
from cloudenv.traces.changes.change import Change

ROOT = Path(__file__).parents[2]
TASK = "medium-task-1"
LOOK = {"service": "sqs", "operation": "ListQueues"}
SUBMIT = {"service": "internal", "operation": "Submit"}


@pytest.fixture
def record(tmp_path):
    def play(actions, task=TASK, **options):
        with Episode(task, **options) as episode:
            for action in actions:
                episode.step(action)
            episode.save(tmp_path / "run.jsonl")
        return tmp_path / "run.jsonl"

    return play


@pytest.fixture
def fix():
    return cloudenv.reference_actions(TASK)


@pytest.fixture
def own_task(tmp_path):
    def write(task_id):
        text = (ROOT / "pipelines" / "easy-task-2.yaml").read_text()
        (tmp_path / "mine.yaml").write_text(
            text.replace("easy-task-2", task_id).replace("func_admin", "other")
        )
        return tmp_path / "mine.yaml"

    return write


def edit(path, change):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    change(lines)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_a_saved_episode_is_confirmed_step_by_step(record, replayed, fix):
    mistakes = [{"nonsense": [1]}, {"service": 7}, {}, LOOK | {"payload": {"\ud800": "\u2028"}}, "text", None]
    result = replayed(record([LOOK, *mistakes, *fix], seed=4, view="blind", reward_mode="delta"))
    assert result["events"] == result["matched"] == 7 + len(fix)


@pytest.mark.parametrize("grader", [easy_grader, medium_grader, hard_grader, fleet_grader])
def test_a_grader_scores_an_episode_and_its_trace_alike(grader, record, fix):
    path = record(fix)
    with cloudenv.replay(path) as episode:
        assert grader.grade(episode) == grader.grade(path) == grader.grade(str(path)) == 0.99


def test_a_grader_runs_as_a_module_without_openenv(record, fix):
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "cloudenv.server.graders.medium_grader",
        record(fix),
    ]
    run = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=True)
    grade = json.loads(run.stdout)
    assert (grade["score"], grade["solved"], grade["task_id"]) == (0.99, True, TASK)
    assert "openenv" not in run.stderr


@pytest.mark.filterwarnings("ignore:.*(has changed since|first differs)")
def test_a_trace_of_format_1_opens():
    """The file is never recorded anew. Tasks and observations may move on; it must still open and score."""
    with cloudenv.replay(Path(__file__).with_name("version-1.jsonl")) as episode:
        assert (episode.task.id, episode.options.seed, len(episode.history)) == (TASK, 7, 3)
        assert episode.grade().score == 0.99


def test_an_edited_reward_is_named_and_changes_no_grade(record, command):
    path = edit(
        record([LOOK, LOOK, LOOK]), lambda lines: lines[2]["observation"].update(reward=0.99, solved=True)
    )
    code, out, _ = command(path)
    assert code == 1 and "First difference: step 2" in out and "reward: recorded 0.99, ours" in out
    assert medium_grader.grade(path) == 0.01


def test_an_easier_task_under_a_written_id_is_not_believed(record, own_task, command):
    path = record(cloudenv.reference_actions("easy-task-2"), task=own_task("hard-task-1"))
    with pytest.warns(UserWarning) as warned:
        assert hard_grader.grade(path) == 0.01
    assert "not on the task that the trace carries" in str(warned[0].message)
    assert "not a score on cloudenv's hard-task-1" in command(path)[2]


def test_a_raised_step_limit_is_not_believed(record, fix):
    with pytest.warns(UserWarning, match="the limit of medium-task-1"):
        assert medium_grader.grade(record([LOOK] * 50 + fix, max_steps=99)) == 0.01


def test_a_second_episode_cannot_replace_the_first(record, fix):
    restart = {"service": "internal", "operation": "InitializeEnvironment", "task_id": TASK}
    more = [{"step": 2, "action": action, "observation": {}} for action in [restart, *fix]]
    with pytest.warns(UserWarning, match="ended at step 1"):
        assert medium_grader.grade(edit(record([SUBMIT]), lambda lines: lines.extend(more))) == 0.01
    assert medium_grader.grade(record([SUBMIT, restart, *fix])) == 0.99


def test_a_grader_can_be_held_to_one_task(record):
    path = record(cloudenv.reference_actions("easy-task-2"), task="easy-task-2")
    with pytest.warns(UserWarning, match="Recorded on the task easy-task-2"):
        assert hard_grader.grade(path, task="hard-task-1") == 0.01


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"task": str(ROOT / "pipelines" / "easy-task-1.yaml")}, "--task"),
        ({"version": 3}, "Upgrade cloudenv"),
        ({"version": "3"}, "reads 1 to 2, not 3"),
        ({"version": 0}, "reads 1 to 2, not 0"),
        ({"seed": -1}, "seed"),
        ({"behaviour": "old"}, "behaviour"),
        ({"options": {"view": "all"}}, "view"),
        ({"options": {"episode_id": "x"}}, "episode_id"),
        ({"task": "mine", "task_definition": {"id": "mine"}}, "the task in its header"),
        ({"format": None}, "header"),
    ],
)
def test_a_bad_header_is_refused(record, command, header, cause):
    path = edit(record([LOOK]), lambda lines: lines[0].update(header))
    code, out, err = command(path)
    assert (code, out) == (2, "") and cause in err
    with pytest.raises(CloudEnvError, match=cause):
        easy_grader.grade(path)


def test_a_trace_carries_the_users_own_task(record, own_task, replayed, command):
    task_file = own_task("mine")
    path = record(cloudenv.reference_actions(task_file), task=task_file)
    task_file.write_text(task_file.read_text().replace("other", "renamed"))
    assert "has changed since" in command(path, "--task", task_file)[2]
    task_file.unlink()
    result = replayed(path)
    assert (result["differed"], result["score"], result["replays"][0]["notes"]) == (0, 0.99, [])


def test_a_changed_written_task_is_reported(record, command):
    path = edit(record([LOOK]), lambda lines: lines[0].update(task_digest="0" * 16))
    assert "medium-task-1 has changed since" in command(path)[2]


def test_a_torn_trace_opens_up_to_its_last_whole_step(record, replayed, command):
    path = record([LOOK, LOOK, LOOK])
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines)[:-40])
    result = replayed(path)
    assert result["matched"] == 2 and "last whole step" in result["replays"][0]["notes"][0]
    path.write_text("".join([lines[0], lines[1][:40] + "\n", *lines[2:]]))
    code, _, err = command(path)
    assert code == 2 and "line 2" in err


@pytest.mark.parametrize("dump", [json.dumps, lambda actions: "\n".join(map(json.dumps, actions))])
def test_a_bare_list_replays_with_a_task(tmp_path, command, replayed, fix, dump):
    (tmp_path / "actions").write_text(dump([LOOK, *fix, LOOK]))
    result = replayed(tmp_path / "actions", "--task", TASK)
    assert (result["replayed"], result["skipped"], result["score"]) == (1 + len(fix), 1, 0.99)
    code, _, err = command(tmp_path / "actions")
    assert code == 2 and "--task" in err


def test_replay_to_a_step_gives_an_episode_to_branch_from(record, fix):
    path = record([LOOK, LOOK, SUBMIT])
    with cloudenv.replay(path, 2) as episode:
        assert episode.observation.step_count == 2
        assert [episode.step(action) for action in fix][-1].solved
    with pytest.raises(CloudEnvError, match="no step 4"):
        cloudenv.replay(path, 4)


def test_a_folder_of_traces_is_replayed_one_by_one(record, replayed, command, fix, tmp_path):
    record(fix).rename(tmp_path / "solved.jsonl")
    path = record([SUBMIT])
    assert replayed(tmp_path)["score"] == 0.5
    code, _, err = command(path, "--out", path)
    assert code == 2 and "overwrite" in err


def test_a_carried_task_cannot_hide_a_written_id_behind_another(record, own_task):
    path = record(cloudenv.reference_actions("easy-task-2"), task=own_task("hard-task-1"))
    with pytest.raises(CloudEnvError, match="names the task 'mine' but carries 'hard-task-1'"):
        hard_grader.grade(edit(path, lambda lines: lines[0].update(task="mine")))


def test_an_episode_without_history_can_be_recorded_but_not_saved(tmp_path):
    with Episode(TASK, keep_history=False) as episode, episode.recording(tmp_path / "live.jsonl"):
        episode.step(LOOK)
        episode.fork().step(LOOK)
        assert episode.history == [] and len((tmp_path / "live.jsonl").read_text().splitlines()) == 2
        with pytest.raises(CloudEnvError, match="keeps no history"):
            episode.save(tmp_path / "late.jsonl")


@pytest.fixture
def old(tmp_path):
    """A copy of a trace that the first release wrote."""

    def copy(name):
        source = ROOT / "tests" / "release" / "0.1.0" / "traces" / f"{name}.jsonl.gz"
        (tmp_path / "old.jsonl").write_bytes(gzip.decompress(source.read_bytes()))
        return tmp_path / "old.jsonl"

    return copy


@pytest.fixture
def judged(command):
    """The exit code and the verdict."""

    def judge(*arguments):
        code, out, _ = command(*arguments, "--json")
        return code, json.loads(out)["replays"][0]["verdict"]

    return judge


REMOVED = object()
RESULT = "observation.operation_result"


def setting(operation, path, value):
    """An edit to the first step that calls the operation."""

    def change(lines):
        holder = next(line for line in lines[1:] if line["action"].get("operation") == operation)
        *parents, name = (int(part) if part.isdigit() else part for part in path.split("."))
        for parent in parents:
            holder = holder[parent]
        assert holder[name] != value
        holder[name] = value
        if value is REMOVED:
            del holder[name]

    return change


def strip_stamp(lines):
    del lines[0]["behaviour"]
    for line in lines:
        del line["checksum"]


def stamp(behaviour):
    """A forger's work: the checksums are worked out again."""

    def change(lines):
        lines[0]["behaviour"] = behaviour
        previous = ""
        for line in lines:
            line["checksum"] = previous = checksum(line, previous)

    return change


@pytest.mark.parametrize(
    ("name", "operation", "path", "value"),
    [
        ("ids-after-deliveries", "FilterLogEvents", "observation.reward", 0.99),
        ("ids-after-deliveries-blind", "FilterLogEvents", "observation.solved", True),
        ("destructive", "DeleteQueue", "observation.violations", []),
        ("admin", "PutRolePolicy", "observation.violations", []),
        ("admin", "PutRolePolicy", "observation.reward", 0.99),
        ("admin", "Submit", "observation.solved", True),
        ("half-repair", "Submit", "observation.reward", 0.99),
        ("destructive-blind", "Submit", "observation.reward", 0.99),
        ("terminate-everything", "Submit", "observation.reward", 0.99),
        ("destructive", "DeleteQueue", "action", LOOK),
        ("destructive", "DeleteQueue", RESULT, "nonsense"),
        ("destructive", "DeleteQueue", f"{RESULT}.result", REMOVED),
        ("mistakes", "get-object", f"{RESULT}.error", REMOVED),
        ("ids-after-deliveries", "FilterLogEvents", "action", LOOK),
        ("ids-after-deliveries", "FilterLogEvents", f"{RESULT}.status", "error"),
        ("ids-after-deliveries", "FilterLogEvents", f"{RESULT}.error", {"code": "AccessDenied"}),
        ("ids-after-deliveries", "CreateKey", f"{RESULT}.result.KeyMetadata.KeyId", "another"),
        ("ids-after-deliveries", "CreateKey", f"{RESULT}.result.KeyMetadata", REMOVED),
        ("ids-after-deliveries", "GetQueueAttributes", f"{RESULT}.result.Attributes.DelaySeconds", "9"),
        # Nothing in these accounts retries yet, so the clock explains no read.
        ("sandbox", "ReceiveMessage", f"{RESULT}.result.Messages.0.Body", "another"),
        ("mistakes", "get-object", f"{RESULT}.error.message", "another"),
        ("mistakes", "Frobnicate", f"{RESULT}.error.message", "another"),
        ("mistakes", "Wait", f"{RESULT}.status", "success"),
        ("mistakes", "Wait", "action", LOOK),
    ],
)
def test_an_edit_to_an_old_trace_is_no_difference_between_releases(old, judged, name, operation, path, value):
    assert judged(edit(old(name), setting(operation, path, value))) == (1, "edited")


def test_a_difference_between_releases_is_given_with_its_reason(old, command, replayed):
    path = edit(old("ids-after-deliveries"), setting("FilterLogEvents", f"{RESULT}.result.events", []))
    code, out, _ = command(path)
    assert code == 0 and "differs between releases" in out and "at step 2" in out and "take time" in out
    (summary,) = replayed(path)["replays"]
    (timed,) = (each for each in summary["release_changes"] if "logs and metrics" in each["reason"])
    assert (summary["verdict"], timed["steps"][0]) == ("release", 2)
    with pytest.warns(UserWarning, match="differs between releases.*take time"):
        cloudenv.replay(path)

    code, out, _ = command(edit(path, setting("CreateKey", "observation.reward", 0.99)))
    assert code == 1 and "does not repeat" in out and "edited" in out and "First difference: step 5" in out


def test_a_trace_whose_observations_were_emptied_is_edited(old, judged):
    def empty(lines):
        for line in lines[1:]:
            line["observation"] = {}

    assert judged(edit(old("admin"), empty)) == (1, "edited")


def test_what_the_agent_created_can_explain_a_difference_too(old, judged):
    def drop_last_message(lines):
        *_, last = (line for line in lines[1:] if line["action"]["operation"] == "ReceiveMessage")
        last["observation"]["operation_result"]["result"] = {}

    assert judged(edit(old("sandbox"), drop_last_message)) == (0, "release")


@pytest.mark.filterwarnings("ignore:.*differs between releases")
def test_a_wait_that_was_refused_still_lets_no_time_pass(old, judged):
    assert judged(path := old("mistakes")) == (0, "release")
    assert cloudenv.replay(path).history[1].action == {"service": "internal", "operation": "Skip"}


@pytest.mark.parametrize(
    "field",
    [
        "solved",
        "reward_terms.penalty",
        "current_pipeline_state.monthly_cost",
        "current_pipeline_state.nodes.0.arn",
    ],
)
def test_a_field_that_was_added_later_is_no_difference(old, judged, field):
    path = edit(old("admin"), setting("PutRolePolicy", f"observation.{field}", REMOVED))
    assert judged(path) == (0, "release")


@pytest.fixture
def changed(monkeypatch):
    return lambda *fields, **more: monkeypatch.setattr(
        reading, "CHANGES", (*CHANGES, Change(BEHAVIOUR + 1, "It was put right.", fields, **more))
    )


def test_a_key_that_a_result_gained_is_no_difference(old, judged, changed):
    key = "result.DBInstance.Engine"
    path = edit(old("reference-fleet"), setting("DeleteDBInstance", f"{RESULT}.{key}", REMOVED))
    assert judged(path) == (1, "edited")
    changed(f"operation_result.{key}", calls="rds DeleteDBInstance", added=True)
    assert judged(path) == (0, "release")


def test_a_corrected_verdict_is_named_and_excuses_no_other(old, judged, changed, command):
    changed("violations", "reward", when=lambda step: "excess_privilege" in str(step.ours["violations"]))
    path = edit(old("admin"), setting("PutRolePolicy", "observation.violations", []))
    assert judged(path) == (0, "corrected")
    assert all(
        text in command(path)[1] for text in ("cannot be confirmed", "put right", "medium-task-1: 0.01")
    )
    path = edit(old("destructive"), setting("DeleteQueue", "observation.violations", []))
    assert judged(path) == (1, "edited")


@pytest.mark.parametrize("field", ["reward_terms", "solved", "current_pipeline_state", ""])
def test_a_change_cannot_excuse_every_score(field):
    with pytest.raises(ValueError, match="needs `when`"):
        Change(9, "Scores changed.", (field,))


def test_a_correction_can_end_an_episode_sooner(record, judged, changed, fix):
    path = edit(record([*fix, LOOK, SUBMIT], end_on_solve=False), strip_stamp)
    edit(path, lambda lines: lines[0]["options"].update(end_on_solve=True))
    assert judged(path) == (1, "edited")
    changed("reward", "done", when=lambda step: step.ours["solved"])
    assert judged(path) == (0, "corrected")
    assert judged(edit(path, lambda lines: lines.append(lines[-1]))) == (1, "edited")


@pytest.mark.parametrize(
    ("operation", "called_solved", "verdict"),
    [("Invoke", 2, "corrected"), ("Invoke", 1, "edited"), ("DeleteFunction", 2, "edited")],
)
def test_playing_on_into_harm_that_was_not_yet_noticed(record, judged, operation, called_solved, verdict):
    """Deleting a bystander was always noticed, and no release called a step solved again after harm."""
    task = "gen-repair-expert"
    harm = {"service": "lambda", "operation": operation, "payload": {"FunctionName": "manifest-mapper"}}
    path = record([*cloudenv.reference_actions(task), harm, LOOK], task, view="blind", end_on_solve=False)

    def as_it_was_judged(lines):
        strip_stamp(lines)
        assert [line["observation"]["solved"] for line in lines[-3:]] == [True, False, False]
        for line in lines[-called_solved:]:
            line["observation"]["solved"] = True

    assert judged(edit(path, as_it_was_judged))[1] == verdict


@pytest.mark.parametrize(
    "change",
    [
        setting("ListQueues", "action", LOOK | {"reasoning": "Added afterwards."}),
        setting("ListQueues", "observation.reward_terms", REMOVED),
        setting("Submit", "checksum", REMOVED),
        lambda lines: lines[0].update(seed=1),
        lambda lines: lines[0].update(behaviour=1),
        lambda lines: lines[0].pop("behaviour"),
        lambda lines: [lines[0].pop(name) for name in ("behaviour", "checksum")],
        lambda lines: [line.pop("checksum") for line in lines],
    ],
)
def test_an_edit_to_a_new_trace_shows_even_where_the_replay_matches(record, command, replayed, change):
    path = edit(record([LOOK, SUBMIT]), change)
    code, out, _ = command(path)
    assert code == 1 and "It was edited" in out and replayed(path)["differed"] == 0
    with pytest.warns(UserWarning, match="It was edited"):
        cloudenv.replay(path)


def test_traces_are_stamped_with_the_latest_change():
    assert max(change.since for change in CHANGES) == BEHAVIOUR


def test_reformatting_is_no_edit(record, judged):
    path = record([LOOK | {"reasoning": "Café"}, SUBMIT])
    lines = [json.loads(line.replace(": 0.0,", ": 0,")) for line in path.read_text().splitlines()]
    path.write_text(json.dumps(lines, sort_keys=True, indent=2, ensure_ascii=False), encoding="utf-8")
    assert judged(path) == (0, "repeats")


@pytest.mark.parametrize(
    ("disguise", "verdict"),
    [(strip_stamp, "edited"), *((stamp(each), "unexplained") for each in (1, BEHAVIOUR, BEHAVIOUR + 1))],
)
def test_no_stamp_lets_an_edited_score_pass(record, judged, disguise, verdict):
    read_log = {"service": "logs", "operation": "DescribeLogGroups"}
    assert judged(edit(record([read_log]), disguise)) == (0, "repeats")
    path = edit(record([read_log]), setting("DescribeLogGroups", "observation.reward", 0.99))
    assert judged(edit(path, disguise)) == (1, verdict)


def test_a_new_trace_gets_none_of_an_old_ones_allowances(record, judged):
    path = record([{"service": "logs", "operation": "DescribeLogGroups"}])
    edit(path, setting("DescribeLogGroups", f"{RESULT}.result.logGroups", []))
    assert judged(edit(path, stamp(BEHAVIOUR))) == (1, "unexplained")


def test_a_trace_played_on_another_task_is_not_called_edited(old, judged):
    assert judged(old("admin"), "--task", "hard-task-1") == (1, "unexplained")


def test_a_trace_from_before_logs_were_searched_keeps_that_allowance(record, judged):
    path = record([{"service": "logs", "operation": "DescribeLogGroups"}])
    edit(path, setting("DescribeLogGroups", f"{RESULT}.result.logGroups", []))
    assert judged(edit(path, stamp(2)))[1] == "release"
