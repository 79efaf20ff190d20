"""Timings beside the peers, and the long statistical checks. `python -m benchmarks` runs the timings."""
