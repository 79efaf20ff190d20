"""Simulated data sets whose hidden network is known."""
