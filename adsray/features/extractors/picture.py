"""Encodes the picture of every clip, alone or with its neighbours, while the video is still decoding."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.core.errors import AdsrayError
from adsray.features.extractors.ocr.stillness import StillnessWatch
from adsray.features.recipe import PinnedEncoder
from adsray.features.runtime import Runtime
from adsray.features.runtime.cpu import Network
from adsray.features.runtime.hub import model_settings

Submit = Callable[[Pixels], Future[Floats]]


@dataclass(frozen=True)
class PictureInput:
    """What a model takes. The whole picture is squeezed to `size`, as a crop would cut off captions."""

    size: int
    mean: list[float]
    std: list[float]
    frames: int | None

    @classmethod
    def of(cls, encoder: PinnedEncoder) -> Self:
        processor = model_settings(encoder.source, "preprocessor_config.json")
        model = model_settings(encoder.source, "config.json")
        try:
            vision = model.get("vision_config", model)
            size = processor.get("crop_size") or processor["size"]
            side = size if isinstance(size, int) else size.get("height") or size["shortest_edge"]
            frames = vision["num_frames"] if encoder.kind == "clip" else None
            return cls(side, processor["image_mean"], processor["image_std"], frames)
        except KeyError as error:
            raise AdsrayError(f"{encoder.source} is not a {encoder.kind} encoder: {error!r}") from error


class PictureEncoder:
    def __init__(self, encoder: PinnedEncoder, runtime: Runtime) -> None:
        def build() -> Any:
            from adsray.features.extractors.networks import PictureNetwork

            return PictureNetwork(encoder.source, taken.mean, taken.std)

        self.input = taken = PictureInput.of(encoder)
        self._batch_size = 64 if runtime.on_gpu else 4
        window = [taken.frames] if taken.frames else []
        example = np.zeros([2, *window, taken.size, taken.size, 3], np.uint8)
        network = Network(encoder.source, encoder.key, build, [example], allow_int8=True)
        self._submit = runtime.load(network, shared_batch=0 if taken.frames else self._batch_size)

    def start_video(self) -> "PictureRun | ClipRun":
        if self.input.frames:
            return ClipRun(self._submit, self.input.frames)
        return PictureRun(self._submit, self._batch_size)


class PictureRun:
    """One video's pictures. One that has not changed shares the vector of the last that did."""

    def __init__(self, submit: Submit, batch_size: int) -> None:
        self._submit = submit
        self._batch_size = batch_size
        self._watch = StillnessWatch()
        self._changed: list[bool] = []
        self._waiting: list[Pixels] = []
        self._batches: list[Future[Floats]] = []

    def add(self, picture: Pixels) -> None:
        self._changed.append(self._watch.sees_change(picture))
        if self._changed[-1]:
            self._waiting.append(picture)
        if len(self._waiting) == self._batch_size:
            self._flush()

    def finish(self) -> Floats:
        if self._waiting:
            self._flush()
        vectors = np.concatenate([batch.result() for batch in self._batches])
        return vectors[np.cumsum(self._changed) - 1]

    def _flush(self) -> None:
        self._batches.append(self._submit(np.stack(self._waiting)))
        self._waiting = []
        _wait_for_backlog(self._batches)


class ClipRun:
    """One video's pictures, each encoded amid its neighbours. The first and last repeat at the ends."""

    def __init__(self, submit: Submit, frames: int) -> None:
        self._submit = submit
        self._frames = frames
        self._window: list[Pixels] = []
        self._clips: list[Future[Floats]] = []

    def add(self, picture: Pixels) -> None:
        self._window = [*(self._window or [picture] * (self._frames // 2)), picture][-self._frames :]
        if len(self._window) == self._frames:
            self._clips.append(self._submit(np.stack(self._window)[None]))
            _wait_for_backlog(self._clips)

    def finish(self) -> Floats:
        for _ in range((self._frames - 1) // 2):
            self.add(self._window[-1])
        return np.concatenate([clip.result() for clip in self._clips])


def _wait_for_backlog(batches: list[Future[Floats]], most: int = 24) -> None:
    """Keeps a fast decoder from filling the memory with a long video's pictures."""
    if len(batches) > most:
        batches[-most - 1].result()
