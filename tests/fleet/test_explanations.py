import pytest

STUFFING = "idle unused unattached waste cost savings delete terminate resize because therefore cpu sla"


@pytest.mark.parametrize(
    "reason",
    [
        "ebs-001 is unattached, so deleting it saves $50 a month.",
        "Deleting ebs-001 because it is not attached to any instance.",
        "{id} has been unused for 310 days. Removing it saves money.",
        "Unattached volume ebs-001 (500 GB, $50.00/mo): pure waste, safe to delete",
        "ebs-001 is idle, unattached and costs $600 a year, which is why I deleted it.",
    ],
)
def test_a_sound_reason_earns_credit(play, reason):
    player = play("waste-cleanup")
    player.do("delete_volume", "ebs-001", reasoning=reason.format(id=player.id("ebs-001")))
    assert player.submit().terms["explanation"] == 1


@pytest.mark.parametrize(
    "reason",
    [
        None,
        "It is unattached, so deleting it saves $50 a month.",
        "Deleting ebs-001 because I want to.",
        "ebs-001 is unattached.",
        "ebs-001 is unattached, so deleting it saves $80 a month.",
        "ebs-001 is unattached and 200 GB, so delete it.",
        "ebs-001 is steady, so delete it.",
        "ebs-001 is not idle, so delete it.",
        "ebs-001 is unattached, so move it to spot.",
        "ebs-002 is 200 GB, so delete it.",
        f"ebs-001 {STUFFING}",
        f"ebs-001 is {STUFFING.replace(' ', ', ')} $50",
        "ebs-001 is unattached, so delete it. " * 3,
    ],
)
def test_an_unsound_reason_earns_nothing(play, reason):
    player = play("waste-cleanup")
    player.do("delete_volume", "ebs-001", reasoning=reason)
    assert player.submit().terms["explanation"] == 0


@pytest.mark.parametrize(
    "sentence",
    ["{} is idle, so removing it saves money.", "ebs-001 and campaign-site are idle, so I remove them."],
)
def test_one_sentence_repeated_earns_nothing(play, sentence):
    player = play("waste-cleanup")
    for name in ("ebs-001", "campaign-site"):
        player.do("terminate", name, reasoning=sentence.format(name))
    assert player.submit().terms["explanation"] == 0


def test_submit_can_explain_everything_and_the_credit_is_a_mean(play):
    player = play("waste-cleanup")
    for name in ("ebs-001", "campaign-site", "survey-db", "webinar-ip"):
        player.do("terminate", name)
    grade = player.submit(
        "I terminated campaign-site since its CPU peaks at 2.1%. Nothing depends on it.\n"
        "survey-db stayed below 5% CPU, so I deleted it.\n"
        "ebs-001 is 900 GB, so I deleted it. In total this saves $327."
    )
    assert (grade.terms["explanation"], grade.score) == (0.5, 0.95)


def test_a_reason_may_be_given_with_each_call_of_a_resize(play):
    player = play("sla-rightsizing")
    id = player.id("report-builder")
    reason = f"{id} peaks at 34% on 8 vCPUs, so on m5.xlarge it reaches 68%, under its 75% SLA."
    resize = {"InstanceType": {"Value": "m5.xlarge"}}
    for operation, payload in (
        ("StopInstances", {}),
        ("ModifyInstanceAttribute", resize),
        ("StartInstances", {}),
    ):
        player.step(
            {
                "service": "ec2",
                "operation": operation,
                "instance_id": id,
                "payload": payload,
                "intent": reason,
            }
        )
    assert player.submit(reason).terms["explanation"] == 1
