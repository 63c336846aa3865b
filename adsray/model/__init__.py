"""The model folder, and the way from features to a result."""
