"""How well shot changes are found, and at what cost.

    python benchmarks/shots.py --labelled DIR [--ads DIR --scenes labels.json]

The labelled folder holds videos and shots.json, with frames counted from 0:
{"videos": {NAME: {"cuts": [first frame of the new shot], "gradual": [[first, last]]}}}
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from adsray.media.decoding import VideoPass
from adsray.media.inputs import find_videos
from adsray.media.timeline import Timeline

TOLERANCE_FRAMES = 2
NEAR_S = 0.3


def read(path: Path, cpu_s: Counter[str]) -> Timeline:
    started = time.process_time()
    with VideoPass(path) as video:
        for _ in video.frames():
            pass
        decoded = time.process_time()
        timeline = video.timeline()
        searched = time.process_time()
        video.sound()
    cpu_s.update(pictures=decoded - started, shots=searched - decoded, sound=time.process_time() - searched)
    return timeline


def match(found: list[int], cuts: list[int], gradual: list[list[int]]) -> Counter[str]:
    """Each true change takes at most one detection, and each detection serves once."""
    truth = [(cut, cut, "cuts") for cut in cuts] + [(first, last, "gradual") for first, last in gradual]
    counts = Counter({"cuts": len(cuts), "gradual": len(gradual)})
    free = list(found)
    for first, last, kind in sorted(truth, key=lambda change: change[1]):
        near = [frame for frame in free if first - TOLERANCE_FRAMES <= frame <= last + TOLERANCE_FRAMES]
        if near:
            free.remove(near[0])
            counts[f"{kind} found"] += 1
    counts["false"] = len(free)
    return counts


def describe(counts: Counter[str]) -> str:
    found = counts["cuts found"] + counts["gradual found"]
    f1 = 2 * found / (found + counts["false"] + counts["cuts"] + counts["gradual"])
    kinds = "  ".join(f"{kind} {counts[f'{kind} found']}/{counts[kind]}" for kind in ("cuts", "gradual"))
    return f"F1 {f1:.3f}  {kinds}  false {counts['false']}"


def score_labelled(folder: Path) -> None:
    total: Counter[str] = Counter()
    for name, truth in json.loads((folder / "shots.json").read_bytes())["videos"].items():
        timeline = read(folder / name, Counter())
        found = np.searchsorted(timeline.frame_times_s, timeline.shot_changes_s).tolist()
        counts = match(found, truth["cuts"], truth["gradual"])
        total += counts
        print(f"{name:24} {describe(counts)}")
    print(f"{'all':24} {describe(total)}")


def score_ads(inputs: list[str], scenes: Path | None) -> None:
    cpu_s: Counter[str] = Counter()
    timelines = {source.name: read(Path(source.address), cpu_s) for source in find_videos(inputs)}
    duration_s = sum(timeline.duration_s for timeline in timelines.values())
    changes = sum(len(timeline.shot_changes_s) for timeline in timelines.values())
    print(f"{len(timelines)} ads, {duration_s:.0f} s, {changes} shot changes")
    print("CPU seconds:", ", ".join(f"{step} {seconds:.2f}" for step, seconds in cpu_s.items()))
    if scenes:
        labels = json.loads(scenes.read_bytes())
        near = [
            bool((np.abs(timeline.shot_changes_s - start_s) <= NEAR_S).any())
            for name, timeline in timelines.items()
            for start_s in sorted(float(scene["segment"][0]) for scene in labels[name]["annotations"])[1:]
        ]
        print(f"{sum(near)} of {len(near)} scene boundaries have a shot change within {NEAR_S} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--labelled", type=Path, help="a folder of videos with shots.json")
    parser.add_argument("--ads", nargs="+", help="local videos to time")
    parser.add_argument("--scenes", type=Path, help="those videos' scenes, as challenge labels")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    if arguments.labelled:
        score_labelled(arguments.labelled)
    if arguments.ads:
        score_ads(arguments.ads, arguments.scenes)


if __name__ == "__main__":
    main()
