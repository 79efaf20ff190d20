"""Results for people to read: text for a terminal, and an HTML page."""
