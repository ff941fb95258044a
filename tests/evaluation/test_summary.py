from random import Random

import pytest

from cloudenv.evaluation.results import Result
from cloudenv.evaluation.summary import report, summarise


def result(task, score, **fields):
    defaults = {"seed": 0, "trial": 0, "family": "repair", "difficulty": "easy", "steps": 2, "violations": 0}
    return Result(task_id=task, score=score, solved=score == 0.99, **defaults | fields)


def test_pass_k_is_the_chance_that_k_tries_all_solve():
    results = [result("a", 0.99)] * 4 + [result("b", 0.99), result("b", 0.01)] * 2
    assert summarise(results).pass_k == pytest.approx({1: 0.75, 2: (1 + 1 / 6) / 2, 3: 0.5, 4: 0.5}, abs=1e-6)


def test_a_providers_failure_is_counted_apart_from_an_agents():
    summary = summarise(
        [
            result("a", 0.99, input_tokens=5),
            result("b", 0.01, failure="agent", steps=4, violations=1),
            result("c", None, failure="provider", steps=90, input_tokens=7),
        ]
    )
    assert (summary.graded, summary.mean_score, summary.solve_rate) == (2, 0.5, 0.5)
    assert (summary.steps, summary.violations, summary.input_tokens) == (3, 0.5, 12)
    assert (summary.agent_failures, summary.provider_failures) == (1, 1)


def test_the_interval_agrees_with_the_normal_one_on_many_problems():
    random = Random(1)
    summary = summarise([result(f"t{i}", random.random()) for i in range(200)])
    half_width = 1.96 * (1 / 12 / 200) ** 0.5
    expected = (summary.mean_score - half_width, summary.mean_score + half_width)
    assert summary.score_interval == pytest.approx(expected, abs=0.006)


def test_repeats_of_a_problem_do_not_narrow_the_interval():
    once = [result(f"t{i}", i / 10) for i in range(10)]
    repeated = [each.model_copy(update={"seed": seed}) for each in once for seed in range(20)]
    assert summarise(repeated).score_interval == pytest.approx(summarise(once).score_interval)
    assert summarise(repeated[:20]).score_interval is None


def test_each_seed_of_a_generated_task_is_a_problem_of_its_own():
    summary = summarise([result("gen-repair-easy", 0.99, seed=0), result("gen-repair-easy", 0.01, seed=1)])
    assert (summary.pass_k, summary.score_interval) == ({1: 0.5}, (0.01, 0.99))


def test_results_are_grouped_by_family_and_by_difficulty():
    grouped = report(
        [result("a", 0.2), result("b", 0.4, family="fleet"), result("c", 0.9, difficulty="hard")]
    )
    assert {name: group.mean_score for name, group in grouped.by_family.items()} == {
        "repair": 0.55,
        "fleet": 0.4,
    }
    assert {name: group.mean_score for name, group in grouped.by_difficulty.items()} == {
        "easy": 0.3,
        "hard": 0.9,
    }
