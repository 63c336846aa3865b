"""Small array helpers."""

import numpy as np

from adsray.core.arrays import Floats, Ints


def unit(vectors: Floats) -> Floats:
    """Rows of length 1 in float32. A row of zeros stays so."""
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def sigmoid(logits: Floats) -> Floats:
    """SciPy has one, and takes longer to import than an ad takes to score."""
    return np.exp(-np.logaddexp(0, -logits))


def range_means(values: Floats, starts: Ints, ends: Ints) -> Floats:
    """The mean of `values[start:end]` for each range, which may reach outside. An empty one gives 0."""
    sums = np.pad(values.cumsum(axis=0, dtype=np.float64), [(1, 0), (0, 0)])
    starts, ends = starts.clip(0, len(values)), ends.clip(0, len(values))
    return (sums[ends] - sums[starts]) / (ends - starts).clip(min=1)[:, None]
