"""Reads and replays trace files: our own, bare lists of actions, and CloudTrail logs."""
