"""The hidden network behind adoption data (NPSML; Zheng et al., Complexity 2019)."""
