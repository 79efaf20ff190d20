"""All that reads rows: measures, summaries and comparisons."""
