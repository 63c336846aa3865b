"""From an ad's features and scenes to the result that users see."""

from collections.abc import Sequence

import numpy as np

from adsray.core.frame_rate import frame_rate
from adsray.core.results import Analysis, Scene, Shot
from adsray.core.time import CLIP_S, Span, clip_middle_s, clips_of
from adsray.features.ad import AdFeatures
from adsray.interest.rater import Rater


def describe(video: str, ad: AdFeatures, scenes: Sequence[Scene], rater: Rater | None = None) -> Analysis:
    """Without a rater, every interestingness is None and a shot's key frame is its middle."""

    def rate(spans: Sequence[Span]) -> list[float | None]:
        return rater.rate(ad, spans).tolist() if rater else [None] * len(spans)

    timeline = ad.timeline
    clip_scores = rate([Span(clip * CLIP_S, (clip + 1) * CLIP_S) for clip in range(len(ad.picture))])
    return Analysis(
        video=video,
        duration_s=timeline.duration_s,
        width=timeline.width,
        height=timeline.height,
        fps=frame_rate(timeline.frame_times_s, timeline.duration_s),
        interestingness=rate([Span(0, timeline.duration_s)])[0],
        scenes=[
            Scene(**dict(scene) | {"interestingness": score})
            for scene, score in zip(scenes, rate([scene.span for scene in scenes]), strict=True)
        ],
        shots=[
            Shot(
                **shot._asdict(),
                keyframe_s=_keyframe_s(shot, clip_scores),
                frames=timeline.frames_of(shot),
                interestingness=score,
            )
            for shot, score in zip(timeline.shots, rate(timeline.shots), strict=True)
        ],
        captions=ad.captions,
    )


def _keyframe_s(shot: Span, clip_scores: Sequence[float | None]) -> float:
    clips = clips_of(shot, len(clip_scores))
    if clip_scores[0] is not None:
        best_s = clip_middle_s(clips.start + int(np.array(clip_scores[clips]).argmax()))
        if shot.start_s <= best_s < shot.end_s:
            return best_s
    return (shot.start_s + shot.end_s) / 2
