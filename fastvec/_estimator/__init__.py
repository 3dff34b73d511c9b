"""What the public classes share: the plan made from their parameters, and their fitted state."""
