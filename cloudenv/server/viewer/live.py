"""One episode as its page has it. The server keeps the frames, so a page that reloads or misses a reply catches up."""

from cloudenv.episode import Episode
from cloudenv.models import Json
from cloudenv.traces.report.episode_frames import EpisodeFrames

# A person has only these results to go by, so they are cut far later than a report's.
_TRIMMING, _ROOM = (200_000, 4000), 16 * 2**20


class LiveView:
    def __init__(self, episode: Episode) -> None:
        self._episode, self._shown = episode, EpisodeFrames(episode, _TRIMMING, _ROOM)
        self.marks: dict[int, str] = {}  # by frame: what the page that sent its call knows it by

    @property
    def length(self) -> int:
        """In frames: the start, and one for each step."""
        return len(self._episode.history) + 1

    def after(self, have: int) -> Json:
        """The frames from `first` on. A blind episode shows only its calls until it ends, and then starts over."""
        episode, shown = self._episode, self._shown
        for step in episode.history[len(shown.frames) - 1 :]:
            shown.add(step)
        is_blind, has_just_ended = episode.options.view == "blind", episode.done and have < self.length
        if not is_blind:
            shown.judge()
        first = 0 if is_blind and has_just_ended else min(have, self.length)
        news: Json = {"first": first, "frames": shown.frames[first:]}
        news["marks"] = [mark for number, mark in self.marks.items() if number >= have]
        if has_just_ended:
            news["explanation"] = shown.explanation()
        elif is_blind:
            news["frames"] = [{"call": each.get("call")} for each in news["frames"]]
        if first == 0:
            limit = episode.observation.max_steps
            news |= shown.heading | {"episode_id": episode.episode_id, "view": episode.options.view}
            news |= {"max_steps": limit, "source": limit and f"At most {limit} steps"}
            news |= {"blind": is_blind and not episode.done}
        return news
