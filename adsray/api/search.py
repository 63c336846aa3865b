"""The verbs that find scenes."""
