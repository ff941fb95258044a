"""The kinds of resource in a fleet: what each costs, what it needs, and how its load shows."""
