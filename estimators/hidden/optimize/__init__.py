"""Rates under a penalty and bounds: their maximum and their intervals, whatever the likelihood."""
