"""A features config with its encoders pinned by fingerprint: what a store is asked for, and a model needs.

Each kind of feature is a *part*, with a key such as `picture-3f9c…`. The key changes with the
weights and the preprocessing, and never with the device, runtime or precision.
"""

import platform
from typing import Self

from adsray.core.config import Section
from adsray.core.errors import AdsrayError
from adsray.features.config import EncoderConfig, FeaturesConfig, Modality
from adsray.features.runtime.hub import digest, model_digest
from adsray.media.types import Reader

# Raise a number when adsray's own code changes what that part means.
TIMELINE = "timeline-1"
CAPTIONS = "captions-1"
COLOUR = "colour-1"
_PREPROCESSING = {"picture": 1, "clip": 1, "sound": 1, "mfcc": 1, "text": (1, CAPTIONS)}


class PinnedEncoder(EncoderConfig):
    name: str
    key: str

    @classmethod
    def pin(cls, name: str, config: EncoderConfig) -> Self:
        if config.is_imported:
            identity: object = name  # Arrays come without their weights, so the user's name stands in.
        else:
            identity = (config.source and model_digest(config.source), _PREPROCESSING[config.kind])
        key = f"{config.kind}-{digest(identity)[:16]}"
        return cls(kind=config.kind, source=config.source, fused=config.fused, name=name, key=key)


class Recipe(Section):
    reader: Reader
    encoders: tuple[PinnedEncoder, ...]

    @classmethod
    def pin(cls, config: FeaturesConfig) -> Self:
        encoders = tuple(PinnedEncoder.pin(name, encoder) for name, encoder in config.encoders.items())
        return cls(reader=config.reader, encoders=encoders)

    @property
    def keys(self) -> frozenset[str]:
        return frozenset([TIMELINE, CAPTIONS, COLOUR, *(encoder.key for encoder in self.encoders)])

    def fused(self, modality: Modality) -> list[PinnedEncoder]:
        return [encoder for encoder in self.encoders if encoder.modality == modality and encoder.fused]

    def check_it_can_read_videos(self) -> None:
        """Refuse to go on unless this machine would make the very features that the recipe names."""
        for encoder in self.encoders:
            if encoder.is_imported:
                raise AdsrayError(
                    f"this model needs the imported arrays {encoder.name!r}, which adsray cannot compute "
                    "from a video. Import them with `adsray extract`, then run `adsray analyze --store`."
                )
        self.check_weights()

    def check_weights(self) -> None:
        for encoder in self.encoders:
            if PinnedEncoder.pin(encoder.name, encoder).key != encoder.key:
                raise AdsrayError(
                    f"{encoder.source} has other weights or preprocessing on {platform.node()} than those "
                    f"that are needed ({encoder.key}). Put that version there."
                )
