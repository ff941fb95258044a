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
