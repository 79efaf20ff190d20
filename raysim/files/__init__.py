"""Researchers' files: networks and tables in, CSV out."""
