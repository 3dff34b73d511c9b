"""Terms: the table, murmur3, counts, merging, pruning and sorting."""
