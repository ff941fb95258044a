"""Tasks: their schema, where they come from, and how an account is built from one."""
