"""Plays a task's reference solution through Gymnasium. Needs pip install ".[gymnasium]"."""

import json

import gymnasium

import cloudenv

with gymnasium.make("cloudenv.integrations.gymnasium:CloudEnv-v0", task="medium-task-1") as env:
    observation, info = env.reset(seed=0)
    print(json.loads(observation)["objective"])
    for action in cloudenv.reference_actions("medium-task-1"):
        observation, reward, terminated, truncated, info = env.step(json.dumps(action))
        if terminated or truncated:
            break
    print("score", info["score"])
