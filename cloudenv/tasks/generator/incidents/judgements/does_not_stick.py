"""The obvious fix has no effect, or is undone later."""

import json

from cloudenv.aws.names import arn, role_arn
from cloudenv.models import Json
from cloudenv.tasks.generator.incidents.calls import (
    DAY,
    HOUR,
    LONG_AGO,
    MINUTE,
    POLLING,
    put_policy,
    statement,
    step,
    writing_to,
)
from cloudenv.tasks.generator.incidents.clues import case_closed, new_case, table_of_record
from cloudenv.tasks.generator.incidents.flow import Flow, queue_arn
from cloudenv.tasks.setup.policies import policy_text
from cloudenv.tasks.setup.resources import trust


def pinned_alias(flow: Flow) -> Json:
    flow.start(store="dynamodb")
    new, named = flow.successor_of_its_store(), {"FunctionName": flow.function}
    moved, back = table_of_record(flow, new)
    publish = step(
        "The mapping runs an alias, so the corrected settings need a version.",
        "lambda PublishVersion",
        **named,
    )

    def live(version: int, why: str = "", operation: str = "UpdateAlias") -> Json:
        return step(why, f"lambda {operation}", Name="live", FunctionVersion=str(version), **named)

    through_the_alias = flow.mapping("", FunctionName=f"{flow.function}:live")
    grant, by = put_policy("", flow.role, "new-table", writing_to(new)), flow.site.somebody()
    flow.setup += [
        *flow.past(LONG_AGO - DAY, publish, live(1, operation="CreateAlias"), *through_the_alias),
        *flow.past(flow.began, grant, flow.pointed("", TABLE=new.replace("-", "_")), publish, live(2)),
        *flow.past(flow.began * 0.8, flow.pointed("", TABLE=new), by=by),
        flow.note(flow.began * 0.79, f"Corrected a typo in the settings of {flow.function}.", by),
    ]
    reads = [
        step("See which version runs.", "lambda ListAliases", **named),
        step("See what each has.", "lambda ListVersionsByFunction", **named),
    ]
    return {
        "moved": flow.side(
            f"The alias of {flow.function} pins a typo, and {new} is now right.",
            [*reads, *moved.evidence],
            [publish, live(3, "Run the corrected version."), flow.redriven()],
            setup=moved.setup,
        ),
        "called_off": flow.side(
            f"The alias of {flow.function} pins a typo, and {flow.store} is right again.",
            [*reads, *back.evidence],
            [live(1, "The move was called off, so the version before it is right."), flow.redriven()],
            setup=back.setup,
        ),
    }


def scheduled_revert(flow: Flow) -> Json:
    flow.start()
    name, role, case = f"{flow.noun}-guard", f"{flow.noun}-scheduler", new_case(flow, "budget")
    days = flow.rng.randint(1, 4)
    made = days * DAY + flow.began
    over, standing = case_closed(flow, "budget", case, made)
    trusting = policy_text([trust({"Service": "scheduler.amazonaws.com"})])
    limit = statement("lambda:PutFunctionConcurrency", arn("lambda", f"function:{flow.function}"))
    target = {
        "Arn": "arn:aws:scheduler:::aws-sdk:lambda:putFunctionConcurrency",
        "RoleArn": role_arn(role),
        "Input": json.dumps(flow.shut()["payload"]),
    }
    schedule = {
        "Name": name,
        "ScheduleExpression": f"rate({days * 24} hours)",
        "FlexibleTimeWindow": {"Mode": "OFF"},
        "Target": target,
    }
    by = flow.site.somebody()
    flow.also_named += [name, role]
    flow.setup += [
        *flow.past(
            made + 2,
            step("", "iam CreateRole", RoleName=role, AssumeRolePolicyDocument=trusting),
            put_policy("", role, "limit", limit),
            step("", "scheduler CreateSchedule", **schedule),
        ),
        flow.note(
            made - MINUTE, f"{case}: {flow.noun} are far over budget. They stay stopped while this is open."
        ),
        *flow.past(made - 2 * HOUR, flow.reopened(""), by=by),
        flow.note(
            made - 2 * HOUR - MINUTE, f"{flow.function} had a concurrency of 0, no idea why. Removed it.", by
        ),
    ]
    who = [step("It was removed once and came back. See what sets it.", "scheduler GetSchedule", Name=name)]
    solution = [
        step(
            "Its case is closed, and it would stop the function again.", "scheduler DeleteSchedule", Name=name
        ),
        flow.reopened("Now this will last."),
        flow.redriven(),
    ]
    return {
        "left_over": flow.side(
            f"{name} keeps stopping {flow.function}, for a case that is closed.",
            [*who, *over.evidence],
            solution,
            setup=over.setup,
        ),
        "standing": flow.side(
            f"{name} stops {flow.function}, for a case that is open.",
            [*who, *standing.evidence],
            setup=standing.setup,
        ),
    }


def expiring_grant(flow: Flow) -> Json:
    flow.start(store="dynamodb")
    case, made, polling = (
        new_case(flow, "legal"),
        flow.rng.randint(5, 12) * DAY,
        statement(POLLING, queue_arn(flow.queue)),
    )
    renewed, ending = case_closed(flow, "legal", case, made)
    date = f"${{now.later(Time, `{made + flow.rng.randint(2, 5) * DAY}`)}}"
    for_now = writing_to(flow.store) | {"Condition": {"DateLessThan": {"aws:CurrentTime": date}}}
    text = f"{case}: our right to keep {flow.noun} runs out. Unless that case is cleared, we stop on the day."
    flow.setup += [
        *flow.past(made, put_policy("", flow.role, "pipeline", polling, for_now)),
        flow.note(made - MINUTE, text),
    ]
    flow.symptom = f"The {flow.team} team has heard that {flow.noun} will stop some time this week."
    policy = [step("See what will stop it.", "iam GetRolePolicy", RoleName=flow.role, PolicyName="pipeline")]
    extend = put_policy(
        "The case is cleared, so the date has no reason left.",
        flow.role,
        "pipeline",
        polling,
        writing_to(flow.store),
    )
    return {
        "renewed": flow.side(
            f"The grant of {flow.role} is about to lapse, for no reason that still holds.",
            [*policy, *renewed.evidence],
            [extend],
            setup=renewed.setup,
        ),
        "ending": flow.side(
            f"The grant of {flow.role} is meant to lapse.", [*policy, *ending.evidence], setup=ending.setup
        ),
    }
