"""Precomputed features, such as S3D or VGGish: one .npy file per video."""

import io
from pathlib import PurePosixPath
from typing import ClassVar

import numpy as np

from adsray.core import storage
from adsray.core.arrays import Floats
from adsray.core.errors import VideoError
from adsray.features.spec import Encoder, Modality, Video


class PictureArrays(Encoder):
    modality: ClassVar[Modality] = "picture"
    needs_source = is_imported = True

    def identity(self) -> str:
        """Arrays come without their weights, so the user's name for them stands in."""
        return self.name

    def compute(self, video: Video) -> Floats:
        """The array of `a/spot.mp4` is `a/spot.mp4.npy` or `a/spot.npy`."""
        names = [f"{video.name}.npy", str(PurePosixPath(video.name).with_suffix(".npy"))]
        address = next(filter(storage.exists, (storage.join(self.source, name) for name in names)), None)
        if address is None:
            raise VideoError("missing_array", f"{self.source} has neither {names[0]} nor {names[1]}")
        try:
            steps = np.lib.format.read_array(io.BytesIO(storage.read_bytes(address)), allow_pickle=False)
            return steps.astype(np.float32, casting="same_kind")
        except (ValueError, TypeError, EOFError) as error:
            raise VideoError("bad_array", f"{address} is not a .npy file of numbers: {error}") from error


class SoundArrays(PictureArrays):
    modality = "sound"
