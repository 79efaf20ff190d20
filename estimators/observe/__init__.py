"""What was seen of an outbreak, on one time axis that knows dates."""
