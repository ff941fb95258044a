"""Caches."""

from cloudenv.aws.services.elasticache import clusters, groups, resources  # noqa: F401
