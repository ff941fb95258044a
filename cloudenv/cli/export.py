"""`cloudenv export`: prints a task as a file."""

from cloudenv.cli.options import OneSeed, OneTask, Plugins, SplitOption


def export(
    task: OneTask,
    seed: OneSeed = 0,
    split: SplitOption = "train",
    plugin: Plugins = None,
) -> None:
    """Print a task as a YAML file that stands alone."""
    from cloudenv.tasks.catalog import load_task
    from cloudenv.tasks.files import as_yaml

    print(as_yaml(load_task(task, seed, split)), end="")
