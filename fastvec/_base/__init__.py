"""The base classes of the public vectorizers: text, then learning, then weighted."""
