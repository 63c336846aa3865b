"""Everything that a model is told about one ad."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from adsray.core.arrays import Floats
from adsray.core.results import Caption
from adsray.core.time import Span
from adsray.core.transcript import Transcript
from adsray.media.timeline import Timeline


@dataclass(frozen=True)
class AdFeatures:
    """Arrays are float16, as stored. One without an encoder has no columns."""

    timeline: Timeline
    captions: list[Caption]
    picture: Floats
    """[clips, width]. The outputs of several fused encoders stand side by side."""
    colour: Floats
    """[clips, bins]. Unit vectors: see `colour_histogram`."""
    sound: Floats
    """[clips, width]"""
    text: Floats
    """[captions, width]"""
    encoded: Mapping[str, Floats] = field(default_factory=dict)
    """Each encoder's output by its name in the config, fused or not."""
    unread_text: Sequence[Span] = ()
    """When text is on screen that no recogniser could read."""
    description: str = ""
    """What the user says that the ad is about."""
    speech: Transcript | None = None
    """None if it was not extracted."""
    speech_text: Floats | None = None
    """[sentences, width], for a model that reads speech as text."""
    brands: Sequence[str] = ()
    """Names that the user says the ad may hold."""
