"""`cloudenv run`: plays many episodes with one agent."""

import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from cloudenv.cli.options import (
    AsJson,
    MaxSteps,
    Plugins,
    RewardOption,
    Seed,
    Seeds,
    SplitOption,
    Tasks,
    ViewOption,
)
from cloudenv.cli.terminal import note, print_json, progress_bar
from cloudenv.errors import CloudEnvError
from cloudenv.models import Options

if TYPE_CHECKING:
    from cloudenv.evaluation.command import ShellCommand
    from cloudenv.evaluation.pools import Pool
    from cloudenv.evaluation.results import Result


def _model(text: str, *flags: str, **limits: Any) -> Any:
    return Option(*flags, help=text, rich_help_panel="With --agent llm", **limits)


def _program(text: str, *flags: str, **limits: Any) -> Any:
    return Option(*flags, help=text, rich_help_panel="A command-line agent", **limits)


def _where(text: str, *flags: str, **limits: Any) -> Any:
    return Option(*flags, help=text, rich_help_panel="Where episodes run", **limits)


def run(
    tasks: Tasks,
    agent: Annotated[
        str | None,
        Option(help="reference, noop, random, analyst, llm or module:callable.", show_default="reference"),
    ] = None,
    seed: Seed = 0,
    seeds: Seeds = 1,
    trials: Annotated[int, Option(min=1, help="Tries at each task and seed, for pass^k.")] = 1,
    split: SplitOption = "train",
    view: ViewOption = None,
    reward_mode: RewardOption = None,
    max_steps: MaxSteps = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep traces and results here, and resume.")
    ] = None,
    as_json: AsJson = False,
    model: Annotated[str | None, _model("In place of MODEL_NAME.")] = None,
    base_url: Annotated[
        str | None, _model("An OpenAI-compatible endpoint, in place of API_BASE_URL.")
    ] = None,
    tools: Annotated[bool, _model("Native tool calling, in place of plain JSON.")] = False,
    analyst: Annotated[bool, _model("Put the analyst's tables and advice in the prompt.")] = True,
    temperature: Annotated[float | None, _model("The endpoint's own unless given.", min=0)] = None,
    max_tokens: Annotated[int | None, _model("The longest reply.", min=1)] = None,
    retries: Annotated[int, _model("For each request that the provider fails.", min=0)] = 5,
    concurrency: Annotated[int, _where("Episodes at once, on threads.", min=1, max=1024)] = 1,
    workers: Annotated[int, _where("Episodes at once, in processes.", min=1, max=1024)] = 1,
    ray: Annotated[str | None, _where("On this Ray cluster, such as auto.", metavar="ADDRESS")] = None,
    url: Annotated[str | None, _where("On this cloudenv server.")] = None,
    serve: Annotated[bool, _where("On a private server, started for this run.", "--serve")] = False,
    plugin: Plugins = None,
    command: Annotated[
        str | None,
        _program("A shell command, run for each episode as by `exec`. Not sandboxed.", metavar="CMD"),
    ] = None,
    timeout: Annotated[
        float | None, _program("Then it is stopped, and graded.", metavar="SECONDS", show_default="3600")
    ] = None,
    isolate: Annotated[bool, _program("Give it a network with only the episode in it.", "--isolate")] = False,
    start_time: Annotated[
        str | None, _program("When the account's clock starts, in ISO 8601.", show_default="now")
    ] = None,
) -> None:
    """Play tasks with an agent and print a scoreboard."""
    from cloudenv.agents import LLMSettings, agent_factory
    from cloudenv.cli.scoreboard import print_scoreboard
    from cloudenv.evaluation.play import Job
    from cloudenv.evaluation.runner import Run
    from cloudenv.evaluation.selection import assignments
    from cloudenv.evaluation.summary import report

    _at_most_one({"--concurrency": concurrency > 1, "--workers": workers > 1, "--ray": ray})
    _at_most_one({"--url": url, "--serve": serve})
    _at_most_one({"--ray": ray, "--serve": serve})
    _at_most_one({"--command": command is not None, "--agent": agent})
    _at_most_one({"--command": command is not None, "--url": url, "--serve": serve})
    shell = _shell_command(command, timeout=timeout, isolate=isolate or None, start_time=start_time)
    if shell:
        agent = "command"
    else:
        agent_factory(agent := "reference" if agent is None else agent)
    pool = _pool(concurrency, workers, ray)
    llm = None
    if agent == "llm":
        llm = LLMSettings.from_environment(base_url=base_url, model=model, tools=tools, analyst=analyst)
        llm = replace(llm, temperature=temperature, max_tokens=max_tokens, retries=retries)
    elif model or base_url or tools or max_tokens or temperature is not None:
        note(f"warning: the agent is {agent}, so the model's flags are ignored. They need --agent llm.")
    options = Options(seed=seed, split=split, view=view, reward_mode=reward_mode, max_steps=max_steps)
    chosen = assignments(tasks, options, seeds=seeds, trials=trials, llm=llm)
    if (url or serve) and not all(isinstance(each.task, str) for each in chosen):
        raise CloudEnvError("A server plays only its own tasks. Run a task file without --url and --serve.")

    # Stdout is for the report, whatever an agent or Ray prints.
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        if serve:
            from cloudenv.server.local import local_server

            url = stack.enter_context(local_server())
        episodes = Run([Job(agent, each, url, command=shell) for each in chosen], out)
        if episodes.remaining < len(chosen):
            note(f"Resuming: {out} holds {len(chosen) - episodes.remaining} of {len(chosen)} episodes.")
        advance = stack.enter_context(progress_bar("Playing", episodes.remaining))

        def show(result: "Result") -> None:
            advance()
            if result.failure:
                note(f"{result.task_id}, seed {result.seed}: the {result.failure} failed: {result.error}")

        outcome = report(episodes.finish(pool, show))

    if as_json:
        print_json(outcome.model_dump())
    else:
        print_scoreboard(outcome)
    if outcome.summary.provider_failures:
        raise Exit(1)


def _at_most_one(flags: dict[str, object]) -> None:
    given = [flag for flag, value in flags.items() if value]
    if len(given) > 1:
        raise CloudEnvError(f"{' and '.join(given)} cannot be combined. Choose one.")


def _shell_command(line: str | None, **flags: Any) -> "ShellCommand | None":
    from cloudenv.evaluation.command import ShellCommand

    given = {name: value for name, value in flags.items() if value is not None}
    if line is None:
        if given:
            raise CloudEnvError(f"--{next(iter(given)).replace('_', '-')} is only for --command.")
        return None
    command = ShellCommand(line, **given)
    command.require_usable()
    return command


def _pool(concurrency: int, workers: int, ray: str | None) -> "Pool":
    from cloudenv.evaluation.pools import in_processes, in_threads, in_turn

    if ray:
        from cloudenv.integrations.ray import on_ray

        return partial(on_ray, address=ray)
    if workers > 1:
        return partial(in_processes, workers=workers)
    return partial(in_threads, threads=concurrency) if concurrency > 1 else in_turn
