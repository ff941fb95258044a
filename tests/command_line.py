"""Runs `cloudenv` inside the test's process, which saves importing moto for each command."""

import json
from dataclasses import dataclass

import pytest

from cloudenv.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def untimed(self):
        """A run's report without the one field that does not repeat."""
        report = self.json
        for episode in report["episodes"]:
            assert episode.pop("duration") >= 0
        return report


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
