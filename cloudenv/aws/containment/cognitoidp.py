"""A user pool holds an RSA key, which pickle must be taught to copy."""

from cloudenv.aws.containment import _keys  # noqa: F401
