"""Bytes that wait on disk. The files have no name, and go when nothing refers to what is in them."""

from __future__ import annotations

import mmap
import threading
from hashlib import sha256
from tempfile import TemporaryFile
from typing import Any
from weakref import WeakValueDictionary, finalize

from cloudenv.forking import after_fork

# All episodes write to one file until it is this large: one each would use up a server's descriptors.
_FILE_BYTES = 64 * 2**20


class _File:
    def __init__(self) -> None:
        self.stream = TemporaryFile(buffering=0, prefix="cloudenv-history-")  # noqa: SIM115
        self.size = 0
        finalize(self, self.stream.close).atexit = False  # a trace may still be saved at exit

    def append(self, data: bytes) -> int:
        start, rest = self.size, memoryview(data)
        try:
            self.stream.seek(start)
            while rest:
                rest = rest[self.stream.write(rest) :]
        except OSError:
            self.stream.truncate(start)
            raise
        self.size += len(data)
        return start


class OnDisk:
    def __init__(self, file: _File, start: int, size: int) -> None:
        self._file, self._start, self._end = file, start, start + size

    def read(self) -> bytes:
        # A map leaves the file's position alone, which threads and forked processes share.
        with mmap.mmap(self._file.stream.fileno(), self._end, access=mmap.ACCESS_READ) as view:
            return view[self._start : self._end]

    def __reduce__(self) -> tuple[Any, ...]:
        return put_aside, (self.read(),)


class _Store:
    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self._lock = threading.Lock()
        self._by_digest: WeakValueDictionary[bytes, OnDisk] = WeakValueDictionary()
        self._with_room: WeakValueDictionary[str, _File] = WeakValueDictionary()

    def put(self, data: bytes) -> OnDisk:
        digest = sha256(data).digest()
        with self._lock:
            if known := self._by_digest.get(digest):
                return known
            file = self._with_room.get("latest")
            if file is None or file.size >= _FILE_BYTES:
                file = self._with_room["latest"] = _File()
            stored = self._by_digest[digest] = OnDisk(file, file.append(data), len(data))
            return stored


_store = _Store()
after_fork(_store.start_afresh)  # A child reads its parent's files, but must not write to them.


def put_aside(data: bytes) -> OnDisk:
    """Equal bytes are kept once. Raises OSError if the disk cannot take them."""
    return _store.put(data)
