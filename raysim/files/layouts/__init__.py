"""Networks that are saved as rows of cells: edge lists, line lists, matrices and adjacency lists."""
