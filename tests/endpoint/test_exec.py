import json
import os
import pty
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from cloudenv import Episode
from cloudenv.cli import main
from cloudenv.server.endpoint.child import MAX_REPORT_BYTES, run_against

EXAMPLES = Path(__file__).parents[2] / "examples"
# Should the CLI ever choose a real host, its request goes to the episode as a proxy, and no further.
FENCED = 'export https_proxy="$AWS_ENDPOINT_URL"; '
DEFINE_CALL = (
    'call() { "$PYTHON" -S -c \'import http.client, os; e = os.environ; '
    'c = http.client.HTTPConnection(e["AWS_ENDPOINT_URL"][7:]); '
    'c.request("GET", "/?AWSAccessKeyId=" + e["AWS_ACCESS_KEY_ID"]); print(c.getresponse().read())\'; }; '
)


@pytest.fixture
def run(capfd):
    """Runs `cloudenv exec` with a shell script, and gives its exit status, stdout and stderr."""

    def run(*arguments, script=None):
        with pytest.raises(SystemExit) as exit:
            main(["exec", *map(str, arguments), *(["--", "sh", "-c", FENCED + script] if script else [])])
        return (exit.value.code, *capfd.readouterr())

    return run


def actions_in(trace):
    return [json.loads(line)["action"] for line in trace.read_text().splitlines()[1:]]


def test_plain_aws_commands_solve_hard_task_1(run, aws_cli, tmp_path, capfd):
    trace = tmp_path / "run.jsonl"
    status, out, err = run(
        "hard-task-1", "--json", "--out", trace, script=str(EXAMPLES / "solve-hard-task-1.sh")
    )

    grade = json.loads(out.splitlines()[-1])
    assert (status, grade["score"], grade["solved"]) == (0, 0.99, True), err
    assert "order.created" in out  # It went on after the fix, and saw its test event arrive.
    assert "old queue" in actions_in(trace)[-1]["reasoning"]
    with pytest.raises(SystemExit, match="0"):
        main(["replay", str(trace), "--json"])
    assert json.loads(capfd.readouterr().out)["score"] == 0.99


def test_plain_aws_commands_work_an_incident_as_the_operator(run, aws_cli, tmp_path, capfd):
    trace, script = tmp_path / "run.jsonl", str(EXAMPLES / "solve-stuck-orders.sh")
    status, out, err = run(EXAMPLES / "stuck-orders.yaml", "--json", "--out", trace, script=script)

    grade = json.loads(out.splitlines()[-1])
    assert (status, grade["score"], grade["solved"]) == (0, 0.99, True), err
    story = ["assumed-role/on-call/", "\tALARM", "shipments-v2", "\tdeploy\tUpdateFunctionConf", "\tOK"]
    assert re.search(".*".join(story), out, re.DOTALL), out
    assert {state for state, number in grade["ledger"].items() if number} == {"once", "late"}
    with pytest.raises(SystemExit, match="0"):
        main(["replay", str(trace), "--json"])
    assert json.loads(capfd.readouterr().out)["score"] == 0.99


def test_the_cli_syncs_files_and_assumes_a_role_from_a_profile(run, aws_cli, tmp_path):
    (tmp_path / "up").mkdir()
    files = {"a b+é.txt": b"text\r\n", "image.bin": bytes(range(256)) * 2**15}
    for name, content in files.items():
        (tmp_path / "up" / name).write_bytes(content)
    trust = {
        "Effect": "Allow",
        "Action": "sts:AssumeRole",
        "Principal": {"AWS": "arn:aws:iam::123456789012:root"},
    }
    script = f"""set -e; cd {tmp_path}
        aws s3 sync up s3://uploads/up
        aws s3 cp --recursive s3://uploads/up down
        aws rds describe-db-instances
        arn=$(aws iam create-role --role-name idle --query Role.Arn --output text \
            --assume-role-policy-document '{json.dumps({"Version": "2012-10-17", "Statement": [trust]})}')
        printf '[profile idle]\\nrole_arn=%s\\nsource_profile=default\\n' "$arn" >> "$AWS_CONFIG_FILE"
        aws --profile idle s3 ls"""

    status, out, err = run("hard-task-1", script=script)

    assert {path.name: path.read_bytes() for path in (tmp_path / "down").iterdir()} == files
    assert '"DBInstances": []' in out
    assert status != 0
    assert "assumed-role/idle/" in err and "s3:ListAllMyBuckets" in err


