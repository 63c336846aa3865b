"""What is extracted from a video. Each module declares one kind of feature."""
