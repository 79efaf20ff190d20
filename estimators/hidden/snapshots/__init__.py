"""The paper's likelihood, which takes every snapshot for a fresh sample of people."""
