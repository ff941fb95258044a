"""The load on a resource, and its history."""
