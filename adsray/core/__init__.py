"""What every other part shares: time, results, errors, config and storage addresses."""
