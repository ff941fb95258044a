"""`cloudenv report`: replays a trace into one HTML page."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cloudenv.cli.options import OneSeed, Plugins, SplitOption
from cloudenv.cli.terminal import note, print_line, progress_bar
from cloudenv.errors import CloudEnvError
from cloudenv.locks import open_alone


def report(
    paths: Annotated[
        list[Path],
        Argument(metavar="TRACE...", help="A trace, a list of actions, or CloudTrail files or folders."),
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The page.")] = Path("report.html"),
    task: Annotated[str | None, Option(help="The id or file of the task to act on.")] = None,
    seed: OneSeed = 0,
    split: SplitOption = "train",
    plugin: Plugins = None,
) -> None:
    """Replay an episode, and write one self-contained page that shows what it did."""
    from cloudenv.traces.replay import open_replays
    from cloudenv.traces.report.page import report_page
    from cloudenv.traces.report.replayed import replayed_episode
    from cloudenv.traces.sources import find_sources

    sources = find_sources(paths)
    if (episodes := len(sources.recordings) + bool(sources.cloudtrail)) > 1:
        raise CloudEnvError(f"A report shows one episode, and these files hold {episodes}. Name one trace.")
    if out.exists() and any(map(out.samefile, sources.recordings + sources.cloudtrail)):
        raise CloudEnvError(f"--out would overwrite {out}, which is being replayed.")
    with (
        closing(next(open_replays(sources, task, seed, split))) as opened,
        opened.episode,
        progress_bar("Replaying", opened.events) as advance,
    ):
        episode = replayed_episode(opened, advance)
    for text in (*sources.notes, *episode["notes"]):
        note(text)
    out.parent.mkdir(parents=True, exist_ok=True)
    page = report_page(episode).html
    with open_alone(out) as file:
        file.write(page)
    print_line(out)
