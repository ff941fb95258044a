"""`cloudenv compare`: how one run differs from another on the episodes that both played."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from cloudenv.cli.options import AsJson
from cloudenv.cli.terminal import episode_name, note, print_json, print_line, print_table, shortened

if TYPE_CHECKING:
    from cloudenv.evaluation.comparison import PairedFigures, RunComparison

_MAX_ROWS = 50
_UNPAIRED = {
    "missing": "the other run does not have them",
    "other_task": "the other run played another task under that id and seed (its digest differs)",
    "provider_failed": "the provider failed in one of the runs",
    "superseded": "they are of another version of a task file that is paired",
}


def compare(
    a: Annotated[Path, Argument(metavar="A", help="A folder that `run --out` wrote.", show_default=False)],
    b: Annotated[Path, Argument(metavar="B", help="Another. Differences are B less A.", show_default=False)],
    as_json: AsJson = False,
) -> None:
    """Compare two runs on the episodes that both played."""
    from cloudenv.evaluation.comparison import compare_runs

    comparison = compare_runs(a, b)
    if as_json:
        print_json(comparison.model_dump())
    else:
        _print_settings(comparison)
        _print_figures(comparison)
        _print_flipped(comparison)
        _print_left_out(comparison)
        _print_verdict(comparison)
    if comparison.other_options:
        note(
            f"warning: the runs have other options ({', '.join(comparison.other_options)}), "
            "so the difference may not be the agents' alone."
        )
    if comparison.summary is None:
        note("error: the runs have no graded episode in common.")
        raise Exit(1)


def _print_settings(comparison: "RunComparison") -> None:
    print_line(f"A: {comparison.a.path}")
    print_line(f"B: {comparison.b.path}")
    if comparison.other_settings:
        print_line("")
        rows = ([name, *map(_setting, values)] for name, values in comparison.other_settings.items())
        print_table(["setting", "A", "B"], rows)


def _setting(value: object) -> str:
    return "-" if value is None else value if isinstance(value, str) else json.dumps(value)


def _print_figures(comparison: "RunComparison") -> None:
    overall = {"all": comparison.summary} if comparison.summary else {}
    tables = {
        "family": comparison.by_family | overall,
        "fault": comparison.by_fault,
        "judgement": comparison.by_judgement,
    }
    for heading, groups in tables.items():
        if groups:
            print_line("")
            print_table(
                [heading, "n", "A", "B", "B-A", "95% CI", "flips"],
                ([name, *_cells(figures)] for name, figures in groups.items()),
            )


def _cells(figures: "PairedFigures") -> list[object]:
    return [
        figures.pairs,
        f"{figures.mean_a:.2f}",
        f"{figures.mean_b:.2f}",
        f"{figures.difference:+.2f}",
        "{:+.2f},{:+.2f}".format(*figures.interval) if figures.interval else "-",
        f"+{figures.gained}/-{figures.lost}",
    ]


def _print_flipped(comparison: "RunComparison") -> None:
    for run, heading in (("a", "Solved by A and not by B"), ("b", "Solved by B and not by A")):
        flipped = [each for each in comparison.flipped if each.solved_by == run]
        if flipped:
            print_line("")
            print_line(f"{heading}: {len(flipped)}")
        for each in flipped[:_MAX_ROWS]:
            name = episode_name(each.task_id, each.seed, each.trial)
            why = f" ({shortened(each.why)})" if each.why else ""
            print_line(f"  {name}: {each.score_a:.2f} to {each.score_b:.2f}{why}")
        if len(flipped) > _MAX_ROWS:
            print_line(f"  and {len(flipped) - _MAX_ROWS} more, which --json lists")


def _print_left_out(comparison: "RunComparison") -> None:
    lines = []
    for run, side in (("a", comparison.a), ("b", comparison.b)):
        for reason, text in _UNPAIRED.items():
            tasks = Counter(
                each.task_id for each in comparison.unpaired if (each.run, each.reason) == (run, reason)
            )
            if tasks:
                named = shortened(", ".join(f"{task} ({count})" for task, count in tasks.items()))
                lines.append(f"  {tasks.total()} in {run.upper()}, since {text}: {named}")
        if side.unreadable_lines:
            lines.append(f"  Lines of {run.upper()}'s log that cannot be read: {side.unreadable_lines}")
    if lines:
        for line in ("", "Unpaired, and left out of every figure:", *lines):
            print_line(line)


def _print_verdict(comparison: "RunComparison") -> None:
    if overall := comparison.summary:
        interval = "one problem gives no interval"
        if overall.interval:
            interval = "95% CI {:+.3f} to {:+.3f}".format(*overall.interval)
        print_line("")
        print_line(
            f"B less A: {overall.difference:+.3f} ({interval}; pairs {overall.pairs}, problems {overall.problems})"
        )
