"""Caches."""

from cloudenv.aws.services.elasticache import resources  # noqa: F401
