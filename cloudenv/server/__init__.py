"""The OpenEnv server. Nothing is imported here, so that the graders load without openenv."""
