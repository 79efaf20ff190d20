"""The sweep engine. It runs any experiment, and knows nothing of rumours."""
