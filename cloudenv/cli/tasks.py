"""`cloudenv tasks`: lists the tasks."""

from typing import Annotated

from typer import Option

from cloudenv.cli.options import AsJson
from cloudenv.cli.terminal import print_json, print_line, print_table


def tasks(
    as_json: AsJson = False,
    kinds: Annotated[
        bool, Option("--kinds", help="List what an incident to order can have instead.")
    ] = False,
) -> None:
    """List the tasks."""
    from cloudenv.tasks.catalog import task_summaries

    if kinds:
        _print_kinds(as_json)
        return
    rows = task_summaries()
    if as_json:
        print_json(rows)
        return
    print_table(
        ["task", "family", "difficulty", "steps"],
        ([row["id"], row["family"], row["difficulty"], row["max_steps"] or "-"] for row in rows),
    )
    print_line("")
    print_line("Generated, one per seed: gen-<repair|fleet|mixed|incident|bill>-<easy|medium|hard|expert>")
    print_line(
        "Incidents to order: gen-incident-j<judgements>-f<faults>[-h<hazards>][-<kind>...]; see --kinds"
    )


def _print_kinds(as_json: bool) -> None:
    from cloudenv.tasks.generator.incidents.curriculum import kinds_on_offer

    rows = kinds_on_offer()
    if as_json:
        print_json(rows)
    else:
        print_table(list(rows[0]), ([value or "-" for value in row.values()] for row in rows))
