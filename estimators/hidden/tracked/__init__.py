"""The default likelihood, which follows each person from one sighting to the next."""
