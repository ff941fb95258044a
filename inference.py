"""Plays cloudenv's tasks with a model on any OpenAI-compatible endpoint.

    HF_TOKEN=... API_BASE_URL=... MODEL_NAME=... python inference.py [TASK...]

Episodes run in this process, or on the server that ENV_BASE_URL names. See docs/agents.md.
"""

import sys

from cloudenv.cli.inference import main

if __name__ == "__main__":
    main(sys.argv[1:])
