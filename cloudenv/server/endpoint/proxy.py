"""The endpoint under `exec` is also Terraform's proxy for plain HTTP. It forwards nothing.

SDKs put the account's id before S3 Control's host, and no such name resolves everywhere.
"""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from starlette.types import Scope

S3_CONTROL_HOST = "s3-control.invalid"
_TARGET = re.compile(r"[a-z][a-z\d+.-]*://(?:[^/]*@)?(?P<host>[^/]*)", re.IGNORECASE)
TERRAFORMS = ("terraform", "tofu")
_ROUTES = Path("/proc/net/route")


def way_to_s3_control(
    environment: Mapping[str, str], folder: Path, program: str, *, isolated: bool
) -> dict[str, str]:
    """The variables to add for a program.

    Some agents would send their model's traffic to HTTP_PROXY. So where there is a network, it is set only by
    scripts that stand before Terraform on the PATH.
    """
    url, path = environment["AWS_ENDPOINT_URL"], os.get_exec_path(environment)
    variables = {"AWS_ENDPOINT_URL_S3_CONTROL": f"http://{S3_CONTROL_HOST}"}
    if isolated or _has_no_network() or Path(program).stem in TERRAFORMS:
        # Python heeds the lower-case name, and so stays direct. Windows has one variable for both.
        return variables | {"HTTP_PROXY": url} | ({} if os.name == "nt" else {"http_proxy": ""})
    found = {name: real for name in TERRAFORMS if (real := shutil.which(name))}
    if not found or os.name == "nt":
        return variables
    (scripts := folder / "bin").mkdir()
    for name, real in found.items():
        start = shlex.quote(os.path.abspath(real))
        (scripts / name).write_text(f'#!/bin/sh\nHTTP_PROXY={url} exec {start} "$@"\n')
        (scripts / name).chmod(0o700)
    return variables | {"PATH": os.pathsep.join([str(scripts), *path])}


def _has_no_network() -> bool:
    return _ROUTES.exists() and not _ROUTES.read_text().splitlines()[1:]


def other_host(scope: Scope) -> str | None:
    """The host that a request wants to be passed on to, unless that is the endpoint itself."""
    target: str = scope["raw_path"].decode(errors="replace")
    if scope["method"] == "CONNECT":
        return target.rpartition("@")[2]
    if not (found := _TARGET.match(target)):
        return None
    own = rf"(.+\.)?({re.escape(S3_CONTROL_HOST)}(:80)?|(localhost|127\.0\.0\.1):{scope['server'][1]})"
    return None if re.fullmatch(own, found["host"], re.IGNORECASE) else found["host"]


def not_forwarded(host: str) -> str:
    return (
        f"A request for {host[:200]!a} was not forwarded. `cloudenv exec` sets HTTP_PROXY to the episode, for "
        "Terraform's calls to S3 Control only. To reach that host, add it to NO_PROXY and no_proxy, "
        "or unset HTTP_PROXY."
    )
