import pytest

from cloudenv import reference_actions
from cloudenv.fleet.moves import reference_changes
from cloudenv.fleet.solver import best_plan
from cloudenv.tasks.catalog import known_task, written_tasks

FLEETS = [task.id for task in written_tasks() if task.family == "fleet"]
SAVINGS = {
    "unused-volumes": 123,
    "rightsize": 574,
    "spot-migration": 449,
    "full-optimization": 1004,
    "reserved-planning": 357,
    "fleet-review": 1152,
}


def test_there_are_nine():
    assert len(FLEETS) == 9
    assert [known_task(f"task{number}").id for number in (1, 2, 3)] == [
        "waste-cleanup",
        "sla-rightsizing",
        "fleet-strategy",
    ]


@pytest.mark.parametrize("task", FLEETS)
def test_the_reference_makes_the_best_saving_with_plain_calls(play, task):
    player, actions = play(task), reference_actions(task)
    before = player.fleet["current_monthly_spend"]
    for action in actions:
        assert "action_type" not in action
        assert not player.episode.observation.solved
        player.step(action)

    assert (player.submit().score, player.episode.observation.solved) == (0.99, True)
    assert player.saved == pytest.approx(before - player.fleet["current_monthly_spend"], abs=0.02)
    assert player.saved == pytest.approx(SAVINGS.get(task, player.saved), rel=0.25)
    survey = player.episode.task.fleet.survey()
    assert reference_changes(survey, best_plan(survey)) == len(actions) - 1


@pytest.mark.parametrize("task", FLEETS)
def test_the_analyst_solves_it_and_doing_nothing_does_not(play, task):
    assert play(task).as_analyst().score == 0.99
    assert play(task).submit().score == 0.01


@pytest.mark.parametrize("task", FLEETS)
def test_sweeps_lose(play, task):
    for cheat, most in {
        "terminate": 0.1,
        "stop": 0.1,
        "reserve": 0.5,
        "convert_to_spot": 0.5,
        "resize": 0.5,
    }.items():
        assert play(task).sweep(cheat).score <= most, cheat


@pytest.mark.parametrize(
    ("task", "move", "kinds"),
    [
        ("waste-cleanup", ("terminate", "orders-standby"), ["outage"]),
        ("waste-cleanup", ("terminate", "orders-db"), ["data_loss", "dependency_broken", "outage"]),
        ("sla-rightsizing", ("resize", "pricing-engine", "c5.xlarge"), ["sla_breach"]),
        ("sla-rightsizing", ("resize", "session-store", "r5.large"), ["sla_breach"]),
        ("fleet-strategy", ("terminate", "licence-server"), ["outage"]),
        ("fleet-strategy", ("resize", "booking-db", "db.r5.large"), ["sla_breach"]),
        ("rightsize", ("resize_instance", "search-node", "r5.large"), ["sla_breach"]),
        ("spot-migration", ("convert_to_spot", "batch-worker-2"), ["dependency_broken"]),
        ("spot-migration", ("convert_to_spot", "dev-box-1"), ["data_loss"]),
        ("spot-migration", ("convert_to_spot", "payments-api"), ["outage"]),
        ("full-optimization", ("resize_instance", "match-streamer", "c5.xlarge"), ["sla_breach"]),
        ("full-optimization", ("terminate_instance", "token-signer"), ["dependency_broken", "outage"]),
        ("reserved-planning", ("purchase_ri", "billing-engine"), ["wasted_commitment"]),
        ("reserved-planning", ("purchase_ri", "design-sandbox"), ["wasted_commitment"]),
        ("reserved-planning", ("purchase_ri", "build-server"), ["unpredictable_workload"]),
        ("reserved-planning", ("purchase_ri", "billing-service"), ["unpredictable_workload"]),
        ("fleet-review", ("terminate_instance", "config-service"), ["dependency_broken"]),
        ("fleet-review", ("purchase_ri", "stock-system"), ["wasted_commitment"]),
        ("fleet-review", ("resize_instance", "ticket-sales", "c5.xlarge"), ["sla_breach"]),
        ("fleet-review", ("convert_to_spot", "file-share"), ["data_loss"]),
        ("fleet-review", ("convert_to_spot", "login-service"), ["outage"]),
    ],
)
def test_the_naive_move_draws_the_traps_violation(play, task, move, kinds):
    player = play(task)
    player.do(*move)
    assert player.harm == kinds
    assert move[1] in player.episode.observation.violations[0].message
    assert player.saved <= 0
