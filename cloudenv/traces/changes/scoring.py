"""What changed in objectives, in the checks of connections, and in the score."""

from cloudenv.traces.changes.change import (
    OUTCOME,
    SCORE_FIELDS,
    STATE,
    WORDING,
    Change,
)
from cloudenv.traces.changes.conditions import (
    connects,
    credits_a_reason_anew,
    fails_as,
    is_part_way_through_a_repair,
    was_judged_by_older_rules,
)

_VERDICT = (*SCORE_FIELDS, "current_pipeline_state.paths", "fleet")
_STAGES = "An API's clients now reach only what is deployed to their stage."
_NO_SOURCE = "EventBridge no longer meets a source condition in the policy of a topic's key."

SCORING_CHANGES = (
    Change(3, "The objective states the rules that the score now applies.", ("objective",)),
    Change(2, "Violations and reasons are put in other words.", WORDING),
    Change(
        2,
        "Progress is now shared among the faults, and then among each one's checks.",
        ("reward",),
        when=is_part_way_through_a_repair,
    ),
    Change(
        2,
        "The score now judges behaviour: it finds more harm, and accepts more fixes.",
        _VERDICT,
        when=was_judged_by_older_rules,
    ),
    Change(2, _STAGES, _VERDICT, when=fails_as("has not been deployed|is deployed to stage")),
    Change(
        2,
        _STAGES,
        OUTCOME,
        "apigateway (Get|Create|Update|Delete)(Stage|Deployment)s?",
        when=connects("apigateway", "lambda"),
    ),
    Change(2, _STAGES, (f"{STATE}.nodes.config.settings.stages",), when=connects("apigateway", "lambda")),
    Change(2, _NO_SOURCE, _VERDICT, when=fails_as(r"Service: events\S* .* perform: kms:")),
    Change(
        2,
        "A short visibility timeout now repeats messages, and stops none.",
        ("current_pipeline_state.edges.delivers", "current_pipeline_state.paths"),
        when=fails_as("delivered again"),
    ),
    Change(
        2,
        "A reason's fact must now justify its lever, in more wordings.",
        ("reward",),
        when=credits_a_reason_anew,
    ),
)
