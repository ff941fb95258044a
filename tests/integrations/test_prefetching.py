"""Where the next seeds are known, they are announced."""

import pytest

from cloudenv.agents import Assignment
from cloudenv.evaluation.play import Job
from cloudenv.evaluation.upcoming import announce
from cloudenv.integrations.gymnasium import CloudGymEnv
from cloudenv.models import Options
from cloudenv.tasks.ahead import builders


@pytest.fixture
def announced(monkeypatch):
    seeds = []
    monkeypatch.setattr(builders, "announce", lambda _, more: seeds.extend(more))
    return seeds


def test_gymnasium_announces_the_seed_that_it_will_draw_next(announced):
    env = CloudGymEnv("sandbox")
    env.reset(seed=5)
    assert announced == []
    drawn = [env.reset()[1]["seed"] for _ in range(3)]
    assert announced[:2] == drawn[1:]


@pytest.mark.parametrize(("seeds", "url", "expected"), [(8, None, 8), (7, None, 0), (8, "http://server", 0)])
def test_a_long_run_announces_what_it_will_play_here(announced, seeds, url, expected):
    announce(
        [Job("reference", Assignment("gen-repair-easy", Options(seed=each)), url) for each in range(seeds)]
    )
    assert announced == list(range(expected))
