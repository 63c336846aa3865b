"""How long a fresh `adsray analyze` takes on one ad, against a fresh process of another pipeline.

    python benchmarks/first_answer.py SCRIPT VIDEO... [--repeats N]

Both are timed whole, from start to exit, and take turns. Every `analyze` gets an empty store.
Run `adsray download` first. SCRIPT takes a video.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median


def seconds_of(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def seconds_to_analyze(video: str) -> float:
    with tempfile.TemporaryDirectory() as store:
        return seconds_of("-m", "adsray", "analyze", video, "--store", store)


def compare(script: str, videos: list[str], repeats: int) -> None:
    shares = []
    for video in videos:
        turns = [(seconds_to_analyze(video), seconds_of(script, video)) for _ in range(repeats)]
        ours_s, theirs_s = map(median, zip(*turns, strict=True))
        shares.append(ours_s / theirs_s)
        print(f"{Path(video).name}: adsray {ours_s:.1f} s, baseline {theirs_s:.1f} s, {shares[-1]:.3f} of it")
    print(f"median share {median(shares):.3f}, worst {max(shares):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("script")
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    compare(given.script, given.videos, given.repeats)
