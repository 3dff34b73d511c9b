"""Linear algebra: PPMI, sparse products and SVD."""
