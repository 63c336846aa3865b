"""The one DeepSpeed loop, and cross-validation on top of it."""
