"""Plays a task's reference solution through Gymnasium. Needs pip install ".[gymnasium]"."""

import json

import gymnasium

import cloudenv
from cloudenv.agents import SUBMIT

# The full view would say what is broken, and another reward which step mended it.
options = {"task": "medium-task-1", "view": "blind", "reward_mode": "final"}
with gymnasium.make("cloudenv.integrations.gymnasium:CloudEnv-v0", **options) as env:
    observation, info = env.reset(seed=0)
    print(json.loads(observation)["objective"])
    # A blind episode does not end when it is solved, so the agent submits.
    for action in [*cloudenv.reference_actions("medium-task-1"), SUBMIT]:
        observation, reward, terminated, truncated, info = env.step(json.dumps(action))
        if terminated or truncated:
            break
    print("score", info["score"])
