"""Which features are wanted: as a config says it, and pinned to the very weights, as a model needs them."""

import functools
import platform
import re
from collections.abc import Callable, Collection, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from adsray.core.arrays import Floats
from adsray.core.config import ModelSource, Section
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.time import CLIP_S, clip_count
from adsray.features.ad import AdFeatures
from adsray.features.extractors.colour import Colour
from adsray.features.extractors.scanned import Captions, ScreenText, TimelineFeature
from adsray.features.extractors.speech import Speech, SpeechText, check_language
from adsray.features.runtime.hub import (
    PICTURE_MODEL,
    SOUND_MODEL,
    SPEECH_MODEL,
    TEXT_MODEL,
    digest,
    model_identity,
    source_digest,
)
from adsray.features.spec import Encoder, Feature, Modality
from adsray.media.types import Reader

_KINDS = {
    "picture": "picture:PictureEncoder",
    "clip": "picture:ClipEncoder",
    "sound": "sound:WhisperEncoder",
    "mfcc": "mfcc:Mfcc",
    "text": "text:TextEncoder",
    "picture_arrays": "arrays:PictureArrays",
    "sound_arrays": "arrays:SoundArrays",
}
_SPOKEN = "speech."
_RESERVED_NAMES = {TimelineFeature.name, Captions.name, Colour.name, Speech.name}


@functools.cache
def encoder_class(kind: str) -> type[Encoder]:
    """Only installed packages add kinds, so a model folder names no code."""
    if kind in _KINDS:
        return resolve_name(f"adsray.features.extractors.{_KINDS[kind]}")
    added = entry_points(group="adsray.encoders")
    if kind not in added.names:
        kinds = ", ".join([*_KINDS, *sorted(added.names)])
        raise AdsrayError(f"no installed package has an encoder of kind {kind!r}. There are: {kinds}")
    try:
        loaded = added[kind].load()
    except Exception as error:
        raise AdsrayError(f"the encoder of kind {kind!r} cannot be imported: {error!r}") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Encoder) and hasattr(loaded, "modality")):
        raise AdsrayError(f"{added[kind].value} is not a subclass of Encoder with a modality")
    return loaded


