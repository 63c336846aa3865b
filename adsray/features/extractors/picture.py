"""Encodes the picture of each clip, alone or amid its neighbours."""

import functools
from typing import Any

import numpy as np

from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError
from adsray.core.time import CLIP_S, clip_middle_s
from adsray.features.runtime import Network, Runtime
from adsray.features.runtime.hub import model_digest, model_settings
from adsray.features.spec import Encoder, Frames, Video


class PictureEncoder(Encoder):
    """The whole picture is squeezed to the model's size, as a crop would cut off captions."""

    modality = "picture"
    version = 2
    needs_source = sees_frames = True

    def identity(self) -> object:
        return model_digest(self.source), 1

    def variants(self) -> list[str]:
        steps = range(round(self.every_s / CLIP_S), 1, -1)
        return [*(f"-every{step * CLIP_S:g}s" for step in steps), ""]

    @property
    def frames(self) -> Frames:  # type: ignore[override]
        return Frames(size=self._side)

    @functools.cached_property
    def _side(self) -> int:
        size = self._preprocessing("crop_size", "size")
        return size if isinstance(size, int) else size.get("height") or size["shortest_edge"]

    def load(self, runtime: Runtime, window: tuple[int, ...] = ()) -> None:
        def build() -> Any:
            from adsray.features.extractors.networks import PictureNetwork

            return PictureNetwork(
                self.source, self._preprocessing("image_mean"), self._preprocessing("image_std")
            )

        example = np.zeros([1, *window, self._side, self._side, 3], np.uint8)
        network = Network(self.source, self.fingerprint, build, [example], allow_int8=True)
        self._encode = runtime.load_batched(network, gpu_batch=8 if window else 64)

    def compute(self, video: Video) -> Floats:
        from adsray.features.extractors.keyframes import encode_sparsely

        if self.every_s == CLIP_S:
            return self._encode(video.frames)
        middles_s = [clip_middle_s(clip) for clip in range(video.clips)]
        shots = video.timeline.shot_changes_s.searchsorted(middles_s, "right")
        return encode_sparsely(video.frames, shots, round(self.every_s / CLIP_S), self._encode)

    def _preprocessing(self, *names: str) -> Any:
        settings = model_settings(self.source, "preprocessor_config.json")
        if found := [settings[name] for name in names if settings.get(name)]:
            return found[0]
        raise AdsrayError(f"{self.source} is not an encoder of pictures: it states no {names[-1]}")


class ClipEncoder(PictureEncoder):
    """A video model. The first and last pictures repeat at the ends."""

    def variants(self) -> list[str]:
        return [""]

    def load(self, runtime: Runtime, window: tuple[int, ...] = ()) -> None:
        model = model_settings(self.source, "config.json")
        if not (frames := model.get("vision_config", model).get("num_frames")):
            raise AdsrayError(f"{self.source} is not a clip encoder: it states no num_frames")
        self._offsets = np.arange(frames) - frames // 2
        super().load(runtime, (frames,))

    def compute(self, video: Video) -> Floats:
        windows = (np.arange(video.clips)[:, None] + self._offsets).clip(0, video.clips - 1)
        return self._encode([[video.frames[clip] for clip in window] for window in windows])
