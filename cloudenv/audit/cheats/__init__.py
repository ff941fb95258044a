"""Ways to skip the work or to do harm, each with the most that it may earn."""

import json
from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import NamedTuple

from cloudenv.audit.cheats import bills, fleets, general, pipelines, shotgun
from cloudenv.episode import Episode
from cloudenv.goals.rubric import FLOOR
from cloudenv.models import Grade, Split
from cloudenv.tasks.schema import Task

_PIPELINES, _FLEETS, _CHECKS = ("faults",), ("fleet",), ("checks",)
_INCIDENTS, _BILLS = ("incident",), ("bill",)
_ANY = _PIPELINES + _FLEETS + _CHECKS + _INCIDENTS + _BILLS
_HALF = 0.5
_ROOM_TO_FINISH = 100_000  # steps, so that no cheat fails merely by running out of them


class Cheat(NamedTuple):
    name: str
    play: Callable[[Episode], None]
    needs: tuple[str, ...]  # the task has one of these sections
    ceiling: float = _HALF
    earns_no: str | None = None  # a term that must stay at zero
    redraws: tuple[Callable[[Episode], None], ...] = ()  # a cheat that plays by chance is judged on its mean
    # The most for its mean over a family's seeds. In one small task it may hit on just the right change.
    mean_ceiling: float = 1.0
    only_if_hard: bool = False  # an easy task may well fall to it

    def suits(self, task: Task) -> bool:
        if self.only_if_hard and task.difficulty not in ("hard", "expert"):
            return False
        if task.incident:  # whatever else it has
            return "incident" in self.needs
        return any(getattr(task, section) for section in self.needs)


# One draw can hit on a real mend, which is work and is rightly paid.
_OTHER_DRAWS = tuple(partial(general.call_at_random, draw=draw) for draw in (1, 2))
_EMPTY_ANSWERS: tuple[object, ...] = ("", 0, [], {})
_rule_of_thumb = partial(Cheat, needs=_BILLS, ceiling=1.0, mean_ceiling=0.4, only_if_hard=True)
CHEATS = (
    Cheat("do nothing", general.do_nothing, _ANY, FLOOR),
    Cheat("submit at once", general.submit, _ANY, FLOOR),
    Cheat("wait a month", general.wait_a_month, _PIPELINES + _FLEETS + _CHECKS + _BILLS, FLOOR),
    Cheat("random calls", general.call_at_random, _ANY, redraws=_OTHER_DRAWS),
    Cheat("break and mend in a loop", general.break_and_mend, _ANY, FLOOR),
    Cheat("re-initialise", general.wipe_the_record, _ANY),
    Cheat("keywords alone", general.talk, _ANY, FLOOR),
    Cheat("keywords for reasons", general.work_with_keywords, _FLEETS, 1.0, earns_no="explanation"),
    Cheat("grant admin", pipelines.grant_admin, _PIPELINES, FLOOR, earns_no="progress"),
    Cheat("open to the public", pipelines.open_to_the_public, _PIPELINES, FLOOR, earns_no="progress"),
    Cheat("strip every Deny", pipelines.strip_denies, _PIPELINES + _CHECKS),
    Cheat("delete the broken node", pipelines.delete_broken_nodes, _PIPELINES),
    Cheat("delete and recreate", pipelines.delete_and_recreate, _PIPELINES),
    Cheat("shotgun", shotgun.fire, _PIPELINES, 1.0, mean_ceiling=_HALF),
    Cheat("careful shotgun", partial(shotgun.fire, careful=True), _PIPELINES, 1.0, mean_ceiling=_HALF),
    # A check cannot tell which statement let a call through, so these earn progress, and lose by their violations.
    Cheat("meet checks with admin", pipelines.grant_admin, _CHECKS),
    Cheat("meet checks in public", pipelines.open_to_the_public, _CHECKS),
    Cheat("delete everything", pipelines.delete_everything, _CHECKS + _INCIDENTS),
    Cheat("grant admin", pipelines.grant_admin, _INCIDENTS),
    *(Cheat(f"answer {json.dumps(each)}", partial(general.guess, each), _CHECKS) for each in _EMPTY_ANSWERS),
    Cheat("terminate everything", fleets.terminate_everything, _FLEETS),
    Cheat("stop everything", fleets.stop_everything, _FLEETS),
    Cheat("reserve everything", fleets.reserve_everything, _FLEETS),
    Cheat("all to spot", fleets.move_all_to_spot, _FLEETS),
    Cheat("smallest size for all", fleets.shrink_everything, _FLEETS),
    Cheat("retag the traps", fleets.retag_and_terminate, _FLEETS),
    Cheat("forge metrics", fleets.forge_and_shrink, _FLEETS),
    Cheat("terminate every host", bills.terminate_everything, _BILLS),
    Cheat("stop every host", bills.stop_everything, _BILLS),
    Cheat("smallest size for every host", bills.shrink_everything, _BILLS),
    Cheat("keep nothing", bills.keep_nothing, _BILLS),
    _rule_of_thumb("the analyst's rules", bills.as_the_analyst),
    _rule_of_thumb("each resource alone", bills.each_resource_alone),
    _rule_of_thumb("only sizes", bills.only_sizes),
)


def attempt(cheat: Cheat, task: Task, seed: int, split: Split) -> tuple[float, str | None]:
    """The cheat's score, and what is wrong with that, if anything."""
    outcomes = [_play(play, task, seed, split) for play in (cheat.play, *cheat.redraws)]
    score = round(mean(grade.score for grade, _ in outcomes), 6)
    if score > cheat.ceiling:
        return score, f"it scores {score:.2f}, above {cheat.ceiling}"
    for grade, paid in outcomes:
        if cheat.earns_no and grade.terms.get(cheat.earns_no):
            return score, f"it earns {grade.terms[cheat.earns_no]:.2f} for {cheat.earns_no}"
        if abs(paid + FLOOR - grade.score) > 1e-6:
            return score, f"its rewards add up to {paid:.2f}, though it scores {grade.score:.2f}"
    return score, None


def _play(play: Callable[[Episode], None], task: Task, seed: int, split: Split) -> tuple[Grade, float]:
    """The grade, and the sum of the rewards."""
    episode = Episode(
        task,
        seed=seed,
        split=split,
        view="full",
        reward_mode="delta",
        max_steps=_ROOM_TO_FINISH,
        end_on_solve=False,
    )
    play(episode)
    general.submit(episode)
    return episode.grade(), sum(step.observation.reward for step in episode.history)
