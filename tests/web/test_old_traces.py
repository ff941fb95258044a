from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["written-by-0.1.0", "addresses-and-sizes-by-0.1.0"])
def test_a_trace_from_before_web_stacks_differs_only_where_they_changed_things(cli, name):
    outcome = cli("replay", Path(__file__).with_name(f"{name}.jsonl.gz"), "--json")
    assert (outcome.code, outcome.json["replays"][0]["verdict"]) == (0, "release")
