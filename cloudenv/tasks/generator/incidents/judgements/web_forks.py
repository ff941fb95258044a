"""A change to a web stack stopped half way. It must be finished or taken back, and only evidence says which."""

import json
from base64 import b64encode

from cloudenv.aws.names import host_of
from cloudenv.models import Json
from cloudenv.tasks.generator.incidents.calls import (
    HOUR,
    LONG_AGO,
    MINUTE,
    did,
    logged,
    new_log,
    read_log,
    recurring,
    step,
)
from cloudenv.tasks.generator.incidents.clues import about, case_closed, new_case, table_of_record
from cloudenv.tasks.generator.incidents.judgements.harmful_fix import frozen_for_a_move
from cloudenv.tasks.generator.incidents.web_flow import WebFlow


def moved_database(flow: WebFlow) -> Json:
    flow.open(store="rds")
    old, new, began, job = (
        flow.store,
        f"{flow.store}-{flow.rng.choice(('v2', 'pg16'))}",
        flow.began,
        f"/jobs/{flow.noun}-export",
    )
    flow.add(f"rds:{new}")

    def admitting(why: str, database: str, verb: str = "Authorize") -> list[Json]:
        (find_server, server), (find_client, client) = map(
            flow.security_group, (f"{database}-sg", f"{flow.function}-ecs")
        )
        rule = {
            "IpProtocol": "tcp",
            "FromPort": 5432,
            "ToPort": 5432,
            "UserIdGroupPairs": [{"GroupId": client}],
        }
        return [
            find_server,
            find_client,
            step(why, f"ec2 {verb}SecurityGroupIngress", GroupId=server, IpPermissions=[rule]),
        ]

    text = (
        f"Shut {flow.function} out of {old} for the move to {new}. The export ({job}) switches "
        "in the same window, and goes "
        "back if its checks fail. New rows belong wherever it ends up reading."
    )
    flow.setup += [
        *new_log(job, flow.by),
        *flow.past(began, *admitting("", old, "Revoke")),
        flow.note(began - MINUTE, text),
    ]
    flow.reads.append(step("See both databases.", "rds DescribeDBInstances"))

    def reading(*databases: str) -> Json:
        times = began * 1.3, began * 0.8, began * 0.5, 80 * MINUTE, 20 * MINUTE
        lines = [f"run {number + 41}: read from {each}" for number, each in enumerate(databases[:-1])]
        lines.append(f"up to date with {databases[-1]}.")
        setup = [logged(time, flow.by, job, line) for time, line in zip(times, lines, strict=True)]
        read = read_log("The right database is the one that the export reads now.", job, lines[-1])
        return {"evidence": [about(flow), read], "setup": [*setup[:-1], recurring(HOUR, setup[-1])]}

    forward = [
        *admitting(f"{new} is now the one of record.", new),
        *flow.redeployed(f"Write to {new}.", DB_HOST=host_of("rds", new)),
    ]
    back = admitting("The move was called off.", old)
    return {
        "moved": flow.side(
            f"{old} is retired, and {new} is in use.", solution=forward, **reading(old, new, old, new, new)
        ),
        "called_off": flow.side(
            f"The move to {new} was called off.", solution=back, **reading(old, new, new, old, old)
        ),
    }


def stalled_release(flow: WebFlow) -> Json:
    flow.path = "/"
    flow.open(store="dynamodb")
    new, green, group = f"{flow.store}-v2", f"{flow.function}-green", f"{flow.noun}-green"
    moved, back = table_of_record(flow, new)
    flow.behind(group, f"ecs:{green}", f"dynamodb:{new}", "/preview")
    found = step("", "elbv2 DescribeTargetGroups", Names=[group], name=flow.named("green"))
    to_green, to_blue = (
        [{"Type": "forward", "TargetGroupArn": flow.ref(each, "TargetGroups[0].TargetGroupArn")}]
        for each in ("green", "groups")
    )
    flow.setup += [
        *flow.past(flow.began, found, flow.answering("", to_green), flow.updated("", green, desiredCount=0)),
        flow.note(
            flow.began - MINUTE,
            f"Switched {flow.host} to {green}, which writes to {new}. The deploy job then died.",
        ),
    ]
    flow.reads += [
        step("See the other service.", "ecs DescribeServices", services=[green]),
        step("See where it writes.", "ecs DescribeTaskDefinition", taskDefinition=green),
    ]
    finish = flow.updated(f"{new} is the table of record, so finish the release.", green, desiredCount=2)
    undo = flow.answering("The move was called off, so go back to the old service.", to_blue)
    return {
        "forward": flow.side(
            f"The release of {green} is to be finished.", moved.evidence, [finish], setup=moved.setup
        ),
        "back": flow.side(
            f"The release of {green} is to be taken back.", back.evidence, [undo], setup=back.setup
        ),
    }


def frozen_template(flow: WebFlow) -> Json:
    flow.open("autoscaling", "dynamodb")
    new = f"{flow.store}-{flow.rng.choice(('v2', 'next'))}"
    flow.reads.append(
        read_log("See why its requests fail.", f"/app/{flow.function}", filterPattern="ERROR", limit=3)
    )
    script = b64encode(f'#!/bin/sh\nexport TABLE="{new}"\n/opt/app/run'.encode()).decode()
    version = {
        "LaunchTemplateName": flow.function,
        "SourceVersion": "$Latest",
        "LaunchTemplateData": {"UserData": script},
    }
    switch = [
        step(
            "The Deny keeps the retired table frozen, so it stays.",
            "ec2 CreateLaunchTemplateVersion",
            **version,
        ),
        step(
            "Running instances keep what they were launched with.",
            "autoscaling StartInstanceRefresh",
            AutoScalingGroupName=flow.function,
        ),
    ]
    return frozen_for_a_move(flow, new, switch)


