"""Runs a model on an ad's features. It is shown the ad alone, without any leader or tail."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch

from adsray.analysis.facts import describe
from adsray.core.errors import VideoError
from adsray.core.results import Analysis, Caption, Failure, Result, Scene
from adsray.core.time import CLIP_S, Span, clips_of, split_at
from adsray.core.transcript import HeardWord
from adsray.features.ad import AdFeatures
from adsray.features.store import Entry, Store
from adsray.model.model import Model

logger = logging.getLogger(__name__)


def analyze_ad(video: str, ad: AdFeatures, model: Model) -> Analysis:
    seen, origin_s = _cropped(ad)

    def rate(spans: Sequence[Span]) -> list[float]:
        assert model.interest
        shifted = [Span(max(start_s - origin_s, 0), end_s - origin_s) for start_s, end_s in spans]
        return model.interest.rate(seen, shifted).tolist()

    whole_ad = Scene(start_s=0, end_s=seen.timeline.duration_s, confidence=0, tags=[])
    with _one_thread():
        scenes = model.structure.scenes(seen) if model.structure else [whole_ad]
        if model.own_tags:
            scenes = [model.own_tags.added_to(scene, seen.picture) for scene in scenes]
        scenes = [
            each.model_copy(update={"tags": []}) if _is_blank(each.span, seen) else each for each in scenes
        ]
        return describe(video, ad, _uncropped(scenes, origin_s, ad), rate if model.interest else None)


def analyze_entry(
    entry: Entry, store: Store, model: Model, description: str = "", brands: Sequence[str] = ()
) -> Result:
    try:
        ad = replace(store.features(entry, model.recipe), description=description, brands=brands)
        if entry.error and ad.speech is None and model.recipe.speech.enabled:
            logger.warning("%s is analysed without its speech: %s", entry.name, entry.error)
        analysis = analyze_ad(entry.name, ad, model)
    except VideoError as error:
        return Failure.of(entry.name, error)
    return analysis.model_copy(update={"source": entry.address, "content": entry.content})


def _cropped(ad: AdFeatures) -> tuple[AdFeatures, float]:
    """The ad alone, and where its time starts: at a clip's edge, so that cuts stay between the same clips."""
    timeline, span = ad.timeline, ad.timeline.ad_span
    if span == (0, timeline.duration_s):
        return ad, 0
    clips = clips_of(span, len(ad.picture))
    origin_s = clips.start * CLIP_S
    first, last = timeline.frames_of(Span(max(span.start_s, origin_s), span.end_s))
    cuts_s = timeline.shot_changes_s
    inner = (max(span.start_s, origin_s) < cuts_s) & (cuts_s < span.end_s)
    shown = [at for at, each in enumerate(ad.captions) if span.start_s <= each.span.middle_s < span.end_s]

    def shifted(shown: Span) -> Span:
        return Span(*(min(max(time_s, origin_s), span.end_s) - origin_s for time_s in shown))

    def shifted_word(word: HeardWord) -> HeardWord:
        return HeardWord(*shifted(Span(word.start_s, word.end_s)), word.text, word.probability)

    if speech := ad.speech:
        lines = speech.as_captions()
        said = [at for at, each in enumerate(lines) if span.start_s <= each.span.middle_s < span.end_s]
        ad = replace(
            ad,
            speech=replace(speech, sentences=[list(map(shifted_word, speech.sentences[at])) for at in said]),
            speech_text=None if ad.speech_text is None else ad.speech_text[said],
        )
    return replace(
        ad,
        timeline=replace(
            timeline,
            duration_s=span.end_s - origin_s,
            frame_times_s=timeline.frame_times_s[first : last + 1] - origin_s,
            frame_change=np.append(0, timeline.frame_change[first + 1 : last + 1]),
            shot_changes_s=cuts_s[inner] - origin_s,
            ad_start_s=0,
            ad_end_s=None,
        ),
        captions=[Caption(**dict(ad.captions[at]) | shifted(ad.captions[at].span)._asdict()) for at in shown],
        text=ad.text[shown],
        picture=ad.picture[clips],
        colour=ad.colour[clips],
        sound=ad.sound[clips],
        # Models ask by name only for the encoders that have a row for each clip.
        encoded={name: rows[clips] for name, rows in ad.encoded.items() if len(rows) == len(ad.picture)},
        unread_text=[shifted(each) for each in ad.unread_text],
    ), origin_s


def _uncropped(scenes: Sequence[Scene], origin_s: float, ad: AdFeatures) -> list[Scene]:
    """In the video's time. A leader and a tail are scenes of their own."""
    start_s, end_s = (round(time_s, 3) for time_s in ad.timeline.ad_span)
    found = {round(scene.start_s + origin_s, 3) if scene.start_s else start_s: scene for scene in scenes}
    outside = Scene(start_s=0, end_s=0, confidence=1, tags=[])
    return [
        found.get(span.start_s, outside).model_copy(update=span._asdict())
        for span in split_at([*found, end_s], ad.timeline.duration_s)
    ]


def _is_blank(span: Span, ad: AdFeatures) -> bool:
    """Mostly one flat colour, and without text. A model takes that for a card, whatever its tags are."""
    flat = np.count_nonzero(ad.colour[clips_of(span, len(ad.colour))], axis=1) == 1
    texts = [*(caption.span for caption in ad.captions), *ad.unread_text]
    return bool(flat.mean() > 0.5) and not any(
        span.start_s <= text.middle_s <= span.end_s or text.start_s <= span.middle_s <= text.end_s
        for text in texts
    )


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads change the order of sums, and so the last digit that two interfaces would give."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
