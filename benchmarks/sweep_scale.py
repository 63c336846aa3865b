"""Time and peak memory of a sweep over thousands of made-up ads, with features as wide as the real ones.

    python benchmarks/sweep_scale.py FOLDER

It fills FOLDER with a store and labels, unless they are there. Then it runs `adsray sweep` with two trials
of 50 steps on the first fold, and trains the winner for 50 steps on all the ads.
Memory is the sum over all of the sweep's processes, with what they share counted once (PSS).
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from adsray.core.results import Caption
from adsray.core.time import CLIP_S
from adsray.features.extractors.scanned import ScreenText
from adsray.features.recipe import FeaturesConfig, Recipe
from adsray.features.store import Entry, Store
from adsray.media.timeline import Timeline

TAGS, TAGS_PER_SCENE = 82, 10
WIDTHS = {"picture": 768, "sound": 384, "text": 384}
COLOURS = 484
CLIPS, SHOTS, SCENES, CAPTIONS_PER_AD, FPS = 60, 20, 5, 17, 25
LOOKS = np.random.default_rng(0).standard_normal((TAGS, WIDTHS["picture"]), np.float32)
SHARES = 1 / np.arange(1, TAGS + 1) / (1 / np.arange(1, TAGS + 1)).sum()


def made_up_ad(number: int, recipe: Recipe) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Each scene looks like its tags, and each shot like its scene."""
    random = np.random.default_rng([1, number])

    def noise(rows: int, width: int) -> np.ndarray:
        return random.standard_normal((rows, width), np.float32)

    clips = int(random.integers(CLIPS // 2, CLIPS * 3 // 2 + 1))
    cuts = np.sort(random.choice(np.arange(1, clips), SHOTS - 1, replace=False))
    edges = np.array([0, *np.sort(random.choice(cuts, SCENES - 1, replace=False)), clips])
    tags = [random.choice(TAGS, TAGS_PER_SCENE, replace=False, p=SHARES) for _ in range(SCENES)]
    looks = np.stack([LOOKS[each].mean(axis=0) for each in tags]) + 0.3 * noise(SCENES, WIDTHS["picture"])
    shots = np.repeat(0.3 * noise(SHOTS, WIDTHS["picture"]), np.diff([0, *cuts, clips]), axis=0)
    vectors = {
        "picture": np.repeat(looks, np.diff(edges), axis=0) + shots + 0.1 * noise(clips, WIDTHS["picture"]),
        "sound": noise(clips, WIDTHS["sound"]),
        "text": noise(CAPTIONS_PER_AD, WIDTHS["text"]),
    }
    frame_times_s = np.arange(0, clips * CLIP_S, 1 / FPS)
    change = np.zeros(len(frame_times_s))
    change[np.searchsorted(frame_times_s, cuts * CLIP_S)] = 0.8
    shown_s = np.sort(random.uniform(0, clips * CLIP_S - 2, CAPTIONS_PER_AD))
    values = {
        "timeline": Timeline(clips * CLIP_S, 720, 1280, frame_times_s, change, cuts * CLIP_S),
        "captions": ScreenText([Caption(start_s=s, end_s=s + 2, text=f"{s:.9f}") for s in shown_s], []),
        "colour": np.abs(vectors["picture"][:, :COLOURS]),
        **vectors,
    }
    spans = pairwise((edges * CLIP_S).tolist())
    return values, [
        {"segment": span, "labels": [f"tag {tag}" for tag in each]}
        for span, each in zip(spans, tags, strict=True)
    ]


def fill(folder: Path, ads: int) -> None:
    store, recipe, labels = Store(folder / "store", create=True), Recipe.pin(FeaturesConfig()), {}
    for number in range(ads):
        values, scenes = made_up_ad(number, recipe)
        for name, value in values.items():
            store.write(f"{number}.mp4", recipe.keys[name], recipe.features[name].to_table(value))
        labels[f"{number}.mp4"] = {"annotations": scenes}
    store.record(Entry(f"/ads/{name}", name, 1, "", name) for name in labels)
    (folder / "config.yaml").write_text("structure.schedule: {min_steps: 50, max_steps: 50}")
    (folder / "labels.json").write_text(json.dumps(labels))


class Usage:
    """What a process and its descendants use, looked at every second."""

    def __init__(self, process: psutil.Popen) -> None:
        self._process, self._start = process, time.perf_counter()
        self._cpu_s: dict[int, float] = {}
        self._most_bytes = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while self._process.poll() is None:
            total = 0
            with suppress(psutil.NoSuchProcess):
                for each in [self._process, *self._process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        total += each.memory_full_info().pss
                        self._cpu_s[each.pid] = sum(each.cpu_times()[:2])
            self._most_bytes = max(self._most_bytes, total)
            time.sleep(1)

    def __str__(self) -> str:
        seconds, cpu_s = time.perf_counter() - self._start, sum(list(self._cpu_s.values()))
        return f"{seconds:4.0f} s, {cpu_s:4.0f} s of CPU, {self._most_bytes / 1e9:4.1f} GB at most"


def watch(command: list[str]) -> None:
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    usage = Usage(process)
    for line in process.stderr:
        print(f"{usage} | {line}", end="", flush=True)
    if process.wait():
        sys.exit("the sweep failed")
    print(usage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ads", type=int, default=5000)
    given = parser.parse_args()
    if not (given.folder / "labels.json").exists():
        fill(given.folder, given.ads)
    files = {"store": "store", "labels": "labels.json", "config": "config.yaml"}
    options = [f"--{option}={given.folder / name}" for option, name in files.items()]
    with tempfile.TemporaryDirectory() as out:
        watch([sys.executable, "-m", "adsray", "sweep", *options, "--trials=2", "--holdout", f"--out={out}"])


if __name__ == "__main__":
    main()
