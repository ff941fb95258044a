"""Databases."""

from cloudenv.aws.services.rds import lifecycle, modify, offerings, resources, settings, sharing  # noqa: F401
