"""Turns parameters into a plan, batches documents, runs threads and prunes vocabularies."""
