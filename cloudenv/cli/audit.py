"""`cloudenv audit`: checks that tasks can be solved, and that cheats score nothing."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import product, repeat
from statistics import mean
from typing import Annotated

from typer import Exit, Option

from cloudenv import plugins
from cloudenv.cli.options import AsJson, Plugins, Seed, Seeds, SplitOption, Tasks
from cloudenv.cli.terminal import print_json, print_line, print_table, progress_bar
from cloudenv.collector import collecting_seldom, tune_collector


def audit(
    tasks: Tasks,
    seed: Seed = 0,
    seeds: Seeds = 1,
    split: SplitOption = "train",
    workers: Annotated[int, Option(min=1, help="Local processes.")] = 1,
    as_json: AsJson = False,
    plugin: Plugins = None,
    search: Annotated[int, Option(min=0, help="Random changes to try on each solved task.")] = 0,
) -> None:
    """Prove tasks solvable and cheats worthless. Exits with 1 on any finding."""
    from cloudenv.audit import Report, across_seeds
    from cloudenv.audit import audit as audit_one
    from cloudenv.audit.incidents import lazy_figures
    from cloudenv.evaluation.selection import select_tasks
    from cloudenv.tasks.catalog import is_generated

    sources, their_seeds = zip(*product(select_tasks(tasks), range(seed, seed + seeds)), strict=True)
    by_task: dict[str, list[Report]] = {}
    with collecting_seldom(), ExitStack() as stack, progress_bar("Auditing", len(sources)) as advance:
        pool = partial(ProcessPoolExecutor, workers, initializer=_prepare, initargs=(plugins.loaded(),))
        mapping = stack.enter_context(pool()).map if workers > 1 else map
        for report in mapping(audit_one, sources, their_seeds, repeat(split), repeat(search)):
            by_task.setdefault(report.task_id, []).append(report)
            advance()

    for reports in by_task.values():
        reports[0].findings += across_seeds(reports) if is_generated(reports[0].task_id) else ()
    findings = [finding for reports in by_task.values() for report in reports for finding in report.findings]
    rows = [
        {
            "task_id": id,
            "seeds": len(reports),
            "findings": sum(len(report.findings) for report in reports),
            "cheats": {name: max(each.cheats.get(name, 0) for each in reports) for name in reports[0].cheats},
            "means": {
                name: round(mean(each.cheats.get(name, 0) for each in reports), 6)
                for name in reports[0].cheats
            },
            "lazy": lazy_figures([each.incident for each in reports if each.incident]),
        }
        for id, reports in by_task.items()
    ]
    if as_json:
        print_json(
            {"passed": not findings, "findings": [each.model_dump() for each in findings], "tasks": rows}
        )
    else:
        print_table(
            ["task", "seeds", "findings"], ([row["task_id"], row["seeds"], row["findings"]] for row in rows)
        )
        for finding in findings:
            print_line(f"{finding.task_id} seed {finding.seed}: {finding.check}: {finding.problem}")
        print_line(f"{len(sources)} audited, {len(findings)} findings.")
    raise Exit(1 if findings else 0)


def _prepare(loaded: Sequence[str]) -> None:
    plugins.load(loaded)
    tune_collector()
