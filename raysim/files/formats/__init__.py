"""Formats that are made for graphs, and say in their first bytes what they are."""
