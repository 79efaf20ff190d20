"""From a likelihood to a network: the bootstrap, the choice of a model, and its tables and notes."""
