"""What the agent saved and what it harmed, judged from readings of the account. Pure."""
