"""Models of how news spreads."""
