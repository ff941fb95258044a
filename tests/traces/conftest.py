import json

import pytest

from cloudenv.cli import main

RECORDED_ACCOUNT = "444455556666"


@pytest.fixture
def event():
    """Makes CloudTrail events, each a second after the last unless given an eventTime."""
    seconds = iter(range(1_700_000_000, 1_800_000_000))

    def make(source, name, parameters=None, response=None, **fields):
        return {
            "eventVersion": "1.10",
            "eventTime": next(seconds),
            "eventSource": f"{source}.amazonaws.com",
            "eventName": name,
            "awsRegion": "us-east-1",
            "recipientAccountId": RECORDED_ACCOUNT,
            "requestParameters": parameters,
            "responseElements": response,
        } | fields

    return make


@pytest.fixture
def log_file(tmp_path):
    def write(events):
        path = tmp_path / "log.json"
        path.write_text(json.dumps({"Records": events}))
        return path

    return write


@pytest.fixture
def command(capsys):
    """Runs `cloudenv replay` and gives its exit code, stdout and stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["replay", *map(str, arguments)])
        return stopped.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def replayed(command):
    return lambda *arguments: json.loads(command(*arguments, "--json")[1])
