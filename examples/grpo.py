"""Trains a model with TRL's GRPO: python examples/grpo.py MODEL --steps 100

Needs pip install ".[trl]", and a model whose chat template has tool calls, such as Qwen/Qwen3-0.6B.
"""

import argparse
from functools import partial

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from cloudenv.integrations.trl import CloudToolEnv, dataset_rows

parser = argparse.ArgumentParser()
parser.add_argument("model")
parser.add_argument("--task", default="gen-repair-easy")
parser.add_argument("--steps", type=int, default=1)
parser.add_argument("--max-tokens", type=int, default=4096, help="in one rollout, tool results included")
arguments = parser.parse_args()

GRPOTrainer(
    model=arguments.model,
    # The full view would say what is broken, and which step mended it.
    environment_factory=partial(CloudToolEnv, view="blind", reward_mode="final"),
    train_dataset=Dataset.from_list(dataset_rows([arguments.task], seeds=range(1000))),
    args=GRPOConfig(
        output_dir="outputs/grpo",
        max_steps=arguments.steps,
        num_generations=4,
        per_device_train_batch_size=4,
        max_completion_length=arguments.max_tokens,
        logging_steps=1,
        use_cpu=not torch.cuda.is_available(),
    ),
).train()
