"""Hashes of code, values and files."""
