"""Follows an episode step by step, and makes all that the page shows of it."""

import json
from collections import Counter
from datetime import UTC, datetime

from cloudenv.episode import Episode
from cloudenv.goals.scorekeeper import Scorekeeper
from cloudenv.models import Json, Step
from cloudenv.tasks.cache import built_task
from cloudenv.tasks.orders import order_for
from cloudenv.tasks.setup.calls import only_reads
from cloudenv.traces.report.blame import Culprit, Suspect, culprits
from cloudenv.traces.report.explanation import Explainer
from cloudenv.traces.report.frames import changes, frame, heading, shown_grade
from cloudenv.traces.report.savings import savings
from cloudenv.traces.report.wiring import wiring

# An incident's grade is slow. Once there is a violation, each change is graded, since any might end or renew it.
_CHANGES_PER_GRADE = 8
_RECOUNT_AFTER = 60  # seconds


class EpisodeFrames:
    """It repeats the steps on a twin in the full view, so a blind episode shows as any other does.

    `trimming` gives the characters to keep of each text: until the frames fill `room` bytes, and after that.
    """

    def __init__(self, played: Episode, trimming: tuple[int, int], room: int) -> None:
        options, self._trimming, self._room = played.options, trimming, room
        # Unless told to, a blind episode does not end on being solved.
        ends = bool(options.end_on_solve) if options.view == "blind" else options.end_on_solve
        changed: Json = {"view": "full", "end_on_solve": ends}
        self._twin = twin = Episode(played.task, keep_history=False, **dict(options) | changed)
        built = built_task(twin.task, order_for(twin.task, options).start_time)
        self._estate, self._start = built.estate, twin.inventory
        self._explainer = Explainer(twin, built) if twin.task.is_an_investigation else None
        self._shown: dict[str, Json] = {}  # each table of the frames, as it now stands
        self._culprits: dict[str, Culprit] = {}
        self._suspects: list[Suspect] = []
        self._judged: int | None = None  # the number of the last step that was graded
        self._keeper: Scorekeeper | None = None
        self._counted_at = twin.now
        self.heading = heading(twin)
        self.frames = [frame(None, twin.observation)]
        self._draw()
        self.judge()

    @property
    def limit(self) -> int:
        return self._trimming[self._room <= 0]

    def add(self, step: Step) -> None:
        twin, number = self._twin, len(self.frames)
        before, inventory = twin.observation, twin.inventory
        is_a_read = only_reads(str(step.action.get("service")), str(step.action.get("operation")))
        untouched = None if is_a_read or twin.task.family == "sandbox" else twin.fork()
        after = twin.step(step.action, thought=step.thought, provider_read=step.provider_read)
        self.frames.append(latest := frame(before, after, step.action, self.limit))
        latest["call"]["at"] = datetime.fromtimestamp(twin.now, UTC).strftime("%Y-%m-%d %H:%M:%S")
        if untouched:
            self._suspects.append(Suspect(number, step.action, step.thought, untouched, twin.fork()))
        if self._explainer:
            self._explainer.hear(number, step.action, after)
        if twin.inventory is not inventory or "edges" in latest:
            self._draw()
        batch = _CHANGES_PER_GRADE if twin.task.incident and not self._culprits else 1
        is_due = len(self._suspects) >= batch or after.done or "violations" in latest
        if is_due or not twin.task.is_an_investigation:
            self.judge()
        elif untouched or twin.now >= self._counted_at + _RECOUNT_AFTER:
            self._count_events()
        self._room -= len(json.dumps(latest))

    def explanation(self) -> Json | None:
        """Of an incident or a bill, as it stands after the latest step."""
        self.judge()
        if not (self._explainer and self._keeper):
            return None
        return self._explainer.explain(self._keeper, self._culprits)

    def judge(self) -> None:
        """Grades the latest step, if that has not been done."""
        twin, number = self._twin, len(self.frames) - 1
        if self._judged == number:
            return
        if twin.task.family != "sandbox":
            grade, self._keeper = twin.grade_and_scorekeeper()
            self.frames[-1] |= shown_grade(grade, twin.observation)
            self._culprits = culprits(self._culprits, number, grade, self._suspects)
            self._update("culprits", {key: each.as_shown() for key, each in self._culprits.items()})
        self._judged, self._suspects = number, []
        calls = self._explainer.operations() if self._explainer else {}
        rows, totals = savings(self._start, twin.inventory, self._keeper, self._estate, calls)
        self._update("savings", {key: _rounded(each._asdict()) for key, each in rows.items()})
        self._update("saved", _rounded(totals))
        self._count_events()

    def _draw(self) -> None:
        for name, table in wiring(self._twin, self._shown.get("nodes", ())).items():
            self._update(name, table)

    def _count_events(self) -> None:
        self._counted_at = self._twin.now
        self._update("events", dict(Counter(each.state for each in self._twin.ledger())))

    def _update(self, name: str, table: Json) -> None:
        if found := changes(self._shown.get(name, {}), table):
            self.frames[-1][name] = self.frames[-1].get(name, {}) | found
        self._shown[name] = table


def _rounded(fields: Json) -> Json:
    return {name: round(each, 2) + 0.0 if type(each) is float else each for name, each in fields.items()}
