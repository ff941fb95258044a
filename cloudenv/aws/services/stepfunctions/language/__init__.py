"""The States Language. Nothing here knows of an account, so the graph can try a definition out too."""
