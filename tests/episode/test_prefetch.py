"""Seeds that are announced are built in another process, and their episodes are the same."""

import os
import signal
from itertools import count

import pytest

import cloudenv
from cloudenv import CloudEnvError, Episode, TaskError, reference_actions
from cloudenv.models import Options
from cloudenv.tasks import ahead, cache, catalog
from cloudenv.tasks.lru import LruCache
from cloudenv.tasks.orders import order_for
from cloudenv.tasks.upcoming import AHEAD, Upcoming

TASK = "gen-repair-easy"


def order(seed, task=TASK):
    return order_for(task, Options(seed=seed))


def played(**options):
    episode = Episode(TASK, episode_id="same", **options)
    seen = [episode.observation, *map(episode.step, reference_actions(TASK, options["seed"], "test"))]
    return [each.model_dump_json() for each in (*seen, episode.grade())]


def test_a_prefetched_episode_is_neither_generated_nor_built_here_and_is_the_same(monkeypatch):
    options = {"split": "test", "start_time": "2031-02-03T04:05:06Z"}
    cloudenv.prefetch(TASK, [7001], wait=True, **options)
    with monkeypatch.context() as patch:
        patch.delattr(cache, "build")
        patch.delattr(catalog, "_generate")
        assert Episode(TASK, seed=7001, **options).options.seed == 7001
    prefetched = played(seed=7001, **options)
    monkeypatch.setattr(cache, "built_tasks", LruCache())
    monkeypatch.setattr(catalog, "seeded_tasks", LruCache())
    assert played(seed=7001, **options) == prefetched


def test_an_error_is_raised_by_the_reset(task_file):
    path = task_file(
        format=2,
        setup=[{"service": "sqs", "operation": "CreateQueue"}],
        checks=[{"check": "answer", "equals": 1}],
    )
    cloudenv.prefetch(path, wait=True)
    with pytest.raises(TaskError, match=r"own\.yaml: setup.*QueueName"):
        Episode(path)


def test_a_task_with_the_users_own_check_is_not_sent(task_file):
    assert order(0, task_file(format=2, checks=[{"check": "Answer", "equals": 1}])).can_be_sent
    assert not order(0, task_file(format=2, checks=[{"check": "mine"}])).can_be_sent


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"task": "gen-repair-eazy"}, "Unknown task"),
        ({"seeds": 5}, "seeds: give a list or a range, not 5"),
        ({"seeds": [1, -1]}, "seed: .*not -1"),
        ({"seeds": [True]}, "seed: .*not True"),
        ({"seeds": count()}, "at most 100,000"),
        ({"split": "dev"}, "split: "),
        ({"start_time": "now"}, "cannot be built ahead"),
    ],
)
def test_a_bad_argument_is_refused_at_once(arguments, cause):
    with pytest.raises(CloudEnvError, match=cause):
        cloudenv.prefetch(**{"task": TASK, **arguments})


def test_builders_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("CLOUDENV_BUILDERS", "0")
    cloudenv.prefetch(TASK, [7002], wait=True)
    assert not order(7002).is_built
    monkeypatch.setenv("CLOUDENV_BUILDERS", "-1")
    with pytest.raises(CloudEnvError, match="CLOUDENV_BUILDERS must be a number"):
        cloudenv.prefetch(TASK, [7002])


@pytest.mark.parametrize(
    "program",
    [
        "raise SystemExit",
        "import os; print('cloudenv builder ready', flush=True); os.read(0, 1); os._exit(9)",
        "import os; print('cloudenv builder ready', flush=True); __import__('time').sleep(60)",
    ],
    ids=["at the start", "in a build", "stuck"],
)
def test_builders_that_keep_failing_are_given_up_and_nobody_waits_for_them(program, monkeypatch, caplog):
    monkeypatch.setattr("cloudenv.tasks.builder._PROGRAM", program)
    monkeypatch.setattr("cloudenv.tasks.builder._PATIENCE_SECONDS", 0.1)
    builders = ahead.Builders()
    builders.announce(order(0), range(7010, 7020))
    for promise in filter(None, [builders.hurry(order(seed)) for seed in range(7020, 7030)]):
        assert promise.result(30) is None
    builders.wait_until_idle()
    assert builders.hurry(order(7030)) is None
    assert "resets build in place" in caplog.text
    builders.stop()


def test_a_forked_child_does_not_wait_for_its_parents_builder():
    promise = ahead.builders.hurry(order(7003))
    if not (child := os.fork()):
        try:
            signal.alarm(30)
            os._exit(Episode(TASK, seed=7003).done)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    promise.result(60)
    assert order(7003).is_built


def taken(upcoming):
    return [(each.source, each.seed) for each in iter(upcoming.take, None)]


def test_building_stays_a_bounded_way_ahead_and_tasks_share_it():
    upcoming, other, half = Upcoming(), "gen-fleet-easy", AHEAD // 2
    for task in (TASK, other):
        upcoming.add(order(0, task), range(1000))
    assert taken(upcoming) == [(task, seed) for task in (TASK, other) for seed in range(half)]
    assert upcoming.reached(order(1, other))
    assert taken(upcoming) == [(other, half)]


def test_skipped_seeds_do_not_hold_up_later_ones():
    upcoming = Upcoming()
    upcoming.add(order(0), range(1000))
    taken(upcoming)
    upcoming.reached(order(500))
    assert (TASK, 501) in taken(upcoming)
