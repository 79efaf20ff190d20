"""Random networks, from igraph."""
