"""Precomputed features, such as S3D or VGGish: one .npy file per video."""

import io
from pathlib import PurePosixPath

import numpy as np

from adsray.core import storage
from adsray.core.arrays import Floats
from adsray.core.errors import VideoError
from adsray.core.time import CLIP_S, clip_count


def import_array(folder: str, video_name: str, duration_s: float) -> Floats:
    """The array of `a/spot.mp4` is `a/spot.mp4.npy` or `a/spot.npy`, shaped [steps, width]."""
    names = [f"{video_name}.npy", str(PurePosixPath(video_name).with_suffix(".npy"))]
    address = next(filter(storage.exists, (storage.join(folder, name) for name in names)), None)
    if address is None:
        raise VideoError("missing_array", f"{folder} has neither {names[0]} nor {names[1]}")
    try:
        steps = np.lib.format.read_array(io.BytesIO(storage.read_bytes(address)), allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise VideoError("bad_array", f"{address} is not a .npy file of numbers: {error}") from error
    if steps.ndim != 2 or steps.size == 0 or steps.dtype.kind not in "fiu":
        found = f"{steps.dtype} {list(steps.shape)}"
        raise VideoError("bad_array", f"{address} holds {found}, not numbers shaped [steps, width]")
    if not (np.abs(steps.astype(np.float32)) <= np.finfo(np.float16).max).all():
        raise VideoError("bad_array", f"{address} holds NaN, or numbers beyond ±65504")
    return resample(steps.astype(np.float32), duration_s)


def resample(steps: Floats, duration_s: float) -> Floats:
    """Linear interpolation at the clips' middles, of steps that are spread evenly over the video."""
    middles_s = (np.arange(clip_count(duration_s)) + 0.5) * CLIP_S
    positions = (middles_s / max(duration_s, CLIP_S) * len(steps) - 0.5).clip(0, len(steps) - 1)
    before = positions.astype(int)
    after = np.minimum(before + 1, len(steps) - 1)
    share = (positions - before)[:, None]
    return steps[before] * (1 - share) + steps[after] * share
