"""Thin layers over Episode, one for each outside tool."""
