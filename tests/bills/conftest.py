import pytest

from cloudenv import Episode
from cloudenv.bills.spec import BillSpec, CaseSpec
from cloudenv.tasks.cache import built_task
from cloudenv.tasks.catalog import known_task


class Bill:
    """An episode of one case, which is named shop, beside a host that is plainly too large."""

    def __init__(self, kind, side=None, budget=0, seed=0):
        cases = (
            CaseSpec(kind=kind, name="shop", side=side, seed=seed),
            CaseSpec(kind="oversized_host", name="other"),
        )
        spec = BillSpec(cases=cases, upfront_budget=budget)
        self.task = known_task("gen-bill-easy").model_copy(update={"id": "shop", "bill": spec})
        self.episode, built = Episode(self.task), built_task(self.task)
        self.case, self.changes, self.estate = built.estate.cases[0], built.mends, built.estate

    def __call__(self, call, /, **payload):
        service, operation = call.split()
        return self.step({"service": service, "operation": operation, "payload": payload})

    def step(self, action):
        outcome = self.episode.step(action).operation_result
        assert not outcome.error, outcome.error
        return outcome.result

    def play(self, actions):
        for each in actions:
            self.step(each)
        return self

    def grade(self):
        self("internal Submit")
        return self.episode.grade()

    def harm(self):
        return {each.kind for each in self.episode.grade().violations}


@pytest.fixture
def bill():
    return Bill
