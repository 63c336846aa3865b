"""What is said in a video: Silero finds the voice, and Whisper writes it down."""

import copy
from dataclasses import replace
from itertools import groupby

import pyarrow as pa

from adsray.core.arrays import Floats
from adsray.core.errors import UsageError
from adsray.core.transcript import HeardWord, Transcript
from adsray.features.extractors.scanned import ScreenText
from adsray.features.runtime import Runtime
from adsray.features.runtime.hub import model_settings
from adsray.features.spec import Encoder, Feature, Video


class Speech(Feature):
    """A row for each word. Where somebody speaks and no word is made out, one row has only the language."""

    name = "speech"
    needs_sound = True
    _SCHEMA = pa.schema(
        {"start_s": pa.float64(), "end_s": pa.float64(), "text": pa.string(), "probability": pa.float64()}
        | {"sentence": pa.int32(), "language": pa.string()}
    )

    def __init__(self, source: str, fingerprint: str, language: str | None) -> None:
        self._source, self._fingerprint, self._language = source, fingerprint, language

    def variants(self) -> list[str]:
        return [f"-{self._fingerprint}" + (f"-{self._language}" if self._language else "")]

    def load(self, runtime: Runtime) -> None:
        from adsray.features.extractors.speech.transcriber import Transcriber

        if self._language:
            check_language(self._source, self._language)
        self._transcriber = Transcriber(self._source, self._language, runtime)

    def compute(self, video: Video) -> Transcript:
        return self._transcriber(video.sound)

    def checked(self, value: Transcript, video: Video) -> Transcript:
        return value

    def to_table(self, value: Transcript) -> pa.Table:
        rows = [
            word._asdict() | {"sentence": number, "language": value.language}
            for number, words in enumerate(value.sentences)
            for word in words
        ]
        if value.language and not rows:
            rows = [{"language": value.language}]
        return pa.Table.from_pylist(rows, self._SCHEMA)

    def from_table(self, table: pa.Table) -> Transcript:
        rows = table.to_pylist()
        sentences = [
            [HeardWord(*map(row.get, HeardWord._fields)) for row in words]
            for number, words in groupby(rows, lambda row: row["sentence"])
            if number is not None
        ]
        return Transcript(rows[0]["language"] if rows else None, sentences)


class SpeechText(Feature):
    """A text encoder's vector for each spoken sentence, which it is shown as if that were a caption."""

    rows_follow = Speech.name

    def __init__(self, name: str, encoder: Encoder) -> None:
        self.name, self._encoder = name, encoder

    def key(self, version: int) -> str:
        return self._encoder.key(self._encoder.version)

    def load(self, runtime: Runtime) -> None:
        self._encoder = copy.copy(self._encoder)
        self._encoder.load(runtime)

    def compute(self, video: Video) -> Floats:
        text = ScreenText(video.features[Speech.name].as_captions(), [])
        return self._encoder.compute(replace(video, features={**video.features, "captions": text}))


def check_language(source: str, language: str) -> None:
    tokens = model_settings(source, "generation_config.json").get("lang_to_id") or ["en"]
    if language not in (known := sorted(token.strip("<|>") for token in tokens)):
        raise UsageError(f"{source} does not know the language {language!r}. It knows {', '.join(known)}")
