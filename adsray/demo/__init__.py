"""The whole pipeline, shown on ads that are made up on the spot."""
