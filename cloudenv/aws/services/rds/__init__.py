"""Databases."""

from cloudenv.aws.services.rds import resources  # noqa: F401
