"""What one decoding pass learns about a video as a whole."""

from dataclasses import dataclass

from adsray.core.arrays import Floats
from adsray.core.time import Span, split_at


@dataclass(frozen=True)
class Timeline:
    duration_s: float
    width: int
    height: int
    frame_times_s: Floats
    """When each frame appears. The first is at 0."""
    frame_change: Floats
    """How much each frame differs from the one before, from 0 to 1. The first is 0."""
    shot_changes_s: Floats
    """Where new shots start: at a cut, or in the middle of a dissolve or fade."""
    ad_start_s: float = 0.0
    ad_end_s: float | None = None
    """Where the ad runs, between any leader and closing black. None is the video's end."""
    timecode: str | None = None
    """The first frame's, as the file states it: 10:00:00:00, or 01:00:00;00 if it drops frames."""
    sound_channels: int | None = None
    """0 for a video without sound. None if the store's timeline does not say."""

    @property
    def ad_span(self) -> Span:
        return Span(self.ad_start_s, self.duration_s if self.ad_end_s is None else self.ad_end_s)

    @property
    def shots(self) -> list[Span]:
        return split_at(self.shot_changes_s, self.duration_s)

    def frames_of(self, span: Span) -> tuple[int, int]:
        """The first and the last frame of a span whose ends were rounded to milliseconds."""
        first, end = self.frame_times_s.searchsorted([span.start_s - 1e-3, span.end_s - 1e-3]).tolist()
        return first, max(first, end - 1)
