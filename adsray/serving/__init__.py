"""The HTTP endpoint and the two stages behind it, without Ray."""
