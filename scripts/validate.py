"""Runs `openenv validate` on this folder, and then on a live server."""

import subprocess
import sys
from pathlib import Path

from cloudenv.server.local import local_server

VALIDATE = [str(Path(sys.executable).with_name("openenv")), "validate"]

if __name__ == "__main__":
    # The levels above static build and run the image, which takes a Docker engine.
    folder = subprocess.call([*VALIDATE, str(Path(__file__).resolve().parent.parent), "--level", "static"])
    with local_server() as url:
        sys.exit(subprocess.call([*VALIDATE, "--url", url]) or folder)
