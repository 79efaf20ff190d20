"""`posterior`: the Bayesian answer for a given process."""