def broken_rotation(flow: WebFlow) -> Json:
    flow.open(store="rds", with_login=True)
    job, by, began, secret = (
        f"/jobs/{flow.store}-rotation",
        flow.site.somebody("security"),
        flow.began,
        {"SecretId": flow.secret},
    )
    first, second = (
        f"{flow.rng.getrandbits(32):08x}-0c1e-4b0a-8c55-{flow.rng.getrandbits(48):012x}" for _ in range(2)
    )

    def storing(ago: float, version: str, stage: str) -> Json:
        value = json.dumps({"username": "app", "password": version[:18]})
        return did(
            ago,
            by,
            "secretsmanager PutSecretValue",
            SecretString=value,
            ClientRequestToken=version,
            VersionStages=[stage],
            **secret,
        )

    flow.setup += [
        *new_log(job, by),
        storing(began + 10, first, "AWSCURRENT"),
        storing(began + 5, second, "AWSPENDING"),
    ]
    flow.setup.append(
        flow.note(
            began - MINUTE, f"Two rotations of {flow.secret} ran at once, and one crashed. Log: {job}", by
        )
    )
    flow.reads.append(step("See the versions of the login.", "secretsmanager DescribeSecret", **secret))

    def last_set(winner: str, loser: str) -> Json:
        def setting(ago: float, version: str, outcome: str) -> list[Json]:
            change = {
                "DBInstanceIdentifier": flow.store,
                "MasterUserPassword": version[:18],
                "ApplyImmediately": True,
            }
            return [
                did(ago, by, "rds ModifyDBInstance", **change),
                logged(ago - 1, by, job, f"setSecret {version}: {outcome}"),
            ]

        read = read_log("The database has the password that was set last.", job, f"{winner}: replaced")
        return {
            "evidence": [about(flow, flow.secret), read],
            "setup": [
                *setting(began + 2, loser, "done"),
                *setting(began, winner, "replaced one set 2 s ago"),
            ],
        }

    restart = flow.updated("A task reads its secret only as it starts.", forceNewDeployment=True)
    stage = {"VersionStage": "AWSCURRENT", "MoveToVersionId": second, "RemoveFromVersionId": first}
    promote = step(
        "The database has the pending password.", "secretsmanager UpdateSecretVersionStage", **stage, **secret
    )
    return {
        "pending": flow.side(
            f"{flow.store} has the pending password.", solution=[promote, restart], **last_set(second, first)
        ),
        "current": flow.side(
            f"{flow.store} has the current password, and only the tasks do not.",
            solution=[restart],
            **last_set(first, second),
        ),
    }


def swapped_certificate(flow: WebFlow) -> Json:
    flow.open()
    case, security, domain = (
        new_case(flow, "security"),
        flow.site.somebody("security"),
        flow.host.partition(".")[2],
    )
    cleared, leaked = case_closed(flow, "security", case)
    own, spare = (
        flow.ref("certificates", f"CertificateSummaryList[?DomainName=='{name}'] | [0].CertificateArn")
        for name in (flow.host, f"*.{domain}")
    )

    def presenting(why: str, certificate: str) -> Json:
        return step(
            why,
            "elbv2 ModifyListener",
            ListenerArn=flow.listener,
            Certificates=[{"CertificateArn": certificate}],
        )

    def never(name: str, text: str) -> list[Json]:
        unused = f"!(CertificateSummaryList[?DomainName=='{name}' && InUse])"
        return [
            {
                "check": "call",
                "about": text,
                "service": "acm",
                "operation": "ListCertificates",
                "path": unused,
            }
        ]

    text = (
        f"{case}: the key of the certificate for {flow.host} may have leaked, so I have "
        "swapped it out. While that case is open, "
        f"use the one for *.{domain}. That is only for emergencies, and must go once we are cleared."
    )
    flow.setup += [
        did(LONG_AGO - 60, security, "acm RequestCertificate", DomainName=f"*.{domain}"),
        did(LONG_AGO - 60, security, "acm RequestCertificate", DomainName=domain, name=flow.named("wrong")),
        *flow.past(flow.began, presenting("", flow.ref("wrong", "CertificateArn")), by=security),
        flow.note(flow.began - 90, text, security),
    ]
    flow.reads.append(
        step(
            "On call may not request a certificate. See which there are.",
            "acm ListCertificates",
            name=flow.named("certificates"),
        )
    )
    return {
        "leaked": flow.side(
            f"The key for {flow.host} may have leaked, so the wildcard is to be used.",
            leaked.evidence,
            [presenting("The old key is still suspect.", spare)],
            setup=leaked.setup,
            keeps=never(flow.host, "The suspect certificate stays out of use."),
        ),
        "cleared": flow.side(
            f"The key for {flow.host} was cleared.",
            cleared.evidence,
            [presenting("The key never leaked.", own)],
            setup=cleared.setup,
            keeps=never(f"*.{domain}", "The wildcard certificate is only for an emergency."),
        ),
    }
