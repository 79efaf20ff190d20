"""The driver of a run: it hands out shards, stores their rows and reports progress."""
