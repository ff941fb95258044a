from cloudenv.cli.options import AsJson
from cloudenv.cli.terminal import print_json, print_line, print_table


def tasks(as_json: AsJson = False) -> None:
    """List the tasks."""
    from cloudenv.tasks.catalog import task_summaries

    rows = task_summaries()
    if as_json:
        print_json(rows)
        return
    print_table(
        ["task", "family", "difficulty", "steps"],
        ([row["id"], row["family"], row["difficulty"], row["max_steps"] or "-"] for row in rows),
    )
    print_line("")
    print_line("Generated, one per seed: gen-<repair|fleet|mixed>-<easy|medium|hard|expert>")
