"""Finds, reads and times the text on screen."""
