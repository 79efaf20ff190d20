"""One module for each family of network files."""
