"""`cloudenv schema`: prints what a task file may hold."""

import json


def schema() -> None:
    """Print the JSON Schema of a task file."""
    from cloudenv.tasks.files import file_schema

    print(json.dumps(file_schema(), indent=1))
