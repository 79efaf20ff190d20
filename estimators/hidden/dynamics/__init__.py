"""What a given network does: the process, its mean field, and what its curves can identify."""
