"""Where to put a budget of observers."""
