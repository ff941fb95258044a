"""Spreads episodes over Ray. Needs pip install ".[ray]".

Uses the cluster that RAY_ADDRESS names, or the one that `ray start --head` started here.
"""

from functools import partial

from cloudenv.evaluation.play import Job
from cloudenv.evaluation.runner import Run
from cloudenv.evaluation.selection import assignments
from cloudenv.evaluation.summary import summarise
from cloudenv.integrations.ray import on_ray
from cloudenv.models import Options

jobs = [Job("reference", each) for each in assignments(["easy-task-1"], Options(), seeds=4)]
results = Run(jobs).finish(partial(on_ray, address="auto"))
print("score", summarise(results).mean_score)
