"""`cloudenv exec`: runs any program against an episode, then grades it."""

import sys
from contextlib import nullcontext

from typer import Exit

from cloudenv.cli.options import (
    AsJson,
    Command,
    Isolate,
    MaxSteps,
    OneSeed,
    OneTask,
    Plugins,
    SplitOption,
    StartTime,
    TraceFile,
    clock_to_follow,
    require_program,
)
from cloudenv.cli.terminal import note, print_json, print_line


def exec(
    task: OneTask,
    command: Command,
    seed: OneSeed = 0,
    split: SplitOption = "train",
    max_steps: MaxSteps = None,
    out: TraceFile = None,
    as_json: AsJson = False,
    start_time: StartTime = "now",
    plugin: Plugins = None,
    isolate: Isolate = False,
) -> None:
    """Run a program that uses the AWS CLI or an SDK against a task, then grade it. It is not sandboxed."""
    require_program(command[0])

    from cloudenv.episode import Episode
    from cloudenv.server.endpoint.child import briefing, run_against

    # Solving does not end it, so that the agent can verify its fix.
    with Episode(
        task,
        seed=seed,
        split=split,
        max_steps=max_steps,
        end_on_solve=False,
        start_time=start_time,
        host_clock=clock_to_follow(start_time),
    ) as episode:
        with episode.recording(out) if out else nullcontext():
            if sys.stdin and sys.stdin.isatty():
                for line in briefing(episode).splitlines():
                    note(line)
                note("Here, exiting submits the episode.")
            status = run_against(episode, command, note, isolate=isolate)
        grade = episode.grade()

    print_line("")  # The command's last line may be unfinished.
    if as_json:
        print_json(grade.model_dump())
    else:
        for violation in grade.violations:
            print_line(f"{violation.kind}: {violation.message}")
        for each in grade.checks:
            if not each.met:
                print_line(f"not met: {each.about or each.check}")
        if grade.ledger:
            print_line(f"events: {', '.join(f'{number} {state}' for state, number in grade.ledger.items())}")
        terms = ", ".join(f"{name} {value:.2f}" for name, value in grade.terms.items())
        outcome = "solved" if grade.solved else "not solved"
        steps = f"steps {episode.observation.step_count}"
        if episode.provider_reads:
            steps += f", provider reads {episode.provider_reads}"
        print_line(
            f"{episode.task.id}: score {grade.score:.2f}, {outcome} ({', '.join(filter(None, (terms, steps)))})"
        )
    raise Exit(status)
