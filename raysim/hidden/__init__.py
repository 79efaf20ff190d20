"""The hidden network from a user's files: its tables, its bootstrap on Ray, and what is written of it."""
