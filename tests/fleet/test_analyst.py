from cloudenv import Episode
from cloudenv.agents import SUBMIT
from cloudenv.agents.analyst import Analyst, briefing
from cloudenv.models import CloudObservation


def test_the_briefing_shows_the_arithmetic_and_each_objection(play):
    text = briefing(play("fleet-review").episode.observation)
    assert "cms-server|m5.2xlarge|32%|80%|3.20|12.8|m5.xlarge|64.0%" in text
    for objection in (
        "it is needed by public-api, message-bus",
        "it is deprecated",
        "it keeps state on ebs-308",
    ):
        assert f"no: {objection}" in text


def test_the_briefing_advises_on_the_tasks_levers_and_on_what_is_left(play):
    player = play("reserved-planning")
    assert "- reserve:" in briefing(player.episode.observation)
    assert "spot" not in briefing(player.episode.observation)
    assert "|yes|reserve|$113.90" in briefing(player.episode.observation)
    player.as_analyst()
    assert "$" not in briefing(player.episode.observation)


def test_the_analyst_goes_by_the_observation_alone(play):
    observed = play("unused-volumes").episode.observation.model_dump()
    for volume in observed["fleet"]["volumes"]:
        volume["critical"] = volume["name"] != "ebs-109"
    observation, analyst = CloudObservation(**observed), Analyst()
    assert analyst.act(observation)["reasoning"].startswith("ebs-109 ")
    assert analyst.act(observation) == SUBMIT


def test_with_no_fleet_table_there_is_nothing_to_analyse():
    observation = Episode("rightsize", view="blind").observation
    assert (briefing(observation), Analyst().act(observation)) == ("", SUBMIT)