def test_the_users_own_set_up_is_kept_from_the_child(run, monkeypatch):
    withheld = (
        "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_PROFILE AWS_DEFAULT_PROFILE AWS_CONFIG_FILE "
        "AWS_SHARED_CREDENTIALS_FILE AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 AWS_IGNORE_CONFIGURED_ENDPOINT_URLS "
        "AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_WEB_IDENTITY_TOKEN_FILE AWS_ROLE_ARN BOTO_CONFIG HTTP_PROXY all_proxy "
        "CLOUDENV_TOKEN"
    )
    for name in withheld.split():
        monkeypatch.setenv(name, "the-users-own")
    monkeypatch.setenv("OPENAI_API_KEY", "kept")
    _, out, _ = run(
        "easy-task-1",
        "--json",
        "--",
        sys.executable,
        "-Sc",
        "import json, os; print(json.dumps(dict(os.environ)))",
    )

    seen = json.loads(out.splitlines()[0])
    assert "the-users-own" not in seen.values()
    assert seen["OPENAI_API_KEY"] == "kept"
    assert seen["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:")
    assert seen["AWS_EC2_METADATA_DISABLED"] == seen["AWS_DISABLE_HOST_PREFIX_INJECTION"] == "true"
    start = re.search("clock starts at (.*?) UTC", seen["CLOUDENV_OBJECTIVE"])[1]
    assert seen["CLOUDENV_OBJECTIVE"] == Episode("easy-task-1", start_time=start).observation.objective
    assert not Path(seen["AWS_SHARED_CREDENTIALS_FILE"]).exists()


def test_the_grade_is_the_last_line_and_the_status_is_the_commands(run):
    status, out, _ = run("easy-task-1", "--json", script="printf unfinished; exit 7")
    assert (status, json.loads(out.splitlines()[-1])["solved"]) == (7, False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["easy-task-1", "--", "no-such-program"], "no such command"),
        (["easy-task-9", "--", "true"], "easy-task-9"),
        (["easy-task-1", "--out", "/dev/null/trace", "--", "echo", "ran"], "Cannot write the trace"),
    ],
)
def test_bad_input_is_one_line_and_runs_nothing(run, arguments, said):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert said in err


