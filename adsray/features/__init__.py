"""Picture, sound and caption encoders, and the store that keeps their output."""
