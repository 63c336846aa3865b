"""Times a training step of PEM against the plain dense form, at the paper's sizes, in float32.

python benchmarks/pem.py [--clips 100]
"""

import argparse
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d, conv3d

from adsray.structure.batch import Batch
from adsray.structure.excerpts import Excerpt
from adsray.structure.lattice import Lattice
from adsray.structure.pem import MARGIN, Pem
from adsray.training.config import load_config


def every_span(clips: int) -> Batch:
    """A batch of one ad that has only its shape."""
    lattice, empty = Lattice.over(np.arange(clips + 1), clips), np.zeros((clips, 0))
    return Batch.of([Excerpt(lattice, [empty], empty, empty, empty)])


def sampling_matrix(clips: int, samples: int) -> Tensor:
    """[clips, samples, length − 1, start] How much of each clip a sample of a span takes."""
    matrix = np.zeros((clips, samples, clips, clips), np.float32)
    for length in range(1, clips + 1):
        for start in range(clips - length + 1):
            points = np.linspace(start - MARGIN * length, start + (1 + MARGIN) * length, samples) - 0.5
            for sample, point in enumerate(points):
                for clip in (math.floor(point), math.floor(point) + 1):
                    if 0 <= clip < clips:
                        matrix[clip, sample, length - 1, start] = 1 - abs(point - clip)
    return torch.from_numpy(matrix)


def dense_pem(pem: Pem, states: Tensor, batch: Batch, matrix: Tensor) -> Tensor:
    """BMN's own computation, with the weights of `pem`."""
    clips = len(matrix)
    real = torch.arange(clips)[:, None] + torch.arange(clips) < clips
    features = pem.base(states, batch.clip_mask).mT
    sampled = (features @ matrix.flatten(1)).unflatten(2, matrix.shape[1:])
    kernel = pem.matching.weight.permute(2, 0, 1)[..., None, None]
    cells = conv3d(sampled, kernel, pem.matching.bias).squeeze(2).relu()
    cells = conv2d(cells, pem.reduce.weight[..., None, None], pem.reduce.bias).relu()
    layer: Any
    for layer in pem.convolutions:
        kernel = layer.weight.permute(2, 0, 1).unflatten(2, (3, 3))
        cells = conv2d(cells * real, kernel, layer.bias, padding=1).relu()
    logits = conv2d(cells, pem.output.weight[..., None, None], pem.output.bias)
    return logits[0, :, batch.last - batch.first - 1, batch.first].T


def step_seconds(forward: Callable[[], Tensor]) -> float:
    """The median of five forward and backward passes, after one to warm up."""
    seconds = []
    for _ in range(6):
        start = time.perf_counter()
        forward().square().mean().backward()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100)
    clips = parser.parse_args().clips
    config = load_config("paper").structure
    torch.manual_seed(0)
    pem, batch = Pem(config.bmn, config.fusion.width), every_span(clips)
    states = torch.randn(1, clips, config.fusion.width, requires_grad=True)
    matrix = sampling_matrix(clips, config.bmn.pem_samples)

    difference = (pem(states, batch) - dense_pem(pem, states, batch, matrix)).abs().max()
    dense_s = step_seconds(lambda: dense_pem(pem, states, batch, matrix))
    ours_s = step_seconds(lambda: pem(states, batch))
    print(f"{clips} clips, {torch.get_num_threads()} threads, largest difference {difference:.1e}")
    print(f"dense {dense_s:.3f} s, adsray {ours_s:.3f} s: {dense_s / ours_s:.1f} times as fast")


if __name__ == "__main__":
    main()
