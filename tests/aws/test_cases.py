"""Model-written cases in which plain moto differs from AWS's documented behaviour."""

import json
import re
from pathlib import Path

import jmespath
import pytest

CASES = json.loads(Path(__file__).with_name("aws-cases.json").read_text())


def filled(payload, aws, results):
    def value(found):
        if found[1] == "ami":
            images = aws("ec2 DescribeImages")["Images"]
            return next(image["ImageId"] for image in images if image["Architecture"] == "x86_64")
        step, _, path = found[1].partition(".")
        return jmespath.search(path, results[int(step)])

    return json.loads(re.sub(r"\$\{([^}]+)\}", value, json.dumps(payload)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, aws):
    results = []
    *setup, (call, payload) = (
        (f"{step['service']} {step['operation']}", step["payload"]) for step in case["steps"]
    )
    for earlier, its_payload in setup:
        results.append(aws(earlier, **filled(its_payload, aws, results)))
    payload, expect = filled(payload, aws, results), case["expect"]
    if "error_code" in expect:
        assert aws.error(call, **payload) == expect["error_code"]
    else:
        assert jmespath.search(expect["path"], aws(call, **payload)) == expect["equals"]
