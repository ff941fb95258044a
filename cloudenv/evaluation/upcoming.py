"""Has the tasks of a run's later episodes built while the earlier ones are played."""

from collections.abc import Sequence

from cloudenv.evaluation.play import Job

_FEWEST_SEEDS = 8  # A shorter run would be over before a builder had started.


def announce(jobs: Sequence[Job]) -> None:
    """For jobs that this process is about to play, in order."""
    assignments = [job.assignment for job in jobs if not job.url]
    if len({each.options.seed for each in assignments}) >= _FEWEST_SEEDS:
        from cloudenv.episode import prefetch  # it loads the emulator

        for each in assignments:
            options = each.options
            prefetch(each.task, [options.seed], split=options.split, start_time=options.start_time)