class EncoderConfig(Section):
    kind: str
    source: ModelSource = ""
    """A Hugging Face name, perhaps with @revision, or a model's folder. For arrays, their folder."""
    fused: bool = True
    """Whether structuring reads it. Interestingness asks for encoders by name."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        try:
            needed = encoder_class(self.kind).needs_source
        except AdsrayError as error:
            raise ValueError(str(error)) from error
        if needed not in (None, bool(self.source)):
            raise ValueError(f"an encoder of kind {self.kind} {'needs a' if needed else 'takes no'} source")
        return self

    @property
    def modality(self) -> Modality:
        return encoder_class(self.kind).modality


def _language_code(given: object) -> str | None:
    """Whisper knows no regions, so pt-BR is pt."""
    if given in (None, "auto"):
        return None
    # YAML reads Norwegian's code as false.
    if found := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", "no" if given is False else str(given).lower()):
        return found[1]
    raise ValueError(f"{given!r} is not a language's code, such as en or zh")


class SpeechConfig(Section):
    enabled: bool = True
    source: ModelSource = Field(SPEECH_MODEL, min_length=1)
    """A Whisper model: a Hugging Face name, perhaps with @revision, or a folder."""
    language: Annotated[str | None, BeforeValidator(_language_code)] = None
    """Without one, it is told from each video."""
    as_text: bool = False
    """Structuring reads the spoken sentences as it reads captions, and then cannot do without them."""

    @model_validator(mode="after")
    def _is_there_to_read(self) -> Self:
        if self.as_text and not self.enabled:
            raise ValueError("as_text needs speech to be enabled")
        return self


class _Settings(Section):
    reader: Reader = "pyav"
    picture_every_s: float = Field(2.0, ge=CLIP_S, multiple_of=CLIP_S)
    """How far apart the encoded pictures of a moving shot may be. At 0.5, every picture is encoded."""
    recognisers: tuple[ModelSource, ...] = ()
    """ONNX files of further PP-OCR recognisers, for scripts that the built-in one cannot read."""
    speech: SpeechConfig = SpeechConfig()


class FeaturesConfig(_Settings):
    encoders: dict[str, EncoderConfig] = Field(
        default_factory=lambda: {
            "picture": EncoderConfig(kind="picture", source=PICTURE_MODEL),
            "sound": EncoderConfig(kind="sound", source=SOUND_MODEL),
            "text": EncoderConfig(kind="text", source=TEXT_MODEL),
        }
    )

    @field_validator("encoders")
    @classmethod
    def _something_sees_the_pictures(cls, encoders: dict[str, EncoderConfig]) -> dict[str, EncoderConfig]:
        if not any(encoder.modality == "picture" and encoder.fused for encoder in encoders.values()):
            raise ValueError("needs a fused encoder of pictures, such as one of kind picture")
        return encoders


class PinnedEncoder(EncoderConfig):
    name: str
    fingerprint: str
    """Of its weights and preprocessing, and never of the device, runtime or precision."""

    @classmethod
    def pin(cls, name: str, config: EncoderConfig) -> Self:
        identity = encoder_class(config.kind)(name, config.source).identity()
        fingerprint = f"{config.kind}-{digest(identity)[:16]}"
        return cls(**dict(config) | {"name": name, "fingerprint": fingerprint})

    @property
    def feature_name(self) -> str:
        return f"encoders.{self.name}" if self.name in _RESERVED_NAMES else self.name

    def feature(self, every_s: float = CLIP_S) -> Any:
        return encoder_class(self.kind)(self.feature_name, self.source, self.fingerprint, every_s)


class Recipe(_Settings):
    encoders: tuple[PinnedEncoder, ...]
    stand_in_every_s: float | None = None
    """Sparser pictures that will do if a store has no others."""
    recognisers_fingerprint: str = ""
    speech_fingerprint: str = ""
    """Empty for the default model, which is then the installed adsray's."""

    @classmethod
    def pin(cls, config: FeaturesConfig) -> Self:
        encoders = tuple(PinnedEncoder.pin(name, encoder) for name, encoder in config.encoders.items())
        return cls(
            **dict(config) | {"encoders": encoders},
            recognisers_fingerprint=_fingerprint(config),
            speech_fingerprint=_speech_fingerprint(config.speech),
        )

    def with_speech(self, enabled: bool = True, language: str | None = None) -> Self:
        """As `--no-speech` and `--language` change it."""
        if not enabled and self.speech.as_text:
            raise UsageError("--no-speech cannot be used with features.speech.as_text, which reads speech")
        changes: dict[str, Any] = {"enabled": enabled and self.speech.enabled}
        if language is not None:
            if not changes["enabled"]:
                raise UsageError("--language is that of speech, which is turned off")
            try:
                changes["language"] = _language_code(language)
            except ValueError as error:
                raise UsageError(f"--language: {error}") from None
        return self.model_copy(update={"speech": self.speech.model_copy(update=changes)})

    @property
    def required(self) -> Self:
        """What a model cannot do without. Speech is only reported, unless it is read as text."""
        return self.with_speech(self.speech.as_text)

    @property
    def features(self) -> dict[str, Feature]:
        """By name. Each stands after those that it reads."""
        return _features(self)

    @property
    def keys(self) -> dict[str, str]:
        """Each feature's place in a store, by its name."""
        return {name: versions[0][name] for name, versions in _versions(self).items()}

    @property
    def readable_keys(self) -> set[str]:
        """Its own keys, and all that may stand in for them."""
        return {keys[name] for name, versions in _versions(self).items() for keys in versions}

    def is_met_by(self, keys: Collection[str]) -> bool:
        """Whether these are the keys of its features, or of older or denser versions of them."""
        return set(self.required.keys_among(keys.__contains__).values()) == set(keys)

    def keys_among(self, is_stored: Callable[[str], bool]) -> dict[str, str]:
        """As `keys`, where an older or denser version stands in for a feature that is not stored."""
        chosen: dict[str, str] = {}
        for versions in reversed(_versions(self).values()):  # Rows that follow others decide their version.
            fitting = (keys for keys in versions if keys | chosen == chosen | keys)
            chosen |= next((keys for keys in fitting if all(map(is_stored, keys.values()))), {})
        return self.keys | chosen

    def fused(self, modality: Modality) -> list[PinnedEncoder]:
        return [encoder for encoder in self.encoders if encoder.modality == modality and encoder.fused]

    @property
    def imported(self) -> list[str]:
        return [name for name, feature in self.features.items() if feature.is_imported]

    def assemble(self, values: Mapping[str, Any]) -> AdFeatures:
        """From each feature's value, by its name."""
        encoded = {encoder.name: values[encoder.feature_name] for encoder in self.encoders}

        def side_by_side(modality: Modality, rows: int, prefix: str = "") -> Floats:
            arrays = [values[prefix + encoder.feature_name] for encoder in self.fused(modality)]
            return arrays[0] if len(arrays) == 1 else np.hstack([np.empty((rows, 0), np.float16), *arrays])

        timeline, text = values["timeline"], values.get("captions", ScreenText([], []))
        clips, speech = clip_count(timeline.duration_s), values.get(Speech.name)
        return AdFeatures(
            timeline=timeline,
            captions=text.captions,
            unread_text=text.unread,
            picture=side_by_side("picture", clips),
            colour=values["colour"],
            sound=side_by_side("sound", clips),
            text=side_by_side("text", len(text)),
            encoded=encoded,
            speech=speech,
            speech_text=side_by_side("text", len(speech or ()), _SPOKEN) if self.speech.as_text else None,
        )

    def check_it_can_read_videos(self) -> None:
        """Refuse to go on unless this machine would make the very features that the recipe names."""
        for name in self.imported:
            raise AdsrayError(
                f"this model needs the imported arrays {name!r}, which adsray cannot compute "
                "from a video. Import them with `adsray extract`, then run `adsray analyze --store`."
            )
        self.check_weights()

    def check_weights(self) -> None:
        changed = [each.source or each.kind for each in self.encoders if each.pin(each.name, each) != each]
        if _fingerprint(self) != self.recognisers_fingerprint:
            changed += self.recognisers
        if self.speech.enabled and _speech_fingerprint(self.speech) != self.speech_fingerprint:
            changed.append(self.speech.source)
        if changed:
            raise AdsrayError(
                f"{' or '.join(changed)} has other weights or preprocessing on {platform.node()} than "
                "those that the features were made with. Put that version there."
            )
        if self.speech.enabled and self.speech.language:
            check_language(self.speech.source, self.speech.language)


