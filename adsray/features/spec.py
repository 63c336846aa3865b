"""A feature, declared once: its key, what it needs of a video, its schema and how it is computed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from adsray.core.arrays import Floats, Pixels
from adsray.core.errors import VideoError
from adsray.core.time import CLIP_RATE, CLIP_S, clip_count
from adsray.media.timeline import Timeline
from adsray.media.types import ShownFrame

if TYPE_CHECKING:
    from adsray.features.runtime import Runtime

Modality = Literal["picture", "sound", "text"]


class Frames(NamedTuple):
    """`rate` pictures a second, without black bars, each squeezed to `size`: a side, or (width, height)."""

    rate: float = CLIP_RATE
    size: int | tuple[int, int] = 224


@dataclass(frozen=True)
class Video:
    """What a feature has asked for."""

    name: str
    frames: Sequence[Pixels]
    """RGB [height, width, 3]. Frame k is the one on screen at (k + 0.5) / rate seconds."""
    sound: Floats
    """Mono at 16 kHz, from −1 to 1."""
    features: Mapping[str, Any]
    """The timeline, and the feature whose rows this one follows, by name."""

    @property
    def timeline(self) -> Timeline:
        return self.features["timeline"]

    @property
    def clips(self) -> int:
        return clip_count(self.timeline.duration_s)


class Feature:
    """By default it is an array with a row for each clip, which is computed once the video is decoded."""

    name: str
    version: ClassVar[int] = 1
    """Raise it when the feature is mended. Models then read the new version, and stores take it."""
    frames: Frames | None = None
    """What it asks the decoder for."""
    needs_sound: ClassVar[bool] = False
    is_imported: ClassVar[bool] = False
    """It comes from files beside the video, which may change, so it is taken anew on every run."""

    @property
    def rows_follow(self) -> str | None:
        """The feature that it has a row for each row of, in place of one for each clip."""
        return None

    @property
    def sees_frames(self) -> bool:
        """Whether it depends on the reader."""
        return self.frames is not None

    def key(self, version: int) -> str:
        return f"{self.name}-{version}"

    def variants(self) -> list[str]:
        """What its settings add to the key, and then what the settings that may stand in for them add."""
        return [""]

    def load(self, runtime: Runtime) -> None:
        """Called once in a process, before `compute`."""

    def compute(self, video: Video) -> Any:
        """Several threads may call it at once."""
        raise NotImplementedError

    def checked(self, value: Any, video: Video) -> Any:
        """The value as it is stored, so that a result is the same with or without a store."""
        steps = np.asarray(value, np.float32)
        if steps.ndim != 2 or not (steps.size or self.rows_follow):
            raise VideoError("bad_array", f"{self.name} is shaped {list(steps.shape)}, not [steps, width]")
        if not (np.abs(steps) <= np.finfo(np.float16).max).all():
            raise VideoError("bad_array", f"{self.name} holds NaN, or numbers beyond ±65504")
        if self.rows_follow and len(steps) != len(video.features[self.rows_follow]):
            raise VideoError("bad_array", f"{self.name} has not a row for each of the {self.rows_follow}")
        if not self.rows_follow and (self.is_imported or len(steps) != video.clips):
            steps = resample(steps, video.timeline.duration_s)
        return steps.astype(np.float16)

    def to_table(self, value: Any) -> pa.Table:
        return vectors_table(value)

    def from_table(self, table: pa.Table) -> Any:
        return vectors_of(table)


class Scanner(Protocol):
    def add(self, frame: ShownFrame) -> None: ...

    def finish(self, timeline: Timeline) -> Any: ...


class ScannedFeature(Feature):
    """It is computed in the decoder's process, where it sees every frame at full size."""

    def scanner(self) -> Scanner:
        """For one video."""
        raise NotImplementedError


class Encoder(Feature):
    """An entry of `features.encoders`. Its kind is built in, or an entry point in `adsray.encoders`."""

    modality: ClassVar[Modality]
    needs_source: ClassVar[bool | None] = None
    """Whether the config must name one, or must not. None leaves it open."""

    def __init__(self, name: str, source: str, fingerprint: str = "", every_s: float = CLIP_S) -> None:
        self.name, self.source, self.fingerprint, self.every_s = name, source, fingerprint, every_s

    @property
    def rows_follow(self) -> str | None:
        return "captions" if self.modality == "text" else None

    def identity(self) -> object:
        """Whatever tells these weights from others, such as a hash of their file."""
        from adsray.features.runtime.hub import source_digest

        return source_digest(self.source), self.frames

    def key(self, version: int) -> str:
        return self.fingerprint if version == 1 else f"{self.fingerprint}-{version}"


def resample(steps: Floats, duration_s: float) -> Floats:
    """Linear interpolation at the clips' middles, of steps that are spread evenly over the video."""
    middles_s = (np.arange(clip_count(duration_s)) + 0.5) * CLIP_S
    positions = (middles_s / max(duration_s, CLIP_S) * len(steps) - 0.5).clip(0, len(steps) - 1)
    before = positions.astype(int)
    after = np.minimum(before + 1, len(steps) - 1)
    share = (positions - before)[:, None]
    return steps[before] * (1 - share) + steps[after] * share


def vectors_table(vectors: Floats) -> pa.Table:
    values = pa.array(vectors.astype(np.float16).ravel())
    return pa.table({"vector": pa.FixedSizeListArray.from_arrays(values, vectors.shape[1])})


def vectors_of(table: pa.Table) -> Floats:
    column = table["vector"].combine_chunks()
    return column.flatten().to_numpy().reshape(len(column), column.type.list_size)
