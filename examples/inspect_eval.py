"""Evaluates a model with Inspect: python examples/inspect_eval.py openai/gpt-4o

Needs pip install ".[inspect]". Without a model it uses Inspect's mock, which never acts.
"""

import sys

import inspect_ai

from cloudenv.integrations.inspect import cloudenv_task

model = sys.argv[1] if len(sys.argv) > 1 else "mockllm/model"
(log,) = inspect_ai.eval(cloudenv_task("easy-task-1", view="blind"), model=model, display="none")
print("score", log.results.scores[0].metrics["mean"].value)
