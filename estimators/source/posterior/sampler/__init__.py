"""Metropolis–Hastings on the history of an outbreak."""
