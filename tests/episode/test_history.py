import copy
import errno
import gc
import json
import os
import pickle
import tracemalloc

import pytest

import cloudenv
from cloudenv import Episode, history, overflow
from cloudenv.aws import call_history, journal

SIZE = 200_000


def call(service, operation, **payload):
    return {"service": service, "operation": operation, "payload": payload}


def put(number):
    return call("s3", "PutObject", Bucket="big", Key="k", Body=str(number).ljust(SIZE, "x"))


def get(number):
    return call("s3", "GetObject", Bucket="big", Key="k", Range=f"bytes={number}-")


@pytest.fixture
def episode(monkeypatch):
    monkeypatch.setattr(history, "BYTES_IN_MEMORY", SIZE // 2)
    monkeypatch.setattr(journal, "_MOST_BYTES", SIZE)
    episode = Episode("sandbox")
    for action in (call("s3", "CreateBucket", Bucket="big"), put(0), get(0)):
        episode.step(action)
    return episode


@pytest.mark.parametrize("action", [put, get])
def test_large_steps_do_not_stay_in_memory_even_along_a_chain_of_forks(episode, action):
    tracemalloc.start()
    try:
        for number in range(20):
            episode = episode if number % 10 else episode.fork()
            assert episode.step(action(number)).operation_result.status == "success"
        gc.collect(1)
        assert tracemalloc.get_traced_memory()[0] < 8 * SIZE
    finally:
        tracemalloc.stop()


def test_a_step_on_disk_acts_as_any_other(episode, tmp_path):
    seen = episode.step(put(1), thought=3).model_copy(deep=True)
    episode.step(get(0))
    for copied in (episode, episode.fork(), copy.deepcopy(episode), pickle.loads(pickle.dumps(episode))):
        action, observation = step = copied.history[3]
        assert (action, observation, step.thought) == (put(1), seen, 3)
        assert step == (step[0], step[-1]) == (step.action, step.observation) == (put(1), seen)
        assert step._replace(action={}) == ({}, seen)
        assert copied.history[2].observation.operation_result.result["Body"] == put(0)["payload"]["Body"]
    episode.save(path := tmp_path / "run.jsonl")
    assert [step.action for step in cloudenv.replay(path).history] == [
        step.action for step in episode.history
    ]


def test_a_large_configuration_goes_to_disk_too(episode):
    def tags(letter):
        return [{"Key": f"{letter}{number}", "Value": f"{number}".ljust(250, letter)} for number in range(9)]

    episode._history_room = episode._history_room._replace(room=0)
    for letter in "ab":
        episode.step(call("s3", "PutBucketTagging", Bucket="big", Tagging={"TagSet": tags(letter)}))
        episode.step(call("s3", "ListBuckets"))
    assert episode._history_room.has_moved_a_node
    states = [step.observation.current_pipeline_state for step in episode.history[3:]]
    assert [next(iter(state.nodes[0].config["tags"])) for state in states] == ["a0", "a0", "b0", "b0"]


def test_equal_bytes_are_kept_once_and_a_file_goes_with_its_last_user(monkeypatch):
    monkeypatch.setattr(overflow, "_store", overflow._Store())
    first, second = overflow.put_aside(b"one"), overflow.put_aside(b"two")
    assert overflow.put_aside(b"one") is first and (first.read(), second.read()) == (b"one", b"two")
    stream = first._file.stream
    del first, second
    assert stream.closed


def test_with_no_room_on_disk_nothing_is_lost(episode, monkeypatch, caplog):
    def full(self, data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(overflow._File, "append", full)
    episode.step(put(77))
    assert episode.history[-1].action == put(77) and "No space left" in caplog.text


def test_the_accounts_own_history_counts_its_latest_calls_too(monkeypatch):
    monkeypatch.setattr(call_history, "MOST_BYTES", 2**21)
    calls, request = call_history.CallHistory(), call_history.pack(json.dumps("x" * 100_000))
    for second in range(60):
        calls = calls.plus(second, *[""] * 8, None, request, b"")
    assert len(list(calls.newest_first(0, 60))) == 16  # a reel of 11, and 5 since
    assert call_history.kept_message("x" * SIZE) == "A message of 200,000 characters."
