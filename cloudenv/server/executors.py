"""The few threads on which episodes run, off the event loop.

More would add no speed under the GIL, and with hundreds of clients they do harm: all build the
same task at once, and the event loop, which answers /health, hardly gets a turn.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Executors:
    def __init__(self) -> None:
        # For the tasks that no builder process takes. Building is slow, so nothing else queues here.
        self._builds = ThreadPoolExecutor(1, "cloudenv-build")
        # A burst of resets queues apart from steps.
        self._resets = ThreadPoolExecutor(1, "cloudenv-reset")
        # The second thread keeps the rest moving during one slow call.
        self._calls = ThreadPoolExecutor(2, "cloudenv-call")

    async def build(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._builds, work, *arguments)

    async def reset(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._resets, work, *arguments)

    async def call(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._calls, work, *arguments)

    def close(self) -> None:
        for executor in (self._builds, self._resets, self._calls):
            executor.shutdown(cancel_futures=True)
