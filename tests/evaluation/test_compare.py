import json

import pytest

from cloudenv.evaluation.intervals import critical_t, mean_interval
from cloudenv.evaluation.log import header_line

# The gains in Student's sleep data. R's paired t.test gives 0.7001142 to 2.4598858.
SLEEP = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4]


def result(seed, score, *kinds, **more):
    faults = [{"kind": kind, "source": "a", "target": "b"} for kind in kinds]
    which = {"task_id": "gen-repair-easy", "seed": seed, "trial": 0, "family": "repair", "difficulty": "easy"}
    outcome = {"score": score, "solved": score == 1, "steps": 1, "violations": 0}
    return which | outcome | {"digest": "same", "faults": faults} | more


@pytest.fixture
def compare(cli, tmp_path):
    def compare(a, b, *flags, **settings):
        for name, results, own in (("a", a, {}), ("b", b, settings)):
            (tmp_path / name).mkdir(exist_ok=True)
            lines = "".join(json.dumps(each) + "\r\n\r\n" for each in results)
            (tmp_path / name / "results.ndjson").write_text(
                header_line({"view": "full"} | own) + lines, "utf-8-sig"
            )
        return cli("compare", tmp_path / "a", tmp_path / "b", *flags)

    return compare


@pytest.mark.parametrize(
    ("degrees", "t"),
    [(1, 12.7062), (2, 4.3027), (3, 3.1824), (4, 2.7764), (9, 2.2622), (30, 2.0423), (1000, 1.9623)],
)
def test_t_is_that_of_the_tables(degrees, t):
    assert critical_t(degrees) == pytest.approx(t, abs=1e-4)


@pytest.mark.parametrize("trials", [1, 8])
def test_the_interval_is_the_paired_t_tests_however_often_a_seed_is_repeated(compare, trials):
    a, b = (
        [
            result(seed, gain * scale, trial=trial)
            for seed, gain in enumerate(SLEEP)
            for trial in range(trials)
        ]
        for scale in (0, 0.1)
    )
    summary = compare(a, b, "--json").json["summary"]
    assert (summary["pairs"], summary["problems"], summary["difference"]) == (10 * trials, 10, 0.158)
    assert summary["interval"] == [0.070011, 0.245989]


def test_groups_of_other_sizes():
    # The mean is 0.5, the groups' residuals are 1, -0.5 and -0.5, and so the error is sqrt(1.5 * 3 / 2) / 6.
    assert mean_interval([[1, 1], [0, 0, 1], [0]]) == pytest.approx((0.5 - 1.075663, 0.5 + 1.075663))
    assert mean_interval([[0, 1, 1]]) is None


def test_groups_and_flips(compare):
    judgements = [{"name": "backlog", "side": "stale"}]
    a = [
        result(0, 0, "deny", "deny"),
        result(1, 1, "deny", "key"),
        result(2, 0.2, family="mixed", judgements=judgements),
    ]
    b = [a[2] | {"score": 0.5}, a[1] | {"score": 0, "solved": False}, a[0] | {"score": 1, "solved": True}]
    compared = compare(a, b, "--json").json

    def differences(by):
        return {name: (each["pairs"], each["difference"]) for name, each in compared[by].items()}

    assert differences("by_family") == {"mixed": (1, 0.3), "repair": (2, 0)}
    assert differences("by_fault") == {"deny": (2, 0), "key": (1, -1)}
    assert differences("by_judgement") == {"backlog:stale": (1, 0.3)}
    assert [(each["seed"], each["solved_by"]) for each in compared["flipped"]] == [(0, "b"), (1, "a")]
    shown = compare(a, b).out
    assert ["all", "3", "0.40", "0.50", "+0.10", "-1.00,+1.00", "+1/-1"] in map(str.split, shown.splitlines())
    assert "not by B: 1\n  gen-repair-easy, seed 1: 1.00 to 0.00 (faults: deny, key)" in shown


@pytest.mark.parametrize(("more", "problems"), [({}, 1), ({"drawn": True}, 2)])
def test_the_seeds_of_a_written_task_are_one_problem_unless_drawn(compare, more, problems):
    results = [result(seed, 1, task_id="own", **more) for seed in (0, 1)]
    assert compare(results, results, "--json").json["summary"]["problems"] == problems


def test_what_is_not_paired_is_reported(compare):
    failed = {"failure": "provider"}
    a = [
        result(0, None, **failed),
        result(0, 0),
        result(1, 1),
        result(2, 1),
        result(3, 1),
        result(4, 0),
        "cut",
    ]
    b = [
        result(0, 1),
        result(2, 1, digest="other"),
        result(3, None, **failed),
        result(4, 0, digest="old"),
        result(4, 1),
    ]
    outcome = compare(a, b, "--json", view="blind", model="large")
    compared = outcome.json
    assert (compared["summary"]["pairs"], compared["summary"]["difference"]) == (2, 1)
    assert [(each["seed"], each["run"], each["reason"]) for each in compared["unpaired"]] == [
        (1, "a", "missing"),
        (2, "a", "other_task"),
        (2, "b", "other_task"),
        (3, "a", "provider_failed"),
        (3, "b", "provider_failed"),
        (4, "b", "superseded"),
    ]
    assert compared["other_settings"] == {"view": ["full", "blind"], "model": [None, "large"]}
    assert (compared["other_options"], compared["a"]["unreadable_lines"]) == (["view"], 1)
    assert "other options (view)" in outcome.err
    assert "1 in A, since the other run does not have them: gen-repair-easy (1)" in compare(a, b).out


def test_an_incidents_own_view_is_compared_too(compare):
    a, b = ([result(0, 1, settings={"view": view})] for view in ("blind", "full"))
    assert compare(a, b, "--json").json["other_options"] == ["incident_view"]


def test_nothing_to_compare(compare, cli, tmp_path):
    outcome = compare([result(0, 1, task_id="\x1b[2J")], [])
    assert outcome.code == 1 and "no graded episode in common" in outcome.err and "\x1b" not in outcome.out
    missing = cli("compare", tmp_path, tmp_path / "a")
    assert missing.code == 2 and "There is no" in missing.err
