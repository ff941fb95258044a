"""Statistics over results. Episodes that a provider failed are counted, and left out of everything else."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import comb
from random import Random
from statistics import fmean, quantiles
from typing import TypeVar

from pydantic import BaseModel

from cloudenv.evaluation.results import Result

_RESAMPLES = 1000
_MAX_K = 8

_Key = TypeVar("_Key", bound=Hashable)


class Summary(BaseModel):
    """Violations and steps are means per graded episode. Tokens are totals: all that were paid for."""

    graded: int
    mean_score: float | None
    score_interval: tuple[float, float] | None
    solve_rate: float | None
    pass_k: dict[int, float]
    violations: float | None
    steps: float | None
    input_tokens: int
    output_tokens: int
    agent_failures: int
    provider_failures: int


class RunReport(BaseModel):
    episodes: list[Result]
    mean_score: float | None
    summary: Summary
    by_family: dict[str, Summary]
    by_difficulty: dict[str, Summary]


def report(results: Sequence[Result]) -> RunReport:
    def by(key: Callable[[Result], str]) -> dict[str, Summary]:
        return {name: summarise(group) for name, group in _grouped(results, key).items()}

    overall = summarise(results)
    return RunReport(
        episodes=list(results),
        mean_score=overall.mean_score,
        summary=overall,
        by_family=by(lambda result: result.family),
        by_difficulty=by(lambda result: result.difficulty),
    )


def summarise(results: Sequence[Result]) -> Summary:
    graded = [result for result in results if result.score is not None]
    problems = list(_grouped(graded, lambda result: result.problem).values())
    return Summary(
        graded=len(graded),
        mean_score=_mean(_scores(graded)),
        score_interval=_interval([_scores(tries) for tries in problems]),
        solve_rate=_mean([result.solved for result in graded]),
        pass_k=_pass_k(problems),
        violations=_mean([result.violations for result in graded]),
        steps=_mean([result.steps for result in graded]),
        input_tokens=sum(result.input_tokens for result in results),
        output_tokens=sum(result.output_tokens for result in results),
        agent_failures=sum(result.failure == "agent" for result in results),
        provider_failures=len(results) - len(graded),
    )


def _interval(problems: list[list[float]]) -> tuple[float, float] | None:
    """A 95% bootstrap interval. Tries at one problem are alike, so whole problems are resampled."""
    if len(problems) < 2:
        return None
    totals = [(sum(scores), len(scores)) for scores in problems]
    random = Random(0)
    means = []
    for _ in range(_RESAMPLES):
        sums, counts = zip(*random.choices(totals, k=len(totals)), strict=True)
        means.append(sum(sums) / sum(counts))
    cuts = quantiles(means, n=40)
    return round(cuts[0], 6), round(cuts[-1], 6)


def _pass_k(problems: list[list[Result]]) -> dict[int, float]:
    """The chance that k tries at a problem all solve it, for each k that every problem has tries for."""
    counts = [(sum(result.solved for result in tries), len(tries)) for tries in problems]
    fewest = min((tries for _, tries in counts), default=0)
    return {
        k: round(fmean(comb(solved, k) / comb(tries, k) for solved, tries in counts), 6)
        for k in range(1, min(fewest, _MAX_K) + 1)
    }


def _scores(results: Iterable[Result]) -> list[float]:
    return [result.score for result in results if result.score is not None]


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 6) if values else None


def _grouped(results: Iterable[Result], key: Callable[[Result], _Key]) -> dict[_Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups
