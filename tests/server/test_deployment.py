import runpy
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]


def script(name):
    return runpy.run_path(str(ROOT / "scripts" / name))


def test_the_manifest_matches_the_code():
    assert (ROOT / "openenv.yaml").read_text() == script("manifest.py")["render"](), "Run `make manifest`."


def test_openenv_accepts_the_manifest():
    from openenv.validation.parsers.openenv_yaml import OpenEnvYamlParser

    assert OpenEnvYamlParser().parse(ROOT).name == "cloudenv"


def test_openenv_accepts_the_live_server(server):
    from openenv.cli._validation import validate_running_environment

    report = validate_running_environment(server.url, timeout_s=60)
    assert report["passed"], report


def test_the_staged_space_has_what_push_and_the_dockerfile_need(tmp_path):
    from openenv.cli._cli_utils import validate_env_structure

    script("space.py")["stage"](tmp_path)
    validate_env_structure(tmp_path)
    dockerfile = (tmp_path / "Dockerfile").read_text()
    copied = [
        name for line in dockerfile.splitlines() if line.startswith("COPY") for name in line.split()[1:-1]
    ]
    assert copied
    assert [name for name in copied if not (tmp_path / name).exists()] == []
    front_matter = yaml.safe_load((tmp_path / "README.md").read_text().split("---")[1])
    assert f'"--port", "{front_matter["app_port"]}"' in dockerfile
