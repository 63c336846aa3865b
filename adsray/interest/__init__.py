"""How interesting a span of an ad is."""
