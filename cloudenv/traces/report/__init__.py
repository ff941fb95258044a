"""The page that shows an episode: saved as a report, or live on the server."""
