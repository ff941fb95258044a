"""An episode as a Model Context Protocol server."""
