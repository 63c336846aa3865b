"""What interestingness adds to the time of analysing ads, once everything is loaded.

python benchmarks/interest_time.py MODEL VIDEO...
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from adsray.analysis.analyzer import analyze_ad
from adsray.features.pipeline import Pipeline
from adsray.features.runtime import usable_threads
from adsray.model.model import Model

seconds: Counter[str] = Counter()


@contextmanager
def timed(step: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds.update({step: time.perf_counter() - started})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a model with an interestingness part")
    parser.add_argument("videos", nargs="+", type=Path)
    arguments = parser.parse_args()
    model = Model.load(arguments.model)
    with closing(Pipeline(model.recipe, usable_threads())) as pipeline:
        analyze_ad("warm-up", pipeline.features(arguments.videos[0]), model)
        for video in arguments.videos:
            with timed("features"):
                ad = pipeline.features(video)
            with timed("scenes"):
                analyze_ad(video.name, ad, replace(model, interest=None))
            with timed("scenes and interest"):
                analyze_ad(video.name, ad, model)
    without_s = seconds["features"] + seconds["scenes"]
    added_s = seconds["scenes and interest"] - seconds["scenes"]
    print(
        f"{without_s:.2f} s without interestingness, which adds {added_s:.3f} s ({added_s / without_s:.1%})"
    )


if __name__ == "__main__":
    main()
