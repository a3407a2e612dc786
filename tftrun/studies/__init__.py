"""Studies: stages of cells, and the claims and figures that follow from them."""
