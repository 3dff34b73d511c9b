"""Documents: from the user's containers to chunks that any thread can read."""
