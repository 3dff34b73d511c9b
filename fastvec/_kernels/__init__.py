"""The compiled loops. They know nothing of scikit-learn or of parameter names."""
