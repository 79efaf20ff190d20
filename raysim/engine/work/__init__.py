"""Shards of realizations, and how a worker turns one into rows."""