def _fingerprint(settings: _Settings) -> str:
    """Of the recognisers, and of any alphabets beside them."""
    alphabets = (Path(file).with_suffix(".txt") for file in settings.recognisers)
    files = [*settings.recognisers, *(str(file) for file in alphabets if file.exists())]
    return digest(*map(source_digest, files))[:8] if files else ""


def _speech_fingerprint(speech: SpeechConfig) -> str:
    return model_identity(speech.source)[:16] if speech.enabled and speech.source != SPEECH_MODEL else ""


@functools.lru_cache(maxsize=32)
def _features(recipe: Recipe) -> dict[str, Feature]:
    fixed = [TimelineFeature(), Captions(recipe.recognisers, recipe.recognisers_fingerprint), Colour()]
    encoders = [encoder.feature(recipe.picture_every_s) for encoder in recipe.encoders]
    spoken: list[Feature] = []
    if (speech := recipe.speech).enabled:
        fingerprint = recipe.speech_fingerprint or model_identity(speech.source)[:16]
        spoken.append(Speech(speech.source, fingerprint, speech.language))
    if speech.as_text:
        spoken += [SpeechText(_SPOKEN + each.feature_name, each.feature()) for each in recipe.fused("text")]
    return {feature.name: feature for feature in (*fixed, *encoders, *spoken)}


@functools.lru_cache(maxsize=32)
def _versions(recipe: Recipe) -> dict[str, list[dict[str, str]]]:
    """Each feature's keys, the best first. A key comes with that of the feature whose rows it follows."""
    found: dict[str, list[dict[str, str]]] = {}
    for name, feature in recipe.features.items():
        endings, first = feature.variants(), feature.key(1)
        if recipe.reader != "pyav" and feature.sees_frames:
            endings = [f"{ending}-{recipe.reader}" for ending in endings]
        keys = [
            feature.key(version) + ending for version in range(feature.version, 0, -1) for ending in endings
        ]
        if (
            feature.version > 1 and first not in keys
        ):  # Stores of format 1 began with no reader in their keys.
            keys.append(first)
        found[name] = [{name: key} for key in keys]
        if leader := feature.rows_follow:
            found[name] = [
                {name: key if its[leader] == f"{leader}-1" else f"{key}-{its[leader]}", **its}
                for its in found[leader]
                for key in keys
            ]
    if every_s := recipe.stand_in_every_s:
        sparser = _versions(recipe.model_copy(update={"picture_every_s": every_s, "stand_in_every_s": None}))
        return {name: versions + sparser[name] for name, versions in found.items()}
    return found
