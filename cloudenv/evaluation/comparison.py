"""Two runs, episode by episode. A difference is the second run's figure less the first's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from cloudenv.errors import CloudEnvError
from cloudenv.evaluation.intervals import mean_interval
from cloudenv.evaluation.log import LOG_NAME, LoggedResult, RunLog, parse_log, text_of_log
from cloudenv.evaluation.results import Result, posed_by
from cloudenv.models import Json, Options
from cloudenv.tasks.catalog import known_task

WhyUnpaired = Literal["missing", "other_task", "provider_failed", "superseded"]
# The episodes of a run by task, seed and trial, and then by the task's digest, oldest first.
_Episodes = dict[tuple[str, int, int], dict[str | None, Result]]


class PairedFigures(BaseModel):
    pairs: int
    problems: int
    mean_a: float
    mean_b: float
    difference: float
    interval: tuple[float, float] | None
    solve_rate_a: float
    solve_rate_b: float
    gained: int
    lost: int


class FlippedEpisode(BaseModel):
    task_id: str
    seed: int
    trial: int
    solved_by: Literal["a", "b"]
    score_a: float
    score_b: float
    why: str  # of the one that did not solve it


class UnpairedEpisode(BaseModel):
    run: Literal["a", "b"]
    task_id: str
    seed: int
    trial: int
    score: float | None
    reason: WhyUnpaired


class ComparedRun(BaseModel):
    path: str
    settings: Json
    unreadable_lines: int


class RunComparison(BaseModel):
    """`other_options` are the settings that differ and belong to the episodes, not to the agent."""

    a: ComparedRun
    b: ComparedRun
    other_settings: dict[str, tuple[Any, Any]]
    other_options: list[str]
    summary: PairedFigures | None
    by_family: dict[str, PairedFigures]
    by_fault: dict[str, PairedFigures]
    by_judgement: dict[str, PairedFigures]
    flipped: list[FlippedEpisode]
    unpaired: list[UnpairedEpisode]


class _PairOfResults(NamedTuple):
    a: Result
    b: Result

    @property
    def scores(self) -> tuple[float, float]:
        assert self.a.score is not None and self.b.score is not None
        return self.a.score, self.b.score

    @property
    def posed(self) -> Result:
        """The one that says what the task held, if either does."""
        return self.b if self.a.faults is None else self.a


def compare_runs(a: Path, b: Path) -> RunComparison:
    """Each is a run's folder or its log. Nothing is written, so a run may still be under way."""
    log_a, log_b = _read(a), _read(b)
    pairs, unpaired = _paired(_episodes(log_a), _episodes(log_b))
    differing = _other_settings(log_a, log_b)

    def by(names: Callable[[Result], Iterable[str]]) -> dict[str, PairedFigures]:
        groups = defaultdict(list)
        for pair in pairs:
            for name in set(names(pair.posed)):
                groups[name].append(pair)
        return {name: _figures(groups[name]) for name in sorted(groups)}

    return RunComparison(
        a=ComparedRun(path=str(a), settings=log_a.settings, unreadable_lines=log_a.unreadable),
        b=ComparedRun(path=str(b), settings=log_b.settings, unreadable_lines=log_b.unreadable),
        other_settings=differing,
        other_options=[name for name in differing if name.removeprefix("incident_") in Options.model_fields],
        summary=_figures(pairs) if pairs else None,
        by_family=by(lambda result: [result.family]),
        by_fault=by(_kinds_of_fault),
        by_judgement=by(lambda result: map(str, result.judgements or ())),
        flipped=[_flipped(pair) for pair in pairs if pair.a.solved != pair.b.solved],
        unpaired=unpaired,
    )


def _kinds_of_fault(result: Result) -> list[str]:
    return ["(not recorded)"] if result.faults is None else [each.kind for each in result.faults]


def _read(given: Path) -> RunLog:
    path = given / LOG_NAME if given.is_dir() else given
    if not path.is_file():
        raise CloudEnvError(f"There is no {path}. Name a folder that `cloudenv run --out` wrote.")
    return parse_log(text_of_log(path), path)


