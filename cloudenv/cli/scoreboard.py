"""A run's report as tables."""

from typing import get_args

from cloudenv.cli.terminal import episode_name, print_line, print_table, shortened
from cloudenv.evaluation.results import Result
from cloudenv.evaluation.summary import RunReport, Summary
from cloudenv.models import Difficulty

_MAX_EPISODE_ROWS = 200
_MAX_EXPLAINED = 10


def print_scoreboard(report: RunReport) -> None:
    if len(report.episodes) <= _MAX_EPISODE_ROWS:
        columns = ["task", "seed", "score", "solved", "steps", "violations"]
        print_table(columns, map(_episode_row, report.episodes))
    _print_unsolved([each for each in report.episodes if not each.solved and each.why])
    overall = report.summary
    if len(report.episodes) > 1:
        difficulties = [name for name in get_args(Difficulty) if name in report.by_difficulty]
        groups = [*report.by_family.items(), *((name, report.by_difficulty[name]) for name in difficulties)]
        k = max(overall.pass_k, default=1)
        rows = [_summary_cells(name, summary, k) for name, summary in [*groups, ("all", overall)]]
        hidden = {"pass^1"} if overall.input_tokens else {"pass^1", "tokens"}
        columns = [column for column in rows[0] if column not in hidden]
        print_line("")
        print_table(columns, ([row[column] for column in columns] for row in rows))
    print_line("")
    print_line(f"Mean score: {_number(overall.mean_score, '.2f')}")
    if overall.agent_failures:
        print_line(f"Agent failures, graded as they stood: {overall.agent_failures}")
    if overall.provider_failures:
        print_line(f"Provider failures, not graded: {overall.provider_failures}")


def _print_unsolved(results: list[Result]) -> None:
    if results:
        print_line("")
        print_line("Not solved:")
    for each in results[:_MAX_EXPLAINED]:
        print_line(f"  {episode_name(each.task_id, each.seed, each.trial)}: {shortened(each.why)}")
    if len(results) > _MAX_EXPLAINED:
        print_line(f"  and {len(results) - _MAX_EXPLAINED} more, which --json and --out explain")


def _episode_row(result: Result) -> list[object]:
    solved = "yes" if result.solved else f"{result.failure} failed" if result.failure else "no"
    return [
        result.task_id,
        result.seed,
        _number(result.score, ".2f"),
        solved,
        result.steps,
        result.violations,
    ]


def _summary_cells(name: str, summary: Summary, k: int) -> dict[str, object]:
    return {
        "group": name,
        "n": summary.graded,
        "score": _number(summary.mean_score, ".2f"),
        "95% CI": "{:.2f}-{:.2f}".format(*summary.score_interval) if summary.score_interval else "-",
        "solved": _number(summary.solve_rate, ".0%"),
        f"pass^{k}": _number(summary.pass_k.get(k), ".0%"),
        "violations": _number(summary.violations, ".2f"),
        "steps": _number(summary.steps, ".1f"),
        "tokens": f"{summary.input_tokens + summary.output_tokens:,}",
    }


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
