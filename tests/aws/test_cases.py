"""Model-written cases in which plain moto differs from what AWS documents, or was recorded answering."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

import jmespath
import pytest

from cloudenv import Episode

FILES = "aws-cases.json", "aws-recorded.json"
CASES = [case for name in FILES for case in json.loads(Path(__file__).with_name(name).read_text())]


def filled(payload, aws, results):
    def value(name):
        if name == "ami":
            images = aws("ec2 DescribeImages")["Images"]
            return next(image["ImageId"] for image in images if image["Architecture"] == "x86_64")
        step, _, path = name.partition(".")
        return jmespath.search(path, results[int(step)])

    whole = re.sub(r'"\$\{([^}]+)\}"', lambda found: json.dumps(value(found[1])), json.dumps(payload))
    return json.loads(re.sub(r"\$\{([^}]+)\}", lambda found: value(found[1]), whole))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, aws):
    """The code `*` is any refusal."""
    episode, results, expect = Episode("sandbox"), [], case["expect"]
    for step in case["steps"]:
        assert not (results and episode.observation.operation_result.error), (
            episode.observation.operation_result
        )
        outcome = episode.step(step | {"payload": filled(step["payload"], aws, results)}).operation_result
        results.append(outcome.result)
    if "error_code" in expect:
        assert (
            fnmatchcase(outcome.error.code, expect["error_code"]) and outcome.error.code != "InternalFailure"
        )
    else:
        assert not outcome.error and jmespath.search(expect["path"], outcome.result) == expect["equals"]
