"""A sweep's results as one HTML page."""
