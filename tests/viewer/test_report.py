"""What a report holds. test_pages.py looks at it in a browser."""

import json
import re

import pytest

from cloudenv import Episode, reference_actions

SKIP = {"service": "internal", "operation": "Skip"}


def embedded(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def test_a_blind_trace_is_shown_in_full_to_its_last_step(report, tmp_path):
    with Episode("medium-task-1", view="blind") as episode:
        for action in [*reference_actions("medium-task-1"), SKIP]:
            episode.step(action)
        episode.save(tmp_path / "blind.jsonl")
    data = embedded(report(tmp_path / "blind.jsonl"))
    start, fix, skip = data["frames"]
    assert [edge["valid"] for edge in start["edges"].values()] == [True, False, True]
    assert [edge["valid"] for edge in fix["edges"].values()] == [True]
    assert "error" not in skip["call"]
    assert skip["grade"]["score"] == episode.grade().score
    assert ["blind" in note for note in data["notes"]] == [True]


def test_an_edited_reward_is_marked_and_not_shown(report, tmp_path):
    trace = tmp_path / "edited.jsonl"
    with Episode("medium-task-1") as episode:
        reward = episode.step(SKIP).reward
        episode.save(trace)
    header, step = map(json.loads, trace.read_text().splitlines())
    step["observation"]["reward"] = 0.123
    trace.write_text(f"{json.dumps(header)}\n{json.dumps(step)}\n")
    shown = embedded(report(trace))["frames"][1]
    assert shown["reward"] == pytest.approx(reward, abs=1e-4)
    assert "0.123" in shown["differed"]


def test_a_step_stores_only_what_it_changed(report):
    start, step = embedded(report([SKIP], "--task", "rightsize"))["frames"]
    assert any("cpu_peak_percent" in (node["usage"] or "") for node in start["nodes"].values())
    assert step.keys() == {"cost", "reward", "call", "grade"}


def test_the_breakdown_adds_up_to_the_score_at_every_step(report):
    frames = embedded(report(reference_actions("gen-fleet-expert"), "--task", "gen-fleet-expert"))["frames"]
    grades = [frame["grade"] for frame in frames]
    assert any(grade["pending"] for grade in grades)  # an instance is down while it is resized
    for grade in grades:
        total = sum(grade["points"].values()) / 2 ** grade["violations"]
        assert min(0.99, max(0.01, total)) == pytest.approx(grade["score"], abs=1e-3)


def test_the_savings_add_up_at_every_step_and_an_unsafe_cut_counts_nothing(report):
    cut = {"action_type": "terminate_instance", "target_id": "login-service"}
    frames = embedded(report([*reference_actions("fleet-review")[:-1], cut], "--task", "fleet-review"))[
        "frames"
    ]
    rows, saved = {}, {}
    for frame in frames:
        rows = {key: row for key, row in (rows | frame.get("savings", {})).items() if row}
        saved |= frame.get("saved", {})
        fall = sum(row["before"] - row["after"] for row in rows.values())
        assert fall == pytest.approx(frames[0]["cost"] - frame["cost"], abs=0.05)
        assert sum(row["safe"] for row in rows.values()) == pytest.approx(saved["safe"], abs=0.05)
    assert (rows["login-service"]["after"], rows["login-service"]["safe"]) == (0, 0)
    assert "harmed" in rows["login-service"]["remark"]
    assert saved["safe"] == saved["best"] < fall
    assert list(frames[-1]["culprits"].values()) == [{"step": len(frames) - 1, "by_call": True}]


def test_wiring_that_the_task_does_not_ask_for_is_drawn(report):
    mapping = {"FunctionName": "processor", "EventSourceArn": "arn:aws:sqs:us-east-1:123456789012:orders"}
    allow = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sqs:*", "Resource": "*"}]}
    policy = {"RoleName": "processor-role", "PolicyName": "poll", "PolicyDocument": allow}
    actions = [
        {"service": "iam", "operation": "PutRolePolicy", "payload": policy},
        {"service": "lambda", "operation": "CreateEventSourceMapping", "payload": mapping},
    ]
    (edge,) = embedded(report(actions, "--task", "medium-task-1"))["frames"][2]["edges"].values()
    assert (edge["source"], edge["target"], edge["discovered"]) == ("sqs:orders", "lambda:processor", True)


def test_a_network_path_ends_at_what_blocks_it(report):
    *mending, _ = reference_actions("gen-incident-easy", 181)
    data = embedded(report(mending, "--task", "gen-incident-easy", "--seed", 181))
    (key,) = (key for key, path in data["frames"][0]["paths"].items() if path["reason"])
    blocked, *_, mended = (frame["paths"][key] for frame in data["frames"] if key in frame.get("paths", ()))
    assert [each["kind"] for each in blocked["stops"][1:-1]] == [
        "security groups",
        "network ACL",
        "route table",
    ]
    assert [each.get("blocks") for each in blocked["stops"]] == [None, False, False, True, None]
    assert mended["reason"] is None
    assert "NAT gateway" in [each["kind"] for each in mended["stops"]]
    flow, rest = data["explanation"]["parts"]
    assert [each["call"] for each in flow["remedy"]] == [each["call"] for each in flow["changes"]] != []
    assert rest["changes"] == []


def test_long_texts_are_trimmed_and_harder_once_the_page_is_large(report, monkeypatch):
    monkeypatch.setattr("cloudenv.traces.report.replayed._FULL_DETAIL_BYTES", 1000)
    _, first, second = embedded(report([SKIP | {"reasoning": "x" * 9000}] * 2, "--task", "sandbox"))["frames"]
    assert first["call"]["reasoning"] == "x" * 4000 + "… [trimmed: 5,000 more characters]"
    assert second["call"]["reasoning"] == "x" * 200 + "… [trimmed: 8,800 more characters]"


def test_bad_input_is_refused_and_overwrites_nothing(cli, tmp_path):
    one, two, page = (tmp_path / name for name in ("one.json", "two.json", "page.html"))
    for path in (one, two, page):
        path.write_text(json.dumps([SKIP]))
    for arguments, cause in [
        ([one, "-o", page], "--task"),
        ([one, two, "--task", "sandbox", "-o", page], "one episode"),
        ([one, "--task", "sandbox", "-o", one], "overwrite"),
    ]:
        outcome = cli("report", *arguments)
        assert (outcome.code, cause in outcome.err) == (2, True)
    assert one.read_text() == page.read_text() == json.dumps([SKIP])
