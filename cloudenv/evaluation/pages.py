"""A run as pages: a scoreboard, and a folder beside it with the report of each episode."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from urllib.parse import quote

from cloudenv import plugins
from cloudenv.errors import CloudEnvError
from cloudenv.evaluation import summary
from cloudenv.evaluation.folder import trace_name
from cloudenv.evaluation.log import parse_log, text_of_log
from cloudenv.evaluation.results import Result
from cloudenv.models import Json
from cloudenv.traces.replay import open_replays
from cloudenv.traces.report.page import report_page, scoreboard_page
from cloudenv.traces.report.replayed import replayed_episode
from cloudenv.traces.sources import find_sources

_SHOWN = {"task_id", "seed", "trial", "score", "solved", "steps", "violations", "failure"}
_SETTINGS_SHOWN = ("agent", "model", "split")
_WHY_CHARACTERS = 600


class RunPages:
    """An episode that was played again counts as its later result. `task` is played in place of each trace's own."""

    def __init__(self, log: Path, out: Path, task: str | None = None) -> None:
        self._folder, self._out, self._task = log.parent, out, task
        self._log = parse_log(text_of_log(log), log)
        latest = {(each.task_id, each.seed, each.trial): each.as_result() for each in self._log.results}
        self.results: Sequence[Result] = [latest[each] for each in sorted(latest)]
        if not self.results:
            why = " that can be read" if self._log.unreadable else " yet"
            raise CloudEnvError(f"{log} has no results{why}.")
        if out.exists() and any(out.samefile(each) for each in (log, *self._folder.glob("*.jsonl"))):
            raise CloudEnvError(f"--out would overwrite {out}, which is part of the run.")

    def write(self, workers: int, advance: Callable[[], None]) -> list[str]:
        """Gives notes on what is missing. An episode that cannot be replayed keeps its row, with no page."""
        rows, write_page = [], partial(_write_page, self._folder, self._out, self._task)
        with ExitStack() as stack:
            pool = partial(
                ProcessPoolExecutor, workers, initializer=plugins.load, initargs=(plugins.loaded(),)
            )
            mapping = stack.enter_context(pool()).map if workers > 1 else map
            for result, page in zip(self.results, mapping(write_page, self.results), strict=True):
                rows.append(result.model_dump(include=_SHOWN) | {"why": result.why[:_WHY_CHARACTERS]} | page)
                advance()
        counts = {
            "Lines of the log that could not be read": self._log.unreadable,
            "Episodes that have no page": sum("problem" in each for each in rows),
            "Episodes that replay to another score than the log has": sum(
                "replayed" in each for each in rows
            ),
        }
        notes = [f"{text}: {count:,}." for text, count in counts.items() if count]
        figures = summary.report(self.results).model_dump(exclude={"episodes"})
        settings = {name: value for name in _SETTINGS_SHOWN if (value := self._log.settings.get(name))}
        run = {"name": self._folder.resolve().name, "settings": settings, "notes": notes}
        scoreboard_page(run | figures | {"episodes": rows}).save(self._out)
        return notes


def _write_page(folder: Path, out: Path, task: str | None, result: Result) -> Json:
    # The log is only a file, so a task's id in it must not lead out of either folder.
    trace = folder / Path(trace_name(result.task_id, result.seed, result.trial)).name
    page = Path(f"{out.stem}-episodes", trace.name).with_suffix(".html")
    try:
        with closing(next(open_replays(find_sources([trace]), task, 0, "train"))) as replay, replay.episode:
            episode = replayed_episode(replay, lambda: None)
    except CloudEnvError as error:
        return {"problem": str(error).replace(str(trace), trace.name)}
    except Exception as error:  # One episode must not cost a long run all of its other pages.
        return {"problem": f"cloudenv failed on it, with {error!r:.300}"}
    report_page(episode | {"scoreboard": f"../{quote(out.name)}"}).save(out.parent / page)
    score = episode["frames"][-1].get("grade", {}).get("score")
    differs = None not in (score, result.score) and abs(score - result.score) > 1e-6
    return {"page": quote(page.as_posix()), **({"replayed": score} if differs else {})}
