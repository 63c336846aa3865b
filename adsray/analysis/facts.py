"""From an ad's features and scenes to the result that users see, with all that follows from them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from adsray.analysis.spelling import sentences_of
from adsray.core.frame_rate import frame_rate
from adsray.core.results import Analysis, Pacing, Part, Scene, Shot, Timed
from adsray.core.time import CLIP_S, Span, clip_middle_s, clips_of, split_at
from adsray.core.transcript import join_words
from adsray.features.ad import AdFeatures
from adsray.labels.tags import tag_key

Rate = Callable[[Sequence[Span]], list[float]]

PRESENT_FROM = 0.5
_END_CARDS = {"endcard", "推广页"}
"""As `tag_key` spells them. The second is the Tencent challenge's."""
_FORMATS = _END_CARDS | {
    "story",
    "presenter",
    "productshot",
    "screendemo",
    "animation",
    "montage",
    "textcard",
}


def describe(video: str, ad: AdFeatures, scenes: Sequence[Scene], rate: Rate | None = None) -> Analysis:
    """Without `rate`, every interestingness is None and a shot's key frame is its middle."""
    timeline = ad.timeline
    ad_span = Timed(**timeline.ad_span._asdict())

    def scores(spans: Sequence[Span]) -> list[float | None]:
        inside = [span for span in spans if _part(span, ad_span) == "ad"]
        rated = dict(zip(inside, rate(inside), strict=True)) if rate and inside else {}
        return [rated.get(span) for span in spans]

    clip_scores = scores([Span(clip * CLIP_S, (clip + 1) * CLIP_S) for clip in range(len(ad.picture))])
    shots = split_at([*timeline.shot_changes_s, *timeline.ad_span], timeline.duration_s)
    analysis = Analysis(
        video=video,
        duration_s=timeline.duration_s,
        width=timeline.width,
        height=timeline.height,
        fps=frame_rate(timeline.frame_times_s, timeline.duration_s),
        timecode=timeline.timecode,
        sound_channels=timeline.sound_channels,
        ad_span=ad_span,
        interestingness=scores([timeline.ad_span])[0],
        scenes=[
            Scene(**dict(scene) | {"interestingness": score})
            for scene, score in zip(scenes, scores([scene.span for scene in scenes]), strict=True)
        ],
        shots=[
            Shot(
                **shot._asdict(),
                keyframe_s=_best_clip_s(shot, clip_scores),
                frames=timeline.frames_of(shot),
                interestingness=score,
            )
            for shot, score in zip(shots, scores(shots), strict=True)
        ],
        captions=ad.captions,
        unread_text=[Timed(**span._asdict()) for span in ad.unread_text],
        language=None if ad.speech is None else ad.speech.language,
        speech=None if ad.speech is None else sentences_of(ad.speech, ad.captions, ad.brands),
    )
    return with_facts(analysis)


def with_facts(analysis: Analysis) -> Analysis:
    """Fills the fields that follow from the others."""
    uses = Counter(tag.name for scene in analysis.scenes for tag in scene.tags if tag.score >= PRESENT_FROM)
    shots = [shot.model_copy(update={"part": _part(shot.span, analysis.ad_span)}) for shot in analysis.shots]
    scenes = [_with_scene_facts(scene, analysis, uses) for scene in analysis.scenes]
    ad = analysis.model_copy(update={"scenes": scenes, "shots": shots})
    return ad.model_copy(update={"pacing": _pacing(ad), "seconds_by_tag": _seconds_by_tag(ad)})


def keyframe_in(span: Span, shots: Sequence[Shot]) -> float | None:
    """That of the span's most interesting shot, or else of its longest. None if it holds no shot's."""
    inside = (shot for shot in shots if span.start_s <= shot.keyframe_s < span.end_s)
    best = max(inside, key=lambda shot: (shot.interestingness or 0, shot.span.duration_s), default=None)
    return best.keyframe_s if best else None


def _part(span: Span, ad: Timed) -> Part:
    if span.start_s < span.end_s <= ad.start_s:
        return "leader"
    return "tail" if ad.end_s <= span.start_s < span.end_s else "ad"


def _best_clip_s(shot: Span, clip_scores: Sequence[float | None]) -> float:
    clips = clips_of(shot, len(clip_scores))
    if None not in clip_scores[clips]:
        best_s = clip_middle_s(clips.start + int(np.array(clip_scores[clips]).argmax()))
        if shot.start_s <= best_s < shot.end_s:
            return best_s
    return shot.middle_s


def _with_scene_facts(scene: Scene, analysis: Analysis, uses: Counter[str]) -> Scene:
    present = sorted((tag for tag in scene.tags if tag.score >= PRESENT_FROM), key=lambda tag: -tag.score)
    # A scene goes by its format, or else by the tag that most sets it apart in its ad.
    distinct_first = sorted(present, key=lambda tag: -tag.score / uses[tag.name])
    leads = [tag for tag in present if tag_key(tag.name) in _FORMATS] + distinct_first
    until_s = scene.end_s if scene.end_s < analysis.duration_s else math.inf
    texts = (each.text for each in analysis.captions if scene.start_s <= each.span.middle_s < until_s)
    said = (
        join_words(word.text for word in sentence.words if scene.start_s <= word.span.middle_s < until_s)
        for sentence in analysis.speech or ()
        if sentence.start_s < until_s and sentence.end_s >= scene.start_s
    )
    keyframe_s = keyframe_in(scene.span, analysis.shots)
    facts = {
        "part": _part(scene.span, analysis.ad_span),
        "keyframe_s": scene.span.middle_s if keyframe_s is None else keyframe_s,
        "present_tags": [tag.name for tag in present],
        "lead_tag": leads[0].name if leads else None,
        "captions": list(dict.fromkeys(texts)),
        "speech": None if analysis.speech is None else list(filter(None, said)),
    }
    return Scene(**dict(scene) | facts)


def _pacing(ad: Analysis) -> Pacing:
    span, shots = ad.ad_span.span, ad.ad_shots
    if not span.duration_s:
        return Pacing()
    end_card_s = None
    for scene in reversed(ad.ad_scenes):  # An end card may take several scenes, and a last joke may follow.
        if _END_CARDS.intersection(map(tag_key, scene.present_tags)):
            end_card_s = max(scene.start_s - span.start_s, 0)
        elif end_card_s is not None:
            break
    return Pacing(
        first_cut_s=shots[1].start_s - span.start_s if len(shots) > 1 else None,
        mean_shot_s=span.duration_s / len(shots),
        end_card_s=end_card_s,
    )


def _seconds_by_tag(ad: Analysis) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for scene in ad.ad_scenes:
        shown_s = min(scene.end_s, ad.ad_span.end_s) - max(scene.start_s, ad.ad_span.start_s)
        for tag in scene.present_tags:
            seconds[tag] = round(seconds.get(tag, 0) + shown_s, 3)
    return dict(sorted(seconds.items(), key=lambda pair: -pair[1]))
