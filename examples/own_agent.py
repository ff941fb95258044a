"""An agent of your own: PYTHONPATH=examples cloudenv run easy-task-1 --agent own_agent:DenyRemover"""

import json

from cloudenv.agents import SUBMIT


class DenyRemover:
    """Reads a bucket's policy and turns its Deny statements into Allows. Fit for one task only."""

    def __init__(self, assignment):
        self.bucket = {"Bucket": "reports"}

    def act(self, observation):
        last = observation.operation_result
        if last is None:
            return {"service": "s3", "operation": "GetBucketPolicy", "payload": self.bucket}
        if last.operation != "GetBucketPolicy" or last.error:
            return SUBMIT
        policy = json.loads(last.result["Policy"])
        for statement in policy["Statement"]:
            if "report-reader" in json.dumps(statement["Principal"]):
                statement["Effect"] = "Allow"
        return {"service": "s3", "operation": "PutBucketPolicy", "payload": self.bucket | {"Policy": policy}}
