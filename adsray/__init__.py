"""Turns video ads into data: scenes, their tags, and how interesting each moment is."""
