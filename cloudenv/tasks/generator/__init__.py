"""One task for each seed, in the same schema as the written ones."""
