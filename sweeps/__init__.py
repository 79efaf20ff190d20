"""The papers' studies, as sweep definitions."""
