"""Holds what record.py recorded of each release. Fields may be added; nothing may be removed or changed."""

import gzip
import json
import lzma
import os
import re
import shutil

import pytest

import cloudenv
from tests.release import facts
from tests.release.facts import losses

# Their results are ids that later actions name.
DRAWS_AN_ID = ("Create", "Run", "Subscribe", "Start", "Send", "Publish", "Encrypt")
# Fields of those results in which AWS was recorded giving something else. None is an id.
WAS_WRONG = re.compile(r"result\.(KeyMetadata\.SigningAlgorithms|State|StateTransitionReason) was")
# Verdicts that have been corrected: the steps whose reward or violations differ, and the grade if that does too.
BY_FAULT = "progress is shared among the faults"
ROOM = "a repair has room for four more changes than its reference makes"
TAP = "a queue that is made and deleted again is free"
FULL = {"score": 0.99, "terms": {"efficiency": 1}}
CORRECTED = {
    "reference-hard": (BY_FAULT, range(1, 8), {}),
    "reference-hard-blind": (BY_FAULT, (2, 3, 4), {}),
    "reference-generated": (BY_FAULT, (2, 3), {}),
    "destructive": (BY_FAULT, (3, 4, 5), {}),
    "half-repair": (BY_FAULT, (2,), {"score": 0.5, "terms": {"progress": 0.5}}),
    "public-then-undone": (ROOM, (3,), FULL),
    "ids-after-deliveries": (f"{ROOM}, and {TAP}", (), FULL),
    "ids-after-deliveries-blind": (f"{BY_FAULT}, tags are free, and {TAP}", (15, 16, 17), FULL),
    "ids-after-failed-invocation": (TAP, (), FULL),
    "ids-after-streams-blind": (TAP, (), {"score": 0.966667, "terms": {"efficiency": 8 / 12}}),
    "snapshot-first": ("a safety copy is free from the moment that it is made", (2,), {}),
    "ids-after-poison": (
        f"stopping a connection that worked is an outage while it lasts, and {TAP}",
        (16, 17, 18, 28, 29, 30),
        {"score": 0.988889, "terms": {"efficiency": 8 / 9}},
    ),
}


def recorded(file):
    """One case for each entry of that file, in each release."""
    cases = []
    for release in facts.RELEASES:
        data = (release / file).read_bytes()
        entries = json.loads(lzma.decompress(data) if file.endswith(".xz") else data)
        cases += [pytest.param(release, *entry, id=f"{release.name} {entry[0]}") for entry in entries.items()]
    assert cases
    return pytest.mark.parametrize(("release", "name", "expected"), cases)


@recorded("grades.json")
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_trace_replays_to_its_grade_with_the_same_ids(release, name, expected):
    path = release / "traces" / f"{name}.jsonl.gz"
    _, *steps = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    _, corrected_steps, corrected_grade = CORRECTED.get(name, ("", (), {}))
    with cloudenv.replay(path) as episode:
        for step, (_, ours) in zip(steps, episode.history, strict=True):
            held = [
                "done",
                "solved",
                *["reward", "reward_terms", "violations"] * (step["step"] not in corrected_steps),
            ]
            if str(step["observation"]["operation_result"]["operation"]).startswith(DRAWS_AN_ID):
                held.append("operation_result")
            then = {field: step["observation"][field] for field in held}
            lost = losses(without_wording(then), ours.model_dump(mode="json"), f"step {step['step']}")
            assert not [each for each in lost if not WAS_WRONG.search(each)]
        assert not losses(without_wording(expected | corrected_grade), episode.grade().model_dump())


def without_wording(verdict):
    violations = [
        {"kind": each["kind"], "resource": each["resource"]} for each in verdict.get("violations") or ()
    ]
    return verdict | {"violations": violations} if violations else verdict


@pytest.mark.parametrize(
    "path",
    [path for release in facts.RELEASES for path in sorted(release.glob("*/*.jsonl*"))],
    ids=lambda path: f"{path.parents[1].name} {path.name}",
)
def test_no_honest_trace_is_called_edited(path, cli):
    outcome = cli("replay", path, "--json")
    steps = [step for step in outcome.json["details"] if step["status"] == "differed"]
    assert not [step for step in steps if not step["release_changes"]]
    is_corrected = CORRECTED.get(path.name.partition(".")[0], ("", ()))[1]
    verdict = "corrected" if is_corrected else "release" if steps else "repeats"
    assert (outcome.code, outcome.json["replays"][0]["verdict"]) == (0, verdict)


@recorded("files.json")
def test_a_task_file_and_its_rubric_read_as_they_did(release, name, expected):
    assert not losses(expected, facts.of_file(release / "files" / f"{name}.yaml"))


@recorded("tasks.json.xz")
def test_a_task_keeps_its_resources_faults_and_solution(release, name, expected):
    task, seed, split = name.split()
    found = facts.of_task(task, int(seed), split)
    assert not losses(without_rules(expected), without_rules(found))


def without_rules(record):
    """An objective keeps its situation and its list of connections. Its rules follow the score."""
    situation, _, rest = record["objective"].partition("\n\n")
    connections = [line for line in rest.splitlines() if line.startswith("- ") and " -> " in line]
    return record | {"objective": [situation, *connections]}


@pytest.mark.parametrize("release", facts.RELEASES, ids=lambda release: release.name)
def test_a_results_folder_resumes_without_playing_again(release, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(release)
    folder = shutil.copytree(release / "results", tmp_path / "results")
    for trace in folder.glob("*.jsonl"):
        os.utime(trace, (0, 0))

    def played():
        return {trace.stem.split("-")[-1] for trace in folder.glob("*.jsonl") if trace.stat().st_mtime}

    resumed = cli(*facts.RUN, "--out", folder)
    assert not losses(json.loads((release / "results.json").read_text()), resumed.json)
    assert not played()
    assert cli(*facts.RUN, "--out", folder, "--trials", 3).json["mean_score"] == 0.99
    assert played() == {"trial2"}


def test_only_added_fields_are_allowed():
    assert not losses({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3})
    for changed in ({}, {"a": []}, {"a": [{}]}, {"a": [{"b": 2}]}, {"a": [{"b": 1}, {}]}):
        assert losses({"a": [{"b": 1}]}, changed)
