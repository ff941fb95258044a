"""A private server inside this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from cloudenv.server.listening import base_url, listen
from cloudenv.server.settings import Settings
from cloudenv.server.workers.worker import Worker


@contextmanager
def local_server(settings: Settings | None = None) -> Iterator[str]:
    """Serves on a free loopback port, from a thread, and yields the base URL."""
    worker = Worker(settings or Settings())
    with listen("127.0.0.1", 0) as listener:
        url = base_url(listener)
        thread = Thread(target=worker.run, args=([listener],), name="cloudenv-server", daemon=True)
        thread.start()
        try:
            yield url
        finally:
            worker.should_exit = True
            thread.join()
