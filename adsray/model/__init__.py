"""The model folder, and the built-in model."""
