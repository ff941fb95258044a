"""Databases."""

from cloudenv.aws.services.rds import resources, spelling  # noqa: F401
