"""Cost tasks: what a fleet needs, the most that can be saved on it, and the verdict on what was done."""
