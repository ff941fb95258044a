"""A language model as an agent: what it is told, how its replies are read, and the endpoint it runs on."""
