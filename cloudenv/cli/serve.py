"""`cloudenv serve`: runs the server."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from cloudenv.cli.terminal import note
from cloudenv.collector import tune_collector
from cloudenv.errors import CloudEnvError


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        list[int] | None,
        Option(min=0, max=65535, show_default="7860", help="Repeat it for more ports; 0 takes a free one."),
    ] = None,
    workers: Annotated[int, Option(min=1, max=256, help="Processes; use one per core.")] = 1,
    max_episodes: Annotated[int | None, Option(help="The most episodes that may run at once.")] = None,
    idle_timeout: Annotated[float | None, Option(help="Seconds until an unused episode is freed.")] = None,
    traces: Annotated[Path | None, Option(help="A folder to write every episode's trace into.")] = None,
    token: Annotated[str | None, Option(help="A bearer token to require. Prefer CLOUDENV_TOKEN.")] = None,
    viewer: Annotated[
        bool | None,
        Option("--viewer/--no-viewer", help="The live page at /, which hands out reference solutions."),
    ] = None,
) -> None:
    """Serve episodes to OpenEnv clients, over /ws and plain HTTP."""
    from cloudenv.server.listening import base_url, listen
    from cloudenv.server.settings import read_settings

    settings = read_settings(
        max_episodes=max_episodes, idle_timeout=idle_timeout, traces=traces, token=token, viewer=viewer
    )
    if workers > 1 and not hasattr(os, "fork"):
        raise CloudEnvError("More than one worker needs Linux or macOS.")
    listeners = [listen(host, number) for number in port or [7860]]
    _allow_many_connections()
    # OpenEnv imports Gradio if it can, for a page that is not served here, and that triples start-up.
    sys.modules.setdefault("gradio", None)  # type: ignore[arg-type]

    from cloudenv.server.workers.supervisor import Supervisor
    from cloudenv.server.workers.worker import Worker

    tune_collector()
    note(f"Serving on {' and '.join(map(base_url, listeners))}")
    if workers == 1:
        Worker(settings).run_until_signalled(listeners)
    else:
        Supervisor(settings, listeners, workers).run()


def _allow_many_connections() -> None:
    """Each client holds a socket and perhaps a trace, and the usual limit is 256 or 1,024 open files."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
