"""Random streams that depend on a seed and a purpose, and the seeding of global generators."""
