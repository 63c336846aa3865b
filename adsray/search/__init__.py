"""Finds scenes in a store, by words or by an example."""
