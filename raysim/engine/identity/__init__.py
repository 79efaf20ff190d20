"""Whether new rows may join stored ones: by the code's fingerprint, and by making rows again."""
