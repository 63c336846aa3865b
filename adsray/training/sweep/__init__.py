"""A sweep: its plan, its trials, its saved state and its report."""
