"""The episodes that this worker holds."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock
from typing import TypeVar

from cloudenv.episode import Episode
from cloudenv.models import Json, Options
from cloudenv.server.endpoint.gateway import Gateway
from cloudenv.server.errors import AtCapacity, UnknownEpisode
from cloudenv.server.executors import Executors
from cloudenv.server.settings import Settings
from cloudenv.server.trace_file import TraceFile
from cloudenv.server.workers.peers import Peers
from cloudenv.tasks.catalog import known_task

T = TypeVar("T")


@dataclass(eq=False)
class Hosted:
    """An episode and the server's bookkeeping for it."""

    episode: Episode
    trace: TraceFile | None = None
    gateway: Gateway | None = None
    minted_id: str | None = None  # the episode's id too, unless a client chose that
    names: list[str] = field(default_factory=list)
    for_the_harness: Json = field(default_factory=dict)  # the `metadata` of the reset's reply
    last_used: float = field(default_factory=time.monotonic)
    freed: bool = False
    lock: RLock = field(default_factory=RLock)
    # Requests for a busy episode wait here, where they take no thread from the other episodes.
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)


class Sessions:
    """Finds episodes by name (an id, or an access key), caps those that run, and frees the idle.

    Ended episodes do not count towards the cap. They stay, so that their grade and trace can be
    fetched, until they have sat idle or a whole cap's worth of later ones have ended.
    """

    def __init__(self, settings: Settings, peers: Peers) -> None:
        self.settings = settings
        self.peers = peers
        self.executors = Executors()
        self._lock = RLock()
        self._by_name: dict[str, Hosted] = {}
        self._running: set[Hosted] = set()
        self._ended: dict[Hosted, None] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def find(self, name: str) -> Hosted:
        """Raises UnknownEpisode, on which the app forwards the request to the other workers."""
        if hosted := self._by_name.get(name):
            return hosted
        raise UnknownEpisode(name)

    def start(
        self, task_id: str, options: Options, episode_id: str | None = None, replacing: Hosted | None = None
    ) -> Hosted:
        """`replacing` lends its place, and is freed only if the new episode does start."""
        task = known_task(task_id, options.seed, options.split)
        minted = self.peers.mint(lambda: secrets.token_hex(16))
        self._take_a_place(lent=replacing in self._running)
        try:
            episode = Episode(task, episode_id=episode_id or minted, **options.model_dump())
            hosted = Hosted(episode, minted_id=minted)
            if self.settings.traces:
                path = self.settings.traces / f"{task.id}-{minted}.jsonl"
                hosted.trace = TraceFile(path, hosted.episode)
        except BaseException:
            self._count_running(-1)
            raise
        if replacing:
            self.free(replacing)
        with self._lock:
            self._running.add(hosted)
            self.add_name(hosted, hosted.episode.episode_id)
        return hosted

    def add_name(self, hosted: Hosted, name: str) -> None:
        """Lets `name` find the episode until it is freed."""
        with self._lock:
            if not hosted.freed and self._by_name.setdefault(name, hosted) is hosted:
                hosted.names.append(name)

    def add_secret(self, hosted: Hosted, kind: str, draw: Callable[[], str]) -> str:
        """Draws a secret, such as an access key, by which any worker finds the episode under `kind + secret`."""
        name = self.peers.mint(lambda: kind + draw())
        self.add_name(hosted, name)
        return name.removeprefix(kind)

    @contextmanager
    def using(self, hosted: Hosted) -> Iterator[Episode]:
        """The episode, for this thread alone. Steps taken on it are traced."""
        with hosted.lock:
            if hosted.freed:
                raise UnknownEpisode(hosted.episode.episode_id)
            try:
                yield hosted.episode
            finally:
                hosted.last_used = time.monotonic()
                _write_trace(hosted)
        if hosted.episode.done and hosted in self._running:
            self._retire(hosted)

    async def call(self, hosted: Hosted, work: Callable[[Episode], T]) -> T:
        """`using`, for a coroutine: `work` runs off the event loop."""

        def use() -> T:
            with self.using(hosted) as episode:
                return work(episode)

        async with hosted.queue:
            return await self.executors.call(use)

    def free(self, hosted: Hosted) -> None:
        with hosted.lock:
            if hosted.freed:
                return
            with self._lock:
                hosted.freed = True
                self._stop_counting(hosted)
                self._ended.pop(hosted, None)
                for name in hosted.names:
                    del self._by_name[name]
            _write_trace(hosted)
            hosted.episode.close()

    def free_idle(self, seconds: float) -> None:
        with self._lock:
            held = [*self._running, *self._ended]
        for hosted in held:
            with hosted.lock:
                if time.monotonic() - hosted.last_used >= seconds:
                    self.free(hosted)
                elif hosted.trace and hosted.trace.is_behind:
                    _write_trace(hosted)

    def _take_a_place(self, lent: bool) -> None:
        # Counting first means that two workers cannot both take the last place.
        with self._lock:
            if self._count_running(+1) > self.settings.max_episodes and not lent:
                self._count_running(-1)
                raise AtCapacity(
                    f"The server is at capacity: {self.settings.max_episodes} episodes are running. "
                    "End one with internal Submit, or try again later."
                )

    def _count_running(self, change: int) -> int:
        with self._lock:
            self.peers.running[self.peers.index] += change
            return sum(self.peers.running)

    def _stop_counting(self, hosted: Hosted) -> None:
        if hosted in self._running:
            self._running.remove(hosted)
            self._count_running(-1)

    def _retire(self, hosted: Hosted) -> None:
        with self._lock:
            if hosted.freed:
                return
            self._stop_counting(hosted)
            self._ended[hosted] = None
            if len(self._ended) <= self.settings.max_episodes:
                return
            oldest = next(iter(self._ended))
            del self._ended[oldest]
        self.free(oldest)


def _write_trace(hosted: Hosted) -> None:
    if trace := hosted.trace:
        trace.catch_up()
        if hosted.episode.done and not trace.is_behind:
            hosted.trace = None
