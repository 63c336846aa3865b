"""What the fast path of the picture encoder loses, judged on a store that `adsray extract` has filled.

python benchmarks/fidelity.py pictures STORE [NAME...]   cosine to `transformers` in fp32, every sample
"""

import argparse
from pathlib import Path

import torch
from transformers import SiglipImageProcessorPil

from adsray.features.recipe import FeaturesConfig, Recipe
from adsray.features.runtime.hub import load_model, model_folder
from adsray.features.store import Store
from adsray.media.decoding import VideoPass


@torch.inference_mode()
def compare_pictures(store: Store, recipe: Recipe, names: list[str]) -> None:
    source = recipe.fused("picture")[0].source
    model, process = load_model(source), SiglipImageProcessorPil.from_pretrained(model_folder(source))
    by_ad = []
    for entry in store.videos():
        if entry.name in names or not names:
            with VideoPass(Path(entry.address)) as video:
                pixels = torch.cat(
                    [process(each, return_tensors="pt").pixel_values for each in video.pictures()]
                )
            exact = torch.cat([model.get_image_features(batch).pooler_output for batch in pixels.split(4)])
            by_ad.append(torch.cosine_similarity(exact, torch.tensor(store.features(entry, recipe).picture)))
    every = torch.cat(by_ad)
    print(f"{len(every)} samples of {len(by_ad)} ads: mean cosine {every.mean():.4f}")
    print(f"worst ad {min(cosines.mean() for cosines in by_ad):.4f}, worst sample {every.min():.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subject", choices=["pictures"])
    parser.add_argument("store", type=Store)
    parser.add_argument("rest", nargs="*")
    given = parser.parse_args()
    compare_pictures(given.store, Recipe.pin(FeaturesConfig()), given.rest)
