"""Plays many episodes, keeps their results, and sums them up."""
