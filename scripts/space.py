"""Stages the folder that `openenv push` uploads as a Hugging Face Space.

It wants an __init__.py and a client.py at the root, and front matter in the README. In the
repository the first would confuse pytest and the last would show on the project's page.
"""

import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ["cloudenv", "docs", "graders", "pipelines"]
FILES = ["Dockerfile", "LICENSE", "openenv.yaml", "pyproject.toml", "requirements.lock"]
# Without base_path, `openenv push` points the Space at a Gradio page that is not served.
FRONT_MATTER = """\
---
title: cloudenv
sdk: docker
app_port: 7860
base_path: /
license: apache-2.0
tags:
  - openenv
---

"""
CLIENT = """\
from cloudenv import CloudAction, CloudObservation
from cloudenv.client import CloudEnv

__all__ = ["CloudAction", "CloudEnv", "CloudObservation"]
"""


def stage(space: Path) -> None:
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, space / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in (*FILES, *ROOT.glob("*.py")):
        shutil.copy(ROOT / file, space)
    (space / "README.md").write_bytes(FRONT_MATTER.encode() + (ROOT / "README.md").read_bytes())
    (space / "client.py").write_text(CLIENT)
    (space / "__init__.py").touch()


if __name__ == "__main__":
    stage(Path(sys.argv[1]))
    print(f"Staged. Upload it with: openenv push {sys.argv[1]} --repo-id YOUR_NAME/cloudenv")
