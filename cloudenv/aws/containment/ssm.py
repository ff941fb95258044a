"""AWS's public parameters, read in place."""

import re
from functools import cache
from typing import Any

from moto.ssm import models

from cloudenv.aws.emulator.patches import Patches
from cloudenv.aws.emulator.world import outside_episodes
from cloudenv.aws.names import START_TIME
from cloudenv.aws.stock_images import nearest_stock_image

patches = Patches()

_TOO_MANY = "moto would copy tens of thousands of AWS's public parameters into the account."
_TREES = {
    "/aws/service/global-infrastructure/regions": "regions.json",
    "/aws/service/global-infrastructure/services": "services.json",
    "/aws/service/ecs/optimized-ami": "ecs/optimized_amis/{region}.json",
    "/aws/service/ami-amazon-linux-latest": "ami-amazon-linux-latest/us-east-1.json",  # alike but for the ids
}
_IMAGE_ID = re.compile(r"\bami-[0-9a-f]{8,17}\b")


@cache
def _published(file: str) -> dict[str, str]:
    try:
        with outside_episodes():
            tree = models.load_resource(f"ssm/resources/{file}")
            listed = tree if isinstance(tree, list) else models.convert_to_params(tree)
            return {each["Name"]: each["Value"] for each in listed}
    except FileNotFoundError:
        return {}


def _tree_with(parameters: Any, path: str | None) -> dict[str, str] | None:
    file = next((file for root, file in _TREES.items() if (path or "").startswith(root)), None)
    return None if file is None else _published(file.format(region=parameters.region_name))


@patches.override(models.ParameterDict, "__contains__", reason=_TOO_MANY)
def _has(original: Any, self: Any, name: str) -> Any:
    tree = _tree_with(self, name)
    return original(self, name) if tree is None else name in tree


@patches.override(models.ParameterDict, "__getitem__", reason=_TOO_MANY)
def _versions(original: Any, self: Any, name: str) -> Any:
    tree = _tree_with(self, name)
    if tree is None:
        return original(self, name)
    if name not in tree:
        return []
    unset = dict.fromkeys(("description", "allowed_pattern", "keyid"))
    fixed = {"parameter_type": "String", "last_modified_date": START_TIME, "version": 1, "data_type": "text"}
    value = _IMAGE_ID.sub(nearest_stock_image(self.region_name, name), str(tree[name]))  # one that launches
    return [models.Parameter(account_id=self.account_id, name=name, value=value, **fixed, **unset)]


@patches.override(models.ParameterDict, "get_keys_beginning_with", reason=_TOO_MANY)
def _names_under(original: Any, self: Any, path: str, recursive: bool) -> Any:
    tree = _tree_with(self, path)
    if tree is None:
        return original(self, path, recursive)
    return [name for name in tree if name.startswith(path) and (recursive or "/" not in name[len(path) :])]
