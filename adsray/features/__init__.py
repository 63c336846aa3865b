"""What is extracted from a video, the pipeline that extracts it, and the store that keeps it."""
