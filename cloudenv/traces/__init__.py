"""Trace files: our own format, CloudTrail, and their replay. Import the modules: `Episode` needs `format`."""
