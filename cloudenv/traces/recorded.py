"""Replays one of our own traces, or a bare list of actions."""

from collections.abc import Iterator

from cloudenv.episode import Episode
from cloudenv.trace_format import BEHAVIOUR
from cloudenv.traces.differences import StepComparer
from cloudenv.traces.outcomes import Outcome, Replay, Verdict, monthly_cost
from cloudenv.traces.reading import Recording, call_names, is_header

__all__ = ["Recording", "StepReplay", "is_header"]  # The first release had all three here.


class StepReplay(Replay):
    def __init__(self, recording: Recording, episode: Episode) -> None:
        super().__init__(str(recording.path), episode, recording.length)
        self.kind = "trace" if recording.header else "actions"
        self.notes = recording.notes
        self._recording = recording
        self._comparer = StepComparer(episode, recording.changes)

    def verdict(self) -> tuple[Verdict, str] | None:
        recording = self._recording
        if recording.header is None:
            return None
        failed = "The trace does not repeat."
        if recording.edited_at:
            return "edited", f"{failed} It was edited: the checksum fails at {recording.edited_at}."
        if self._first_unexplained:
            if recording.header.behaviour > BEHAVIOUR:
                return "unexplained", f"{failed} It says that a later release wrote it. Upgrade cloudenv."
            if recording.task_changed:
                return "unexplained", f"{failed} It was recorded on another task, or another version of it."
            failed += " No known change between releases explains that"
            if recording.has_checksums:
                return "unexplained", f"{failed}, though its checksums hold."
            return "edited", f"{failed}, so it is taken to have been edited."
        if self._comparer.corrected:
            return "corrected", (
                "The trace differs between releases: a verdict in it has since been corrected. "
                "Its recorded rewards cannot be confirmed, and only the replay's score holds."
            )
        if self.steps_by_release_change:
            return (
                "release",
                "The trace differs between releases, only where cloudenv has changed. Its rewards hold.",
            )
        return "repeats", "The trace repeats."

    def _outcomes(self) -> Iterator[Outcome]:
        cost_at_start = monthly_cost(self.episode)
        for place, step in self._recording.steps():
            named = place, *call_names(step.action)
            if self.episode.done:
                # Playing on would let InitializeEnvironment swap the episode for a better one.
                if self.kind == "trace":
                    reasons = self._comparer.why_ended_early(step)
                    yield Outcome(
                        *named, "differed", "the episode", "running", "ended", release_changes=reasons
                    )
                else:
                    yield Outcome(*named, "skipped", "after the end of the episode")
                continue
            before = self.episode.standing
            observation = self.episode.step(
                step.action, thought=step.thought, provider_read=step.provider_read
            )
            self.monthly_cost_change = monthly_cost(self.episode) - cost_at_start
            error = observation.operation_result and observation.operation_result.error
            ours = f"{error.code}: {error.message}" if error else "success"
            if self.kind == "actions":
                yield Outcome(*named, "played", ours=ours)
                continue
            difference, reasons = self._comparer.compare(step, before)
            if difference:
                yield Outcome(*named, "differed", *difference.shown(), release_changes=reasons)
            else:
                yield Outcome(*named, "matched", recorded=ours, ours=ours)
