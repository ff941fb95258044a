"""How `cloudenv replay` scales: time and peak memory at 100,000 events, as ratios to 10,000.

    python benchmarks/replay.py [SMALL LARGE]

The log is one gzipped `Records` file, out of order, of an account with a fixed set of resources: reads,
changes, calls that failed, and events that are skipped. Each size runs in a process of its own.
"""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ACCOUNT = "444455556666"
RESOURCES_OF_EACH_TYPE = 20


def calls(n: int) -> list[tuple[int, str, str, dict[str, object], str | None]]:
    """Each call's weight, source, name, parameters and error, for the nth resource of its type."""
    queue = f"https://sqs.us-east-1.amazonaws.com/{ACCOUNT}/queue-{n}"
    key = f"arn:aws:kms:us-east-1:{ACCOUNT}:key/{n:08}-0000-4000-8000-000000000000"
    role = f"arn:aws:iam::{ACCOUNT}:role/role-{n}"
    volumes = {"items": [{"volumeId": f"vol-{n:017x}"}]}
    return [
        (20, "kms", "Encrypt", {"keyId": key}, None),
        (20, "sts", "GetCallerIdentity", {}, None),
        (10, "sts", "AssumeRole", {"roleArn": role, "roleSessionName": "session"}, None),
        (15, "secretsmanager", "GetSecretValue", {"secretId": f"secret-{n}"}, None),
        (10, "ec2", "DescribeVolumes", {"volumeSet": volumes}, None),
        (10, "sqs", "SetQueueAttributes", {"queueUrl": queue, "attributes": {"DelaySeconds": "5"}}, None),
        (5, "s3", "GetBucketPolicy", {"bucketName": f"bucket-{n}", "policy": ""}, "NoSuchBucketPolicy"),
        (1, "iam", "DeleteUser", {"userName": f"user-{n}"}, "NoSuchEntityException"),
        (9, "kafka", "ListClusters", {}, None),
    ]


def write_log(path: Path, events: int) -> None:
    chance = random.Random(0)
    with gzip.open(path, "wt") as file:
        file.write('{"Records": [')
        for number in range(events):
            choices = calls(chance.randrange(RESOURCES_OF_EACH_TYPE))
            ((_, source, name, parameters, error),) = chance.choices(choices, [each[0] for each in choices])
            event = {
                "eventTime": 1_700_000_000 + chance.randrange(events // 5),
                "eventSource": f"{source}.amazonaws.com",
                "eventName": name,
                "awsRegion": "us-east-1",
                "recipientAccountId": ACCOUNT,
                "requestParameters": parameters,
                "errorCode": error,
            }
            file.write(("," if number else "") + json.dumps(event))
        file.write("]}")


def measure(events: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        log = Path(folder, "log.json.gz")
        write_log(log, events)
        command = [sys.executable, "-m", "cloudenv", "replay", str(log), "--json"]
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        # Only the totals: the next child would start with this process's memory.
        totals = json.loads(output.read(500).partition(', "replays"')[0] + "}")
    if status or totals["events"] != events or totals["differed"]:
        sys.exit(f"The replay went wrong: {totals}")
    seconds, megabytes = (
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )
    print(f"{events:>9,} events  {seconds:7.1f} s CPU  {megabytes:6.0f} MB peak")
    return seconds, megabytes


if __name__ == "__main__":
    small, large = map(int, sys.argv[1:] or (10_000, 100_000))
    (small_time, small_memory), (large_time, large_memory) = measure(small), measure(large)
    print(
        f"{large / small:.0f}x the events: {large_time / small_time:.1f}x the time, "
        f"{large_memory / small_memory:.2f}x the memory"
    )
