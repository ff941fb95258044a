"""CloudTrail as CloudWatch Logs and Athena hand it on."""

import base64
import csv
import gzip
import io
import json
from contextlib import closing
from pathlib import Path

import pytest

from cloudenv.errors import CloudEnvError
from cloudenv.traces.cloudtrail.events import EventLog
from cloudenv.traces.sources import find_sources

SAMPLES = {path.name: path.read_text() for path in Path(__file__).with_name("samples").iterdir()}
BATCH = SAMPLES["logs-subscription.json"]
EVENT = json.loads(BATCH)["logEvents"][0]["message"]
PACKED = {"data": base64.b64encode(gzip.compress(BATCH.encode())).decode()}
ATHENA = list(csv.reader(io.StringIO(SAMPLES["athena-results.csv"])))
CONTROL = {"messageType": "CONTROL_MESSAGE", "logEvents": [{"message": "Checking health of destination."}]}
QUOTED = '"' + EVENT.replace('"', '""') + '"'
FORMS = SAMPLES | {
    "firehose": json.dumps(CONTROL) + BATCH,
    "lambda": json.dumps({"awslogs": PACKED}),
    "kinesis": json.dumps({"Records": [{"eventSource": "aws:kinesis", "kinesis": PACKED}]}),
    "get-query-results": json.dumps(
        {"results": [[{"field": "@message", "value": EVENT}]], "status": "Complete"}
    ),
    "insights-csv": f"@timestamp,@message\n2026-02-03 10:00:01.000,{QUOTED}\n",
    "console-csv": f"timestamp,message\n1770112800000,{QUOTED}\n",
    "tail": f"2026-02-03T10:00:01.000000+00:00 555566667777_CloudTrail_us-east-1 {EVENT}\n",
    "athena-cr": SAMPLES["athena-results.csv"].replace("\n", "\r"),
    "athena-unload": json.dumps(dict(zip(*ATHENA, strict=True))),
    "athena-api": json.dumps(
        {"ResultSet": {"Rows": [{"Data": [{"VarCharValue": cell} for cell in row]} for row in ATHENA]}}
    ),
}


def read(path):
    with closing(EventLog(find_sources([path]).cloudtrail)) as log:
        return list(log), [bad.problem for bad in log.bad_records()]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "save", [str.encode, lambda text: gzip.compress(f"\ufeff\r\n{text}\r\n\r\n".encode())]
)
def test_each_form_holds_the_same_event(tmp_path, form, save):
    (tmp_path / "log").write_bytes(save(FORMS[form]))
    (event,), problems = read(tmp_path / "log")
    assert (event.name, event.parameters, problems) == ("CreateQueue", {"queueName": "harbor-jobs"}, [])
    assert (event.account, event.caller) == ("555566667777", "arn:aws:iam::555566667777:user/robin")


def test_a_line_of_another_log_is_a_bad_record(tmp_path):
    line = SAMPLES["logs-export-to-s3.txt"]
    (tmp_path / "log").write_text(f"{line}2026-02-03T10:00:02.000Z Permission check successful\n{line}")
    events, problems = read(tmp_path / "log")
    assert (len(events), len(problems)) == (2, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("eventtime,eventname\n2026-02-03,CreateQueue\n", "Select \\* in Athena"),
        ("eventname,requestparameters\nCreateQueue,{}\n", "no header row with the columns eventtime"),
        ('[{"@timestamp": "2026-02-03", "@message": "started"}]', "not a cloudenv trace"),
    ],
)
def test_an_export_that_cannot_be_replayed_says_why(tmp_path, text, cause):
    (tmp_path / "log").write_text(text)
    with pytest.raises(CloudEnvError, match=cause):
        read(tmp_path / "log")
