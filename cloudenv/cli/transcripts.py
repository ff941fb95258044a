"""`cloudenv transcripts`: prints reference solutions as chats."""

from typing import Annotated

from typer import Option

from cloudenv.cli.options import Plugins, Seed, Seeds, SplitOption, Tasks, ViewOption
from cloudenv.cli.terminal import print_json, progress_bar
from cloudenv.models import Options


def transcripts(
    tasks: Tasks,
    seed: Seed = 0,
    seeds: Seeds = 1,
    split: SplitOption = "train",
    tools: Annotated[bool, Option(help="Tool calls, in place of plain JSON replies.")] = False,
    analyst: Annotated[
        bool, Option(help="Put the analyst's advice, which all but solves a fleet, in the prompt.")
    ] = False,
    plugin: Plugins = None,
    view: ViewOption = None,
) -> None:
    """Print reference solutions as chat transcripts for fine-tuning, one JSON object per line."""
    from cloudenv.evaluation.selection import assignments
    from cloudenv.integrations.transcripts import transcript

    chosen = assignments(tasks, Options(seed=seed, split=split), seeds=seeds)
    with progress_bar("Exporting", len(chosen)) as advance:
        for each in chosen:
            print_json(
                transcript(
                    each.task, seed=each.options.seed, split=split, tools=tools, analyst=analyst, view=view
                )
            )
            advance()
