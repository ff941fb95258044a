"""CloudTrail logs: reading them, turning events into calls, and replaying those."""
