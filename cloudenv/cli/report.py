"""`cloudenv report`: replays a trace into one HTML page, or a run into a scoreboard."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cloudenv.cli.options import OneSeed, Plugins, SplitOption
from cloudenv.cli.terminal import note, print_line, progress_bar
from cloudenv.errors import CloudEnvError
from cloudenv.models import Split


def report(
    paths: Annotated[
        list[Path],
        Argument(metavar="TRACE...", help="A trace, a list of actions, CloudTrail files, or a run's folder."),
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The page.")] = Path("report.html"),
    task: Annotated[str | None, Option(help="The id or file of the task to act on.")] = None,
    seed: OneSeed = 0,
    split: SplitOption = "train",
    plugin: Plugins = None,
    workers: Annotated[int, Option(min=1, help="Local processes, for a run's episodes.")] = 1,
) -> None:
    """Replay an episode, and write one self-contained page that shows what it did.

    A run's folder gives a scoreboard, with such a page for each episode in a folder beside it.
    """
    from cloudenv.evaluation.log import LOG_NAME

    if len(paths) == 1 and (log := paths[0] if paths[0].name == LOG_NAME else paths[0] / LOG_NAME).is_file():
        notes = _of_a_run(log, out, task, workers)
    else:
        notes = _of_an_episode(paths, out, task, seed, split)
    for text in notes:
        note(text)
    print_line(out)


def _of_a_run(log: Path, out: Path, task: str | None, workers: int) -> list[str]:
    from cloudenv.evaluation.pages import RunPages

    pages = RunPages(log, out, task)
    with progress_bar("Replaying", len(pages.results)) as advance:
        return pages.write(workers, advance)


def _of_an_episode(paths: list[Path], out: Path, task: str | None, seed: int, split: Split) -> list[str]:
    from cloudenv.traces.replay import open_replays
    from cloudenv.traces.report.page import report_page
    from cloudenv.traces.report.replayed import replayed_episode
    from cloudenv.traces.sources import find_sources

    sources = find_sources(paths)
    if sources.episodes > 1:
        raise CloudEnvError(
            f"A report shows one episode, and these files hold {sources.episodes}. "
            "Name one trace, or a folder that `cloudenv run --out` wrote."
        )
    if out.exists() and any(map(out.samefile, sources.recordings + sources.cloudtrail)):
        raise CloudEnvError(f"--out would overwrite {out}, which is being replayed.")
    with (
        closing(next(open_replays(sources, task, seed, split))) as opened,
        opened.episode,
        progress_bar("Replaying", opened.events) as advance,
    ):
        episode = replayed_episode(opened, advance)
    report_page(episode).save(out)
    return [*sources.notes, *episode["notes"]]
