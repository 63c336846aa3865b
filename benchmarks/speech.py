"""Measures speech: its errors, brands, invented words, word times and cost. Times are CPU seconds.

    python -m benchmarks.speech errors RECORDINGS MUSIC...   a folder with references.tsv; ads without speech
    python -m benchmarks.speech brands VIDEOS RESULTS TABLE  `analyze`'s captions; a table of video and brand
    python -m benchmarks.speech invented MUSIC...
    python -m benchmarks.speech times
    python -m benchmarks.speech cost VIDEO...
    python -m benchmarks.speech long RECORDINGS

`errors` and `cost` compare with faster-whisper, which has to be installed.
"""

import csv
import functools
import os
import resource
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import cycle
from pathlib import Path
from typing import Any

import av
import numpy as np
import regex
from opencc import OpenCC
from rapidfuzz.distance import Levenshtein

from adsray.analysis.spelling import sentences_of
from adsray.core.arrays import Floats
from adsray.core.results import Analysis
from adsray.core.transcript import Transcript
from adsray.features.extractors.speech.transcriber import Transcriber
from adsray.features.runtime import Runtime
from adsray.features.runtime.hub import SPEECH_MODEL, made_once, model_folder
from adsray.labels.brands import Brands
from adsray.media.sound import read_sound
from adsray.media.types import SAMPLE_RATE
from tests.speaking import no_speech, spoken

SENTENCES = [
    "Fresh coffee is waiting for you every morning",
    "Our new shoes keep your feet warm and dry",
    "Order today and get the second one free",
    "Nothing tastes better than a cold drink in summer",
    "Visit your local store before the offer ends",
    "The whole family will love this little car",
]


@functools.cache
def ours() -> Transcriber:
    return Transcriber(SPEECH_MODEL, None, Runtime(threads=1))


@functools.cache
def faster_whisper() -> Callable[..., tuple[str, str]]:
    """In int8, greedy and with word times. It gives the language and the text."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    def convert(folder: Path) -> None:
        converter = TransformersConverter(str(model_folder(SPEECH_MODEL)), copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8", force=True)

    model = WhisperModel(str(made_once("faster-whisper", convert)), "cpu", compute_type="int8", cpu_threads=1)

    def transcribe(sound: Floats, **options: Any) -> tuple[str, str]:
        segments, facts = model.transcribe(sound, beam_size=1, temperature=0, word_timestamps=True, **options)
        return facts.language, "".join(segment.text for segment in segments)

    return transcribe


def sound_of(path: str | Path) -> Floats:
    with av.open(path) as container:
        duration_s = (container.duration or 0) / av.time_base
    return read_sound(Path(path), origin_s=0, duration_s=duration_s, rate=SAMPLE_RATE)


def text_of(speech: Transcript, *help: Any) -> str:
    return " ".join(sentence.text for sentence in sentences_of(speech, *help or ([], [])))


def units(text: str, language: str = "en") -> list[str]:
    """Words, or in Chinese simplified characters, without case and punctuation."""
    plain = regex.sub(r"[\p{P}\p{S}]", " ", unicodedata.normalize("NFKC", text).lower())
    return list(OpenCC("t2s").convert("".join(plain.split()))) if language == "zh" else plain.split()


def references(folder: str) -> list[dict[str, str]]:
    with Path(folder, "references.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def errors(folder: str, *music: str) -> None:
    tunes = list(map(sound_of, music))
    for condition in ("clean", "music"):
        counts: Counter[tuple[str, str]] = Counter()
        for row, tune in zip(rows := references(folder), cycle(tunes)):
            sound, language = sound_of(Path(folder, row["file"])), row["language"]
            if condition == "music":
                under = np.resize(tune, len(sound))
                sound = sound + under * sound.std() / under.std() * 10 ** (-12 / 20)
            truth, speech = units(row["text"], language), ours()(sound)
            counts["units", language] += len(truth)
            heard = {"adsray": (speech.language, text_of(speech)), "faster-whisper": faster_whisper()(sound)}
            for name, (told, text) in heard.items():
                counts[name, language] += Levenshtein.distance(truth, units(text, language))
                counts[name, "told"] += told == language
        for name in heard:
            codes = sorted({row["language"] for row in rows})
            rates = " ".join(f"{code} {counts[name, code] / counts['units', code]:.1%}" for code in codes)
            print(f"{condition}, {name}: {rates}; language right in {counts[name, 'told']} of {len(rows)}")


def brands(videos: str, results: str, table: str) -> None:
    """A transcript is right if it has the brand's letters, with its spaces, as whole words."""
    wanted, right = Brands.read(table).by_video, Counter[str]()
    for line in Path(results).read_text("utf-8").splitlines():
        ad = Analysis.model_validate_json(line)
        if names := wanted.get(ad.video):
            speech = ours()(sound_of(Path(videos, ad.video)))
            helps = {"alone": ([], []), "screen": (ad.captions, []), "given": (ad.captions, names)}
            pattern = regex.compile(rf"(?<!\p{{Latin}}){regex.escape(names[0])}(?!\p{{Latin}})", regex.I)
            found = [name for name, help in helps.items() if pattern.search(text_of(speech, *help))]
            right.update(found)
            print(ad.video, names[0], *found)
    print(f"Of {len(wanted)}: {dict(right)}")


