"""The environment of a program that must reach the episode, and not the user's own AWS account."""

import json
import os
import re
import shutil
import sysconfig
from collections.abc import Mapping
from pathlib import Path

# Every way that an SDK finds credentials, a profile or an endpoint, and the proxies that would carry a call away.
_WITHHELD = re.compile(r"(AWS|AMAZON|EC2|BOTO)_.*|(HTTPS?|ALL|NO)_PROXY|CLOUDENV_TOKEN", re.IGNORECASE)
# The CLI's usual parts of 8 MiB would not fit in an action.
_SMALL_PARTS = "s3 =\n  multipart_threshold = 5MB\n  multipart_chunksize = 5MB\n"
# For these, version 1 of the AWS CLI puts a real AWS host in place of AWS_ENDPOINT_URL.
_OVERRIDDEN_BY_THE_CLI = {
    "sqs": "2012-11-05",
    "rds": "2014-10-31",
    "docdb": "2014-10-31",
    "neptune": "2014-10-31",
    "emr": "2009-03-31",
    "health": "2016-08-04",
    "s3control": "2018-08-20",  # where every version would put the account's id before the host
}
_NODE_SCRIPT = Path(__file__).with_name("to_the_episode.cjs")


def child_environment(variables: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Files in `folder` stand in for ~/.aws and ~/.boto, with a default profile for `source_profile` to name."""
    files = {
        "AWS_CONFIG_FILE": f"[default]\nregion = {variables['AWS_REGION']}\n{_SMALL_PARTS}",
        "AWS_SHARED_CREDENTIALS_FILE": f"[default]\naws_access_key_id = {variables['AWS_ACCESS_KEY_ID']}\n"
        f"aws_secret_access_key = {variables['AWS_SECRET_ACCESS_KEY']}\n",
        "BOTO_CONFIG": "",
    }
    for name, text in files.items():
        (folder / name.lower()).write_text(text)
    _pin_endpoints(folder / "models", variables["AWS_ENDPOINT_URL"])
    return {
        **{name: value for name, value in os.environ.items() if not _WITHHELD.fullmatch(name)},
        **{name: str(folder / name.lower()) for name in files},
        **variables,
        **_path_to_cloudenv(),
        **_node_options(folder, variables["AWS_ENDPOINT_URL"]),
        "AWS_DATA_PATH": str(folder / "models"),
        "AWS_EC2_METADATA_DISABLED": "true",
        # macOS and Windows also have proxy settings outside the environment.
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
    }


def _node_options(folder: Path, url: str) -> dict[str, str]:
    """No variable holds the JavaScript SDK to the endpoint when a program composes a queue's URL itself."""
    script = folder / _NODE_SCRIPT.name
    script.write_text(_NODE_SCRIPT.read_text().replace('"ENDPOINT"', json.dumps(url)))
    required = f"--require {json.dumps(str(script), ensure_ascii=False)}"
    return {"NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} {required}".strip()}


def _path_to_cloudenv() -> dict[str, str]:
    """For `cloudenv wait`, where the virtual environment is not active. It goes last, so that it hides nothing."""
    if shutil.which("cloudenv"):
        return {}
    return {"PATH": os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])}


def _pin_endpoints(models: Path, url: str) -> None:
    """A service's endpoint rules have the last word on where a call goes, however the CLI was started."""
    rule = {"type": "endpoint", "conditions": [], "endpoint": {"url": url}}
    for service, version in _OVERRIDDEN_BY_THE_CLI.items():
        (models / service / version).mkdir(parents=True)
        rules = {"version": "1.0", "parameters": {}, "rules": [rule]}
        (models / service / version / "endpoint-rule-set-1.json").write_text(json.dumps(rules))