def _other_settings(*logs: RunLog) -> dict[str, tuple[Any, Any]]:
    a, b = (log.settings for log in logs)
    # An incident has its own defaults, so --view full changes it and leaves the header as it is.
    own_a, own_b = (next((each.settings for each in log.results if each.settings), None) for log in logs)
    both = {name: (a.get(name), b.get(name)) for name in a | b}
    if own_a and own_b:
        own = {name: (own_a.get(name), own_b.get(name)) for name in own_a | own_b}
        both |= {f"incident_{name}": values for name, values in own.items() if values != both.get(name)}
    return {name: values for name, values in both.items() if values[0] != values[1]}


def _episodes(log: RunLog) -> _Episodes:
    """An episode that was played again, after the provider failed, counts as its later result."""
    episodes: _Episodes = defaultdict(dict)
    for line in log.results:
        result = line if line.digest else _with_its_task(line, log.settings)
        episodes[result.task_id, result.seed, result.trial][result.digest] = result
    return episodes


def _with_its_task(line: LoggedResult, settings: Json) -> Result:
    """Release 0.1.0 kept only a task file's digest. Its own tasks have not changed, so they are looked up."""
    if line.task_digest:
        return line.model_copy(update={"digest": line.task_digest})
    try:
        task = known_task(line.task_id, line.seed, settings.get("split", "train"))
    except CloudEnvError:
        return line
    return line.model_copy(update=posed_by(task))


def _paired(a: _Episodes, b: _Episodes) -> tuple[list[_PairOfResults], list[UnpairedEpisode]]:
    pairs, unpaired = [], []
    for key in sorted(a.keys() | b.keys()):
        in_a, in_b = a.get(key, {}), b.get(key, {})
        shared = [_PairOfResults(in_a[digest], in_b[digest]) for digest in in_a if digest in in_b]
        graded = [pair for pair in shared if pair.a.score is not None and pair.b.score is not None]
        pairs += graded[-1:]
        for run, own, other in (("a", in_a, in_b), ("b", in_b, in_a)):
            for digest, result in own.items():
                if graded and digest == graded[-1].a.digest:
                    continue
                reason = "superseded" if graded else _why_unpaired(result, other)
                kept = result.model_dump(include={"task_id", "seed", "trial", "score"})
                unpaired.append(UnpairedEpisode.model_validate(kept | {"run": run, "reason": reason}))
    return pairs, unpaired


def _why_unpaired(result: Result, others: dict[str | None, Result]) -> WhyUnpaired:
    if not others:
        return "missing"
    return "provider_failed" if result.digest in others else "other_task"


def _figures(pairs: Sequence[_PairOfResults]) -> PairedFigures:
    problems = defaultdict(list)
    for pair in pairs:
        problems[pair.posed.problem].append(pair.scores[1] - pair.scores[0])
    interval = mean_interval(list(problems.values()))
    return PairedFigures(
        pairs=len(pairs),
        problems=len(problems),
        mean_a=_mean(pair.scores[0] for pair in pairs),
        mean_b=_mean(pair.scores[1] for pair in pairs),
        difference=_mean(each for differences in problems.values() for each in differences),
        # Scores are from 0 to 1, so no difference is beyond these.
        interval=interval and (max(-1, round(interval[0], 6)), min(1, round(interval[1], 6))),
        solve_rate_a=_mean(pair.a.solved for pair in pairs),
        solve_rate_b=_mean(pair.b.solved for pair in pairs),
        gained=sum(pair.b.solved > pair.a.solved for pair in pairs),
        lost=sum(pair.a.solved > pair.b.solved for pair in pairs),
    )


def _mean(values: Iterable[float]) -> float:
    return round(fmean(values), 6)


def _flipped(pair: _PairOfResults) -> FlippedEpisode:
    a, b = pair
    posed = {"faults": pair.posed.faults, "judgements": pair.posed.judgements}
    return FlippedEpisode(
        task_id=a.task_id,
        seed=a.seed,
        trial=a.trial,
        solved_by="a" if a.solved else "b",
        score_a=pair.scores[0],
        score_b=pair.scores[1],
        why=(b if a.solved else a).model_copy(update=posed).why,
    )