def invented(*music: str) -> None:
    """Each ad whole and in two halves, and made-up sounds until there are fifty stretches."""
    stretches = [part for tune in map(sound_of, music) for part in (tune, *np.array_split(tune, 2))]
    made = [no_speech(seed) for seed in range(max(50 - len(stretches), 20))]
    texts = list(filter(None, (text_of(ours()(sound)) for sound in (*stretches, *made))))
    print(f"{len(stretches)} stretches of ads and {len(made)} made-up ones: {len(texts)} have words", *texts)


def times() -> None:
    """Words are made one by one and joined, in sentences with pauses of up to 4 s between them."""
    random, offsets_s, said = np.random.default_rng(0), [], 0
    for voice in ("en-us", "en-gb", "en-us+f3", "en-gb+f2"):
        sound, words, starts_s = np.zeros(0, np.float32), [], []
        for sentence in SENTENCES * 2:
            sound = np.pad(sound, (0, round(random.uniform(0.5, 4) * SAMPLE_RATE)))
            for word in units(sentence):
                words.append(word)
                starts_s.append(len(sound) / SAMPLE_RATE)
                sound = np.concatenate([sound, spoken(word, voice), np.zeros(SAMPLE_RATE // 25, np.float32)])
        heard = [word for sentence in ours()(sound).sentences for word in sentence]
        matcher = SequenceMatcher(None, words, ["".join(units(word.text)) for word in heard], autojunk=False)
        for true, at, size in matcher.get_matching_blocks():
            offsets_s += [abs(heard[at + k].start_s - starts_s[true + k]) for k in range(size)]
        said += len(words)
    near = np.mean(np.array(offsets_s) <= 0.3)
    print(f"{len(offsets_s)} of {said} words heard right; {near:.1%} of those start within 0.3 s")


def cost(*videos: str) -> None:
    rivals = {
        "adsray": ours(),
        "faster-whisper": faster_whisper(),
        "faster-whisper with its voice detector": functools.partial(faster_whisper(), vad_filter=True),
    }
    sounds = [sound for sound in map(sound_of, videos) if sound.any()]
    spent_s = dict.fromkeys(rivals, 0.0)
    for number, sound in enumerate([spoken(SENTENCES[0]), *sounds]):  # The first warms up.
        for name, transcribe in rivals.items():
            start_s = time.process_time()
            transcribe(sound)
            spent_s[name] += (time.process_time() - start_s) * bool(number)
    print(f"{len(sounds)} videos with sound, {sum(map(len, sounds)) / SAMPLE_RATE:.0f} s")
    for name, seconds in spent_s.items():
        print(f"{name}: {seconds:.1f} s, of which adsray takes {spent_s['adsray'] / seconds:.0%}")


def long(folder: str) -> None:
    """The English recordings by turns, one every 15 s. The first comes again at the very end."""
    clips = [sound_of(Path(folder, row["file"])) for row in references(folder) if row["language"] == "en"]
    slot = 15 * SAMPLE_RATE
    clips = [np.pad(clip[:slot] / np.abs(clip).max(), (0, max(slot - len(clip), 0))) for clip in clips]
    ours()(clips[0])
    for slots in (4, 20, 40):
        sound = np.concatenate([*(clips[at % len(clips)] for at in range(slots - 1)), clips[0]])
        start_s = time.process_time()
        words = [word for sentence in ours()(sound).sentences for word in sentence]
        spent_s, peak = time.process_time() - start_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        first_end_s = max(word.end_s for word in words if word.end_s <= 15)
        drift_s = words[-1].end_s - first_end_s - 15 * (slots - 1)
        print(
            f"{slots // 4} min: {spent_s:.1f} s, {len(words)} words, {peak >> 10} MiB, drift {drift_s:+.2f} s"
        )


if __name__ == "__main__":
    commands: list[Callable[..., None]] = [errors, brands, invented, times, cost, long]
    if not (command := {each.__name__: each for each in commands}.get("".join(sys.argv[1:2]))):
        sys.exit(__doc__)
    command(*sys.argv[2:])
