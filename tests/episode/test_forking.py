"""A process can fork whatever its other threads are doing."""

import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager
from random import Random

import highspy
import networkx as nx
import pytest

from cloudenv import CloudEnvError, Episode, plugins
from cloudenv.aws.prices import price_table
from cloudenv.aws.rulebook import Rulebook
from cloudenv.bills.optimiser import SizingNeed, cheapest
from cloudenv.tasks import cache
from tests.helpers import SKIP


class Gate:
    """Stops the first caller, until it is opened."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, result=None):
        if not self.reached.is_set():
            self.reached.set()
            self.opened.wait(30)
        return result

    @contextmanager
    def holding(self, work):
        thread = threading.Thread(target=work)
        thread.start()
        assert self.reached.wait(30)
        try:
            yield
        finally:
            self.opened.set()
            thread.join()


def holds_in_a_child(claim):
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            os._exit(not claim())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def test_while_a_thread_builds_the_same_task(monkeypatch):
    gate, build, usual = Gate(), cache.build, gc.get_threshold()
    monkeypatch.setattr(cache, "build", lambda *arguments: gate(build)(*arguments))

    def reset():
        return Episode("sandbox", start_time="2044-04-04T04:04:04Z")

    gc.set_threshold(701)
    try:
        with gate.holding(reset):
            assert gc.get_threshold()[0] != 701
            assert holds_in_a_child(lambda: not reset().done and gc.get_threshold()[0] == 701)
    finally:
        gc.set_threshold(*usual)


def test_while_a_thread_works_out_a_cached_property(monkeypatch):
    gate = Gate()
    monkeypatch.setattr(nx.MultiDiGraph.adj, "func", lambda _: gate("worked out"))
    with gate.holding(lambda: nx.MultiDiGraph().adj):
        assert holds_in_a_child(lambda: nx.MultiDiGraph().adj == "worked out")


def test_while_a_thread_loads_a_service():
    gate = Gate()
    rulebook = Rulebook((), lambda _: gate(()))
    with gate.holding(lambda: rulebook.load("one")):
        threading.Timer(0.05, gate.opened.set).start()
        assert holds_in_a_child(lambda: gate.opened.is_set() and rulebook.load("other") is None)


def test_while_a_thread_loads_code_that_logs():
    """Python's logging holds its own lock over a fork, and may be imported after cloudenv."""
    script = """
import os, threading, time
from cloudenv.forking import no_fork
import logging

def load():
    with no_fork:
        started.set()
        time.sleep(0.05)
        logging.getLogger("new")

started = threading.Event()
threading.Thread(target=load).start()
started.wait()
if not os.fork():
    print("new" in logging.root.manager.loggerDict)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=20) == b"True\n"


def test_while_a_thread_imports_for_us(tmp_path, monkeypatch):
    gate = Gate()
    (tmp_path / "slow_to_import.py").write_text("import sys; whole = sys.gate(True)")
    monkeypatch.setattr(sys, "gate", gate, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    with gate.holding(lambda: plugins.import_from_here("slow_to_import")):
        threading.Timer(0.05, gate.opened.set).start()
        assert holds_in_a_child(lambda: plugins.import_from_here("slow_to_import").whole)


def packs_a_knapsack(threads=0):
    model, rng = highspy.Highs(), Random(1)
    model.silent()
    model.setOptionValue("threads", threads)
    items = [model.addBinary() for _ in range(25)]
    for _ in range(3):
        model.addConstr(model.qsum(rng.randint(5, 50) * each for each in items) <= 300)
    model.maximize(model.qsum(rng.randint(5, 50) * each for each in items))
    return model.getModelStatus() == highspy.HighsModelStatus.kOptimal


def test_after_a_bill_was_optimised_on_several_threads():
    highspy.Highs.resetGlobalScheduler(True)
    assert packs_a_knapsack(threads=4)  # which stay, as on a machine with eight cores
    cheapest([SizingNeed("m5.large", ["m5.large"], 1)], {}, 0, price_table())
    assert holds_in_a_child(packs_a_knapsack)


def test_an_episode_in_mid_step_is_refused_in_the_child_and_the_others_go_on():
    gate = Gate()
    busy, idle = Episode("sandbox", host_clock=lambda: gate(0)), Episode("sandbox")

    def claim():
        with pytest.raises(CloudEnvError, match="when the process forked"):
            busy.step(SKIP)
        return idle.step(SKIP).step_count == 1

    with gate.holding(lambda: busy.step(SKIP)):
        assert holds_in_a_child(claim)
    assert busy.step(SKIP).step_count == 2
