"""Similarity: the index, search and ranking."""
