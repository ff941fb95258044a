"""`cloudenv replay`: plays traces and CloudTrail logs again, and says how each event went."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Annotated

import typer

from cloudenv.cli.options import Plugins
from cloudenv.cli.terminal import note, print_line, print_table, progress_bar
from cloudenv.errors import CloudEnvError
from cloudenv.models import Json, Split

if TYPE_CHECKING:
    from cloudenv.traces.outcomes import Outcome, Replay

# Where there is no terminal for a bar, progress is a line after this many events.
_PROGRESS_EVERY = 1000


def replay(
    paths: Annotated[
        list[Path], typer.Argument(help="Traces, lists of actions, CloudTrail files or folders")
    ],
    task: Annotated[str | None, typer.Option(help="The task id or file to act on and be graded by")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The task's seed; a trace has its own")] = 0,
    split: Annotated[Split, typer.Option(help="The task's split; a trace has its own")] = "train",
    out: Annotated[Path | None, typer.Option(help="Save the replayed episode as a trace")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object")] = False,
    plugin: Plugins = None,
    out_version: Annotated[
        int | None, typer.Option(min=1, help="The trace format of --out; 1 is for older readers")
    ] = None,
) -> None:
    """Replay our traces or CloudTrail logs. Exits with 1 if a trace does not repeat, unless cloudenv changed."""
    from cloudenv.trace_format import VERSION
    from cloudenv.traces.outcomes import FAILED_VERDICTS
    from cloudenv.traces.replay import open_replays
    from cloudenv.traces.sources import find_sources

    if out_version and not out:
        raise CloudEnvError("--out-version is the format of --out. Give --out too.")
    sources = find_sources(paths)
    if out and sources.episodes > 1:
        raise CloudEnvError("--out saves one episode, and these files hold several.")
    if out and out.exists() and any(map(out.samefile, sources.recordings + sources.cloudtrail)):
        raise CloudEnvError(f"--out would overwrite {out}, which is being replayed.")
    for text in sources.notes:
        note(text)
    summaries = []
    # Each event's line waits on disk: the totals come first, and memory must not grow with the log.
    with TemporaryFile("w+") as details, TemporaryFile("w+") as bad_records:
        for opened in open_replays(sources, task, seed, split, keep_history=False):
            with closing(opened), opened.episode, ExitStack() as stack:
                if out:
                    stack.enter_context(opened.episode.recording(out, version=out_version or VERSION))
                for text in opened.notes:
                    note(text)
                for bad in opened.bad_records():
                    note(f"bad record: {bad}")
                    print(json.dumps(bad._asdict()), file=bad_records)
                for outcome in _with_progress(opened):
                    print(json.dumps(outcome._asdict()), file=details)
                summaries.append(opened.summary())
        if as_json:
            _print_json(summaries, {"bad_records": bad_records, "details": details})
        else:
            _print_events(details)
            for summary in summaries:
                _print_summary(summary)
    if any(summary["verdict"] in FAILED_VERDICTS for summary in summaries):
        raise typer.Exit(1)


def _with_progress(opened: Replay) -> Iterator[Outcome]:
    with progress_bar("Replaying", opened.events) as advance:
        for number, outcome in enumerate(opened.play(), 1):
            advance()
            if number % _PROGRESS_EVERY == 0 and not sys.stderr.isatty():
                note(f"Replayed {number:,} of {opened.events:,}")
            yield outcome


def _print_json(summaries: list[Json], spooled: dict[str, IO[str]]) -> None:
    counts = ("events", "replayed", "matched", "differed", "skipped")
    scores = [summary["score"] for summary in summaries if summary["score"] is not None]
    totals = {name: sum(summary[name] for summary in summaries) for name in counts}
    score = round(fmean(scores), 6) if scores else None
    sys.stdout.write(json.dumps(totals | {"score": score, "replays": summaries}).removesuffix("}"))
    for name, lines in spooled.items():
        lines.seek(0)
        sys.stdout.write(f', "{name}": [')
        sys.stdout.writelines(f"{', ' if number else ''}{line.rstrip()}" for number, line in enumerate(lines))
        sys.stdout.write("]")
    print("}", flush=True)


def _print_events(details: IO[str]) -> None:
    from cloudenv.traces.outcomes import Outcome, describe

    details.seek(0)
    for line in details:
        outcome = Outcome(**json.loads(line))
        place = f"  ({outcome.place})" if outcome.status == "differed" else ""
        print_line(f"{outcome.status:9}{outcome.service} {outcome.operation}: {describe(outcome)}{place}")


def _print_summary(summary: Json) -> None:
    if summary["stand_ins"]:
        print_line("")
        print_table(
            ["stand-in", "recorded", "ours", "region"], (made.values() for made in summary["stand_ins"])
        )
    print_line("")
    statuses = ["played", "skipped"] if summary["kind"] == "actions" else ["matched", "differed", "skipped"]
    rows = (
        [service, *(counts.get(each, 0) for each in statuses)]
        for service, counts in summary["by_service"].items()
    )
    print_table(["service", *statuses], rows)
    print_line("")
    for line in _conclusions(summary):
        print_line(line)


def _conclusions(summary: Json) -> Iterable[str]:
    unit = "events" if summary["kind"] == "cloudtrail" else "steps"
    yield f"{summary['source']}: {summary['events']:,} {unit}, {summary['replayed']:,} replayed"
    if summary["replayed"] and summary["kind"] != "actions":
        # Rounded down, so that one difference among thousands does not read as 100%.
        share = 1000 * summary["matched"] // summary["replayed"] / 10
        yield f"Matched: {summary['matched']:,} ({share}% of those replayed)"
    for reason, count in summary["skipped_by_reason"].items():
        yield f"Skipped: {count:,}, {reason}"
    if summary["first_difference"]:
        yield f"First difference: {summary['first_difference']}"
    if summary["verdict"]:
        yield summary["verdict_reason"]
    for change in summary["release_changes"]:
        first, *others = change["steps"]
        yield f"Changed since, at step {first}{f' and {len(others):,} more' if others else ''}: {change['reason']}"
    yield f"Change in monthly cost: {summary['monthly_cost_change']:+,.2f} USD"
    if grade := summary["grade"]:
        for violation in grade["violations"]:
            yield f"Violation: {violation['kind']} on {violation['resource']}: {violation['message']}"
        yield f"Score on {summary['task_id']}: {grade['score']:.2f}, {'solved' if grade['solved'] else 'not solved'}"