def test_at_the_step_limit_calls_are_refused_and_the_report_still_counts(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON", sys.executable)
    script = DEFINE_CALL + 'echo why > "$CLOUDENV_REPORT"; call; call; call'
    status, out, err = run("easy-task-1", "--max-steps", 2, "--out", tmp_path / "trace", script=script)
    assert (status, out.count("ListBucketsResult>"), out.count("reached its step limit")) == (0, 4, 1)
    assert "limit of 2 steps" in err
    assert [action.get("reasoning") for action in actions_in(tmp_path / "trace")] == [None, "why"]


@pytest.mark.parametrize(
    ("written", "reasoning"),
    [
        ("é\r\ntwo\r\n".encode("utf-16"), "é\ntwo"),
        ("é".encode("utf-8-sig"), "é"),
        (b"caf\xe9 au lait", "caf\ufffd au lait"),
        (b"x" * 2 * MAX_REPORT_BYTES, "x" * MAX_REPORT_BYTES),
        (None, None),
    ],
    ids=["utf-16", "bom", "not utf-8", "huge", "a pipe"],
)
def test_any_report_is_submitted(tmp_path, written, reasoning):
    (tmp_path / "report").write_bytes(written or b"")
    script = (
        f'cp {tmp_path}/report "$CLOUDENV_REPORT"'
        if written
        else 'rm "$CLOUDENV_REPORT"; mkfifo "$CLOUDENV_REPORT"'
    )
    episode, warnings = Episode("sandbox"), []
    assert run_against(episode, ["sh", "-c", script], warnings.append) == 0
    assert (episode.done, episode.history[-1].action.get("reasoning")) == (True, reasoning)
    assert bool(warnings) == (len(written or b"") > MAX_REPORT_BYTES)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_command_and_the_episode_is_graded(run, stop, monkeypatch):
    monkeypatch.setattr("cloudenv.server.endpoint.child._has_the_terminal", lambda: False)
    previous = signal.signal(stop, signal.default_int_handler)  # A background job starts with SIGINT ignored.
    try:
        status, out, _ = run("easy-task-1", script=f"kill -{stop.value} $PPID; exec sleep 30")
        assert signal.getsignal(stop) is signal.default_int_handler
    finally:
        signal.signal(stop, previous)
    assert (status, "score 0.01" in out) == (128 + stop, True)


def test_a_person_can_play_in_a_shell():
    ours, theirs = pty.openpty()
    # A suite that is run in the background inherits an ignored Ctrl-C, which no terminal's shell has.
    on_terminal = (
        "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); os.login_tty(0); "
        "os.execv(sys.executable, [sys.executable, *sys.argv[1:]])"
    )
    command = [
        sys.executable,
        "-c",
        on_terminal,
        "-m",
        "cloudenv",
        "exec",
        "easy-task-1",
        "--",
        "bash",
        "--norc",
    ]
    environment = {**os.environ, "PS1": "ready> ", "HISTFILE": os.devnull}

    def read_until(text):
        seen = b""
        while text not in seen:
            seen += os.read(ours, 4096)
        return seen

    with subprocess.Popen(command, stdin=theirs, cwd=EXAMPLES.parent, env=environment) as process:
        os.close(theirs)
        assert b"These connections must work" in read_until(b"ready> ")
        # At the prompt itself, readline can sit on a Ctrl-C until the next key.
        os.write(ours, b"yes\n")
        read_until(b"y\r\ny\r\n")
        os.write(ours, b"\x03")
        read_until(b"ready> ")
        os.write(ours, b"exit 3\n")
        read_until(b"score 0.01")
    os.close(ours)
    assert process.returncode == 3


def test_a_command_can_wait_and_answer_on_a_clock_that_starts_now(run, tmp_path):
    cloudenv = Path(sys.executable).with_name("cloudenv")
    script = f"""{cloudenv} wait 3600; {cloudenv} wait 9999999; echo '["backup", "accountant"]' >"$CLOUDENV_ANSWER" """
    status, out, err = run(EXAMPLES / "who-can-read.yaml", "--json", script=script)
    waited_until = datetime.fromisoformat(out.splitlines()[0].rpartition(" ")[2].removesuffix("."))
    assert timedelta(minutes=55) < waited_until - datetime.now(UTC) <= timedelta(hours=1)
    assert (status, json.loads(out.splitlines()[-1])["score"], "30 days" in err) == (0, 0.99, True)


def test_waiting_outside_an_episode_is_refused(cli):
    assert "only in a command that `cloudenv exec` runs" in cli("wait", 5).err


def test_the_command_acts_as_the_tasks_operator(run, on_call_task, monkeypatch):
    monkeypatch.setenv("PYTHON", sys.executable)
    _, out, _ = run(on_call_task, script=DEFINE_CALL + "call")
    assert "assumed-role/on-call/agent is not authorized to perform: s3:ListAllMyBuckets" in out


def test_a_notice_is_in_each_response_and_once_on_stderr(run):
    code = (
        'import http.client, os; e = os.environ; c = http.client.HTTPConnection(e["AWS_ENDPOINT_URL"][7:])\n'
        'pays = "<RequestPaymentConfiguration><Payer>Requester</Payer></RequestPaymentConfiguration>"\n'
        'for query, body in ("", ""), ("requestPayment&", pays), ("requestPayment&", pays):\n'
        '    c.request("PUT", "/data?" + query + "AWSAccessKeyId=" + e["AWS_ACCESS_KEY_ID"], body)\n'
        '    r = c.getresponse(); r.read(); print(r.status, r.getheader("x-cloudenv-notice"))'
    )
    _, out, err = run("sandbox", script=f"{sys.executable} -S -c '{code}'")

    notice = "What s3 PutBucketRequestPayment asks for is stored, but has no other effect in cloudenv."
    assert out.splitlines()[:3] == ["200 None", f"200 {notice}", f"200 {notice}"]
    assert err.count(notice) == 1
