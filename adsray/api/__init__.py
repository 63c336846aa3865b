"""The Python verbs. Each imports what it needs when called, so that only those that use Ray load it."""
