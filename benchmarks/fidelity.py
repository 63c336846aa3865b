"""What the fast paths lose. STORE is filled as far as needed.

python benchmarks/fidelity.py int8 STORE VIDEO...   each picture's cosine to `transformers` in fp32
python benchmarks/fidelity.py keyframes STORE ADS   accuracy out of fold, against encoding every picture

ADS holds videos/, labels.json, interest.csv and folds.csv.
"""

import argparse
from pathlib import Path

import torch
from built_in import FRESH_SEEDS, TAGS, mean_of, out_of_fold
from transformers import SiglipImageProcessorPil

import adsray
from adsray.core.time import CLIP_RATE, CLIP_S
from adsray.features.recipe import Recipe
from adsray.features.runtime.hub import PICTURE_MODEL, load_model, model_folder
from adsray.features.store import Store
from adsray.labels import read_folds
from adsray.media.decoding import VideoPass
from adsray.training.config import Config
from adsray.training.dataset import Dataset, Labels
from adsray.training.tasks import tasks_for

KEY_FRAMES = Config().changed({"features.speech.enabled": False})
EVERY_PICTURE = KEY_FRAMES.changed({"features.picture_every_s": CLIP_S})


@torch.inference_mode()
def compare_precisions(store: str, videos: list[str]) -> None:
    model = load_model(PICTURE_MODEL)
    process = SiglipImageProcessorPil.from_pretrained(model_folder(PICTURE_MODEL))
    by_ad = []
    for entry in adsray.extract(videos, store=store, config=EVERY_PICTURE).entries:
        with VideoPass(Path(entry.address)) as video:
            pictures = [frame.content for frame in video.frames() for _ in range(frame.samples(CLIP_RATE))]
        pixels = process(pictures, return_tensors="pt").pixel_values
        exact = torch.cat([model.get_image_features(batch).pooler_output for batch in pixels.split(4)])
        stored = Store(store).features(entry, Recipe.pin(EVERY_PICTURE.features)).picture
        by_ad.append(torch.cosine_similarity(exact, torch.tensor(stored)))
    every = torch.cat(by_ad)
    print(f"{len(every)} pictures of {len(by_ad)} ads: mean cosine {every.mean():.4f}")
    print(f"worst ad {min(cosines.mean() for cosines in by_ad):.4f}, worst picture {every.min():.4f}")


def compare_samplings(store: str, ads: Path) -> None:
    labels, folds = (
        Labels.read(ads / "labels.json", ads / "interest.csv", TAGS),
        read_folds(ads / "folds.csv"),
    )
    for name, config in [("every picture", EVERY_PICTURE), ("key frames", KEY_FRAMES)]:
        entries = adsray.extract(ads / "videos", store=store, config=config).entries
        dataset = Dataset.load(labels, Store(store), entries, Recipe.pin(config.features), skip_missing=False)
        for task in tasks_for(dataset):
            runs = [out_of_fold(task, folds, config, seed) for seed in FRESH_SEEDS]
            for metric in task.metrics[:2]:
                scores = [round(run[metric], 3) for run in runs]
                print(
                    f"{name}: {metric} {mean_of([run[metric] for run in runs])}, by seed {scores}", flush=True
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subject", choices=["int8", "keyframes"])
    parser.add_argument("store")
    parser.add_argument("paths", nargs="+")
    given = parser.parse_args()
    if given.subject == "int8":
        compare_precisions(given.store, given.paths)
    else:
        compare_samplings(given.store, Path(given.paths[0]))
