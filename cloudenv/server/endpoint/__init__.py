"""Episodes behind AWS's own wire protocols, for any SDK or CLI. Nothing here imports openenv."""
