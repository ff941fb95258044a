"""A served episode's trace, on a disk that may fill up."""

import logging
import os
from contextlib import suppress
from io import StringIO
from pathlib import Path

from cloudenv.episode import Episode
from cloudenv.server.errors import CannotTrace
from cloudenv.trace_format import TraceWriter

_log = logging.getLogger(__name__)
_MOST_UNWRITTEN_BYTES = 32 * 2**20


class TraceFile:
    """It holds only whole steps. Those that find no room wait, and meanwhile its name ends in `.partial`."""

    def __init__(self, path: Path, episode: Episode) -> None:
        self._episode = episode
        self._path = self._whole_path = path
        self.is_behind = False
        self._begin()
        try:
            self._append()
        except OSError as error:
            with suppress(OSError):
                path.unlink()
            refusal = CannotTrace(
                f"Cannot write a trace in {path.parent}: {error.strerror}. No episode was started."
            )
            _log.error("%s", refusal)
            raise refusal from None

    def catch_up(self) -> None:
        """Writes the steps that are not written yet, if it can."""
        try:
            if len(self._unwritten) > _MOST_UNWRITTEN_BYTES:
                self._append()
            self._writer.catch_up(self._episode.history)
            self._append()
        except OSError as error:
            if not self.is_behind:
                _log.error("The trace %s is behind, and its episode goes on: %s", self._path, error.strerror)
                self.is_behind = True
                self._rename(self._whole_path.with_name(f"{self._whole_path.name}.partial"))
        else:
            if self.is_behind:
                _log.warning("The trace %s has caught up.", self._whole_path)
                self.is_behind = False
                self._rename(self._whole_path)

    def _begin(self) -> None:
        self._text = StringIO()
        self._writer = TraceWriter(self._text, self._episode.task, self._episode.options)
        self._unwritten = bytearray()
        self._size = 0

    def _append(self) -> None:
        self._unwritten += self._text.getvalue().encode()
        self._text.seek(0)
        self._text.truncate()
        if not self._unwritten:
            return
        if not self._size:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        elif not self._path.exists() or self._path.stat().st_size != self._size:
            self._begin()  # It was deleted or emptied, perhaps to make room.
            self._writer.catch_up(self._episode.history)
            self._append()
            return
        with self._path.open("ab" if self._size else "wb", buffering=0) as file:
            try:
                while (written := file.tell() - self._size) < len(self._unwritten):
                    os.write(file.fileno(), self._unwritten[written:])
            except OSError:
                file.truncate(self._size)
                raise
        self._size += len(self._unwritten)
        self._unwritten.clear()

    def _rename(self, path: Path) -> None:
        with suppress(OSError):
            self._path = self._path.rename(path)
