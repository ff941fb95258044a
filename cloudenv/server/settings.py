"""What an operator can set."""

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cloudenv.errors import CloudEnvError
from cloudenv.server.errors import one_line
from cloudenv.tasks.ahead import most_builders

MAX_MESSAGE_BYTES = 16 * 2**20


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    max_episodes: int = Field(default=1024, ge=1)
    idle_timeout: float = Field(default=900, gt=0, allow_inf_nan=False)
    traces: Path | None = None
    token: str | None = Field(default=None, min_length=1, repr=False)
    viewer: bool = True


def read_settings(**given: object) -> Settings:
    """Each setting as given, or else from its variable, such as CLOUDENV_MAX_EPISODES."""
    most_builders()  # so that a bad CLOUDENV_BUILDERS is refused at the start
    variables = {name: os.environ.get(f"CLOUDENV_{name.upper()}") for name in Settings.model_fields}
    values = {name: value for name, value in (*variables.items(), *given.items()) if value is not None}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise CloudEnvError(f"Bad server setting. {one_line(error.errors())}") from None
