"""Extraction, sweeps and serving on Ray. No other part imports it."""
