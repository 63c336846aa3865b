"""A store of made-up features with their labels, for tests that need no video."""

import json
from itertools import pairwise

import numpy as np

from adsray.core.tables import to_csv
from adsray.core.time import CLIP_S
from adsray.features.extractors.scanned import ScreenText
from adsray.features.recipe import Recipe
from adsray.features.store import Entry, Store
from adsray.media.timeline import Timeline
from adsray.training.config import load_config
from adsray.training.dataset import Dataset, Labels

TAGS = ["story", "product", "card"]
WIDTH = 24
CONFIG = {
    "features": {
        "encoders": {"picture": {"kind": "picture_arrays", "source": "arrays"}, "sound": None, "text": None},
        "speech": {"enabled": False},
    },
    "structure": {"schedule": {"epochs": 1, "min_steps": 40}},
}


def made_up_ad(seed):
    """Three scenes, each with a look of its own around that of its tag."""
    random = np.random.default_rng(seed)
    clips = random.integers(4, 9, len(TAGS))
    looks = 3 * np.eye(len(TAGS), WIDTH) + 0.5 * random.normal(size=(len(TAGS), WIDTH))
    picture = np.repeat(looks, clips, axis=0) + 0.1 * random.normal(size=(clips.sum(), WIDTH))
    ends_s = np.cumsum([0, *clips]) * CLIP_S
    frame_times_s = np.arange(0, ends_s[-1], 0.125)
    change = np.isin(frame_times_s, ends_s[1:]) * 0.8
    timeline = Timeline(float(ends_s[-1]), 64, 36, frame_times_s, change, ends_s[1:-1])
    return timeline, picture, list(pairwise(ends_s.tolist()))


def write_features(store, content, recipe, values):
    for name, value in values.items():
        store.write(content, recipe.keys[name], recipe.features[name].to_table(value))


class MadeUpProject:
    def __init__(self, folder, ads=9):
        self.folder = folder
        self.write("config.yaml", json.dumps(CONFIG))
        self.config = load_config(folder / "config.yaml")
        self.recipe = Recipe.pin(self.config.features)
        self.store = Store(folder / "store", create=True)
        self.labels, ratings = {}, []
        for number in range(ads):
            name = f"ad{number}.mp4"
            spans = self.add_ad(name, seed=number)
            scenes = [{"segment": span, "labels": [tag]} for span, tag in zip(spans, TAGS, strict=True)]
            self.labels[name] = {"annotations": scenes}
            ratings += [
                {"video": name, "start_s": s, "end_s": e, "score": 5 - k} for k, (s, e) in enumerate(spans)
            ]
        self.save_labels()
        (folder / "interest.csv").write_bytes(to_csv(ratings))
        self.folds = {name: number % 3 for number, name in enumerate(self.labels)}
        self.write("folds.csv", "video,fold\n" + "".join(f"{n},{fold}\n" for n, fold in self.folds.items()))

    def add_ad(self, name, seed):
        timeline, picture, spans = made_up_ad(seed)
        colour = np.abs(picture) / np.linalg.norm(picture, axis=1, keepdims=True)
        values = {"timeline": timeline, "captions": ScreenText([], []), "colour": colour, "picture": picture}
        write_features(self.store, f"content{seed}", self.recipe, values)
        self.store.record([Entry(f"/ads/{name}", name, 1, "", f"content{seed}")])
        return spans

    def save_labels(self):
        self.write("labels.json", json.dumps(self.labels))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    @property
    def options(self):
        names = {
            "store": "store",
            "labels": "labels.json",
            "interest": "interest.csv",
            "config": "config.yaml",
        }
        return {option: str(self.folder / name) for option, name in names.items()}

    def dataset(self, skip_missing=False):
        labels = Labels.read(self.options["labels"], self.options["interest"], None)
        return Dataset.load(labels, self.store, self.store.videos(), self.recipe, skip_missing=skip_missing)
