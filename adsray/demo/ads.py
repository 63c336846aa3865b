"""Renders a small labelled set of made-up ads, with captions, sound, and cuts inside scenes."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw

from adsray.core import storage
from adsray.core.formats import write_json
from adsray.core.tables import to_csv
from adsray.demo.pictures import END_CARD, HEIGHT, PLACES, PRODUCT, WIDTH, Brand, Setting, write

_FPS = 25
_FRAME = (640, 360)
_SAMPLE_RATE = 16_000
_BRANDS = [
    Brand("FIZZO", "crimson", "Taste the sparkle"),
    Brand("MINTA", "seagreen", "Fresh every day"),
    Brand("AZULA", "royalblue", "Dive right in"),
    Brand("SOLEO", "darkorange", "Sunshine in a bottle"),
    Brand("VIOLA", "purple", "Order yours today"),
]


class Take(NamedTuple):
    setting: Setting
    frames: int


def render_labelled_ads(folder: Path, count: int) -> None:
    """Writes videos/, labels.json, interest.csv and folds.csv."""
    labels, ratings = {}, []
    for number in range(count):
        name = f"ad{number:02}.mp4"
        takes = render_ad(folder / "videos" / name, seed=number)
        spans = pairwise(frames / _FPS for frames in accumulate((take.frames for take in takes), initial=0))
        scenes = [(span, take.setting) for span, take in zip(spans, takes, strict=True)]
        labels[name] = {"annotations": [{"segment": span, "labels": each.tags} for span, each in scenes]}
        ratings += [
            {"video": name, "start_s": s, "end_s": e, "score": each.interest} for (s, e), each in scenes
        ]
    write_json(folder / "labels.json", labels)
    storage.write_bytes(folder / "interest.csv", to_csv(ratings))
    # All the ads are drawn from the same few settings, so left to itself adsray would keep them in one fold.
    folds = [{"video": name, "fold": number % 5} for number, name in enumerate(labels)]
    storage.write_bytes(folder / "folds.csv", to_csv(folds))


def render_ad(path: Path, seed: int) -> list[Take]:
    random = Random(seed)
    takes = [Take(place, random.randint(60, 95)) for place in random.sample(PLACES, 2)]
    takes += [Take(PRODUCT, random.randint(35, 55)), Take(END_CARD, random.randint(35, 50))]
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        # One thread gives the same bytes every time, so a store knows the ad again.
        video = container.add_stream("libx264", _FPS, {"preset": "veryfast", "threads": "1"})
        video.width, video.height = _FRAME
        sound = container.add_stream("aac", _SAMPLE_RATE, layout="mono")
        for take in takes:
            for picture in _frames(take, _BRANDS[seed % len(_BRANDS)], random):
                container.mux(video.encode(av.VideoFrame.from_image(picture)))
        container.mux(video.encode(None))
        container.mux(sound.encode(_tune(takes)) + sound.encode(None))
    return takes


def _frames(take: Take, brand: Brand, random: Random) -> Iterator[Image.Image]:
    """A slow zoom. In a place there is a cut to a closer view, which does not start a scene."""
    picture = take.setting.picture(brand, random)
    cut = random.randint(25, take.frames - 25) if take.setting in PLACES else take.frames
    side = random.choice([0.1, 0.9])
    for frame in range(take.frames):
        share, x, y = (1.0, 0.5, 0.5) if frame < cut else (0.65, side, 0.8)
        share -= frame / 1500
        left, top = x * (1 - share) * WIDTH, y * (1 - share) * HEIGHT
        view = (left, top, left + share * WIDTH, top + share * HEIGHT)
        shown = picture.resize(_FRAME, Image.Resampling.BILINEAR, view)
        write(ImageDraw.Draw(shown), take.setting.caption, (_FRAME[0] // 2, 45), 36, "white", outline=2)
        yield shown


def _tune(takes: list[Take]) -> av.AudioFrame:
    pitch_hz = np.concatenate([np.full(t.frames * _SAMPLE_RATE // _FPS, t.setting.pitch_hz) for t in takes])
    time_s = np.arange(len(pitch_hz)) / _SAMPLE_RATE
    wave = 0.3 * np.sin(2 * np.pi * pitch_hz * time_s) * (1 - 2 * time_s % 1)
    frame = av.AudioFrame.from_ndarray(wave.astype(np.float32)[None], "fltp", "mono")
    frame.sample_rate = _SAMPLE_RATE
    return frame
