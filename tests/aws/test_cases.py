"""Model-written cases in which plain moto differs from what AWS documents, or was recorded answering."""

import json
import re
from pathlib import Path

import jmespath
import pytest

from cloudenv import Episode

FILES = "aws-cases.json", "aws-recorded.json"
CASES = [case for name in FILES for case in json.loads(Path(__file__).with_name(name).read_text())]


def filled(payload, aws, results):
    def value(found):
        if found[1] == "ami":
            images = aws("ec2 DescribeImages")["Images"]
            return next(image["ImageId"] for image in images if image["Architecture"] == "x86_64")
        step, _, path = found[1].partition(".")
        return json.dumps(jmespath.search(path, results[int(step)]))[1:-1]  # an ETag has quotes in it

    return json.loads(re.sub(r"\$\{([^}]+)\}", value, json.dumps(payload)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, aws):
    episode, results, expect = Episode("sandbox"), [], case["expect"]
    for number, step in enumerate(case["steps"], 1):
        outcome = episode.step(step | {"payload": filled(step["payload"], aws, results)}).operation_result
        results.append(outcome.result)
        is_expected = number == len(case["steps"]) and "error_code" in expect
        assert (outcome.error and outcome.error.code) == (expect["error_code"] if is_expected else None), (
            outcome
        )
    if "path" in expect:
        assert jmespath.search(expect["path"], results[-1]) == expect["equals"]
