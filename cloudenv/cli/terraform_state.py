"""Refuses to run Terraform on the state of a real account: it would find none of its resources, and forget them."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cloudenv.aws.names import ACCOUNT_ID
from cloudenv.errors import CloudEnvError
from cloudenv.server.endpoint.proxy import TERRAFORMS

_AN_ACCOUNT = re.compile(rb'"(?:arn|id)":\s*"arn:aws[\w-]*:[\w-]+:[\w-]*:(\d{12}):')
_HAS_RESOURCES = re.compile(rb'"mode":\s*"managed",\s*"type":\s*"aws_')
_A_BACKEND = re.compile(r'(?:^|\{)[ \t]*(?:backend[ \t]+"?(?!local\b)(\w+)"?|(cloud))[ \t]*\{', re.MULTILINE)
_A_COMMENT = re.compile(r"^[ \t]*(?:#.*|//.*|/\*(?s:.*?)\*/)", re.MULTILINE)


def protect_real_state(command: list[str]) -> None:
    """Terraform may be any word of the command, as in `sh -c 'terraform init && terraform apply'`."""
    words = [*command, *re.split(r"[\s;&|()'\"]+", " ".join(command))]
    if not any(Path(each).stem in TERRAFORMS for each in words):
        return
    folder = Path(next(_values(words, "-chdir="), "."))
    recorded = _recorded_backend(folder)
    for kind in (*_declared_backends(folder), recorded.get("type") or "local"):
        if kind != "local":
            raise CloudEnvError(
                f"{folder.resolve()} has a remote backend ({kind}), where Terraform could overwrite a real account's "
                "state. Capture in a copy of the folder with no `backend` or `cloud` block, initialised afresh."
            )
    named = [*_values(words, "-state="), (recorded.get("config") or {}).get("path"), "terraform.tfstate"]
    for state in (
        *(folder / each for each in named if each),
        *folder.glob("terraform.tfstate.d/*/*.tfstate"),
    ):
        if state.is_file() and _may_be_real(state.read_bytes()):
            raise CloudEnvError(
                f"{state} may be the state of a real account, and Terraform would overwrite it. "
                "Capture in a copy of the folder that has no state."
            )


def _values(words: list[str], option: str) -> Iterator[str]:
    return (each.removeprefix(option) for each in words if each.startswith(option))


def _may_be_real(state: bytes) -> bool:
    """Some resources, such as buckets, do not say whose they are."""
    accounts = set(_AN_ACCOUNT.findall(state))
    return accounts != {ACCOUNT_ID.encode()} if accounts else bool(_HAS_RESOURCES.search(state))


def _declared_backends(folder: Path) -> Iterator[str]:
    for path in sorted(each for each in folder.glob("*.tf") if each.is_file()):
        text = _A_COMMENT.sub("", path.read_text("utf-8-sig", "replace"))
        yield from (found[1] or found[2] for found in _A_BACKEND.finditer(text))


def _recorded_backend(folder: Path) -> dict[str, Any]:
    """As `terraform init` left it."""
    try:
        path = folder / os.environ.get("TF_DATA_DIR", ".terraform") / "terraform.tfstate"
        return dict(json.loads(path.read_bytes())["backend"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
