"""Everything that a model is told about one ad."""

from dataclasses import dataclass

from adsray.core.arrays import Floats
from adsray.core.results import Caption
from adsray.media.timeline import Timeline


@dataclass(frozen=True)
class AdFeatures:
    """Arrays are float16, as stored. One without an encoder has no columns."""

    timeline: Timeline
    captions: list[Caption]
    picture: Floats
    """[clips, width]. The outputs of several encoders stand side by side."""
    colour: Floats
    """[clips, bins]. Unit vectors: see `colour_histogram`."""
    sound: Floats
    """[clips, width]"""
    text: Floats
    """[captions, width]"""
