"""What the fast paths lose, judged on a store that `adsray extract` has filled.

python benchmarks/fidelity.py pictures STORE [NAME...]   cosine to `transformers` in fp32, every sample
python benchmarks/fidelity.py captions STORE TRUTH       share of the words in {"video": ["line"]} read
"""

import argparse
import json
import re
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


def count_words(store: Store, recipe: Recipe, truth: dict[str, list[str]]) -> None:
    """Case and punctuation are ignored. A word is whole only if the spaces around it were read too."""
    words = whole = spelled = 0
    for entry in store.videos():
        lines = [_words(caption.text) for caption in store.features(entry, recipe).captions]
        for word in (word for line in truth.get(entry.name, []) for word in _words(line)):
            words += 1
            whole += any(word in line for line in lines)
            if any(word in "".join(line) for line in lines):
                spelled += 1
            else:
                print(f"{entry.name}: missed {word}")
    print(f"{words} words: {whole / words:.1%} read whole, {spelled / words:.1%} if spaces are ignored")


def _words(line: str) -> list[str]:
    return re.findall(r"\w+", line.casefold())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subject", choices=["pictures", "captions"])
    parser.add_argument("store", type=Store)
    parser.add_argument("rest", nargs="*")
    given = parser.parse_args()
    default = Recipe.pin(FeaturesConfig())
    if given.subject == "pictures":
        compare_pictures(given.store, default, given.rest)
    else:
        count_words(given.store, default, json.loads(Path(given.rest[0]).read_bytes()))
