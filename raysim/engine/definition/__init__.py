"""What a sweep is: its experiment, its points and its settings."""
