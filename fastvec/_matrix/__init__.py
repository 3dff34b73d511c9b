"""Matrices: rows, windows, weights and CSR."""
