"""How fast extraction is, against a baseline and against itself. Model loading is left out everywhere.

    python benchmarks/extraction.py baseline SCRIPT VIDEO...   through Ray, against another pipeline
    python benchmarks/extraction.py ray VIDEO...               through Ray, against a plain loop
    python benchmarks/extraction.py length VIDEO               the video ten times over, against itself

SCRIPT takes videos and `--tuned`, and prints JSON with the seconds that it worked as `work_s`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import av
import psutil
from adsray.features.filling import fill, plan

import adsray
from adsray.distributed import extract
from adsray.distributed.capacity import capacity
from adsray.distributed.cluster import ray_running
from adsray.features.pipeline import Pipeline
from adsray.features.recipe import FeaturesConfig, Recipe
from adsray.features.runtime import usable_threads
from adsray.features.store import Store
from adsray.media.inputs import find_videos


def seconds_on_ray(videos: list[str]) -> float:
    """From when the last actor has loaded its models, which the others wait for, until `extract` returns."""
    with tempfile.TemporaryDirectory() as scratch, ray_running():
        actors = min(capacity().cpus, len(videos))

        class Extract(extract.Extract):
            def load(self, *arguments: Any) -> None:
                super().load(*arguments)
                tempfile.mkstemp(".loaded", dir=scratch)
                while len(list(Path(scratch).glob("*.loaded"))) < actors:
                    time.sleep(0.02)

        with patch.object(extract, "Extract", Extract):
            extraction = adsray.extract(videos, store=f"{scratch}/store")
        assert not extraction.failures
        return time.time() - max(mark.stat().st_mtime for mark in Path(scratch).glob("*.loaded"))


def seconds_in_a_loop(videos: list[str]) -> float:
    recipe = Recipe.pin(FeaturesConfig())
    with tempfile.TemporaryDirectory() as scratch, closing(Pipeline(recipe, usable_threads())) as pipeline:
        pipeline.warm_up_encoders(recipe.keys)
        store = Store(scratch, create=True)
        started = time.perf_counter()
        entries = [fill(job, store, pipeline) for job in plan(find_videos(videos), store, recipe)[1]]
        assert not any(entry.error for entry in entries)
        return time.perf_counter() - started


def against_baseline(script: str, videos: list[str]) -> None:
    ours_s = seconds_on_ray(videos)
    print(f"adsray through Ray  {ours_s:6.1f} s")
    for name, flags in [("baseline", []), ("baseline, tuned", ["--tuned"])]:
        printed = subprocess.run(
            [sys.executable, script, *flags, *videos], stdout=subprocess.PIPE, check=True
        )
        work_s = json.loads(printed.stdout)["work_s"]
        print(f"{name:<19} {work_s:6.1f} s  {work_s / ours_s:.1f} times as long")


def against_a_loop(videos: list[str]) -> None:
    loop_s, ray_s = seconds_in_a_loop(videos), seconds_on_ray(videos)
    print(f"plain loop {loop_s:.1f} s, Ray {ray_s:.1f} s: {ray_s / loop_s - 1:+.0%}")


def against_itself(video: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        long = _repeated(video, 10, Path(scratch))
        costs = []
        for path in (video, long):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                costs.append(fresh.submit(_seconds_and_peak_bytes, path).result())
    (short_s, short_bytes), (long_s, long_bytes) = costs
    print(f"time    {short_s:.1f} s, {long_s:.1f} s: {long_s / short_s:.1f} times")
    print(f"memory  {short_bytes >> 20} MiB, {long_bytes >> 20} MiB: {long_bytes / short_bytes:.2f} times")


def _repeated(video: str, times: int, folder: Path) -> str:
    (folder / "list.txt").write_text(f"file '{Path(video).resolve()}'\n" * times)
    source: Any = av.open(folder / "list.txt", format="concat", options={"safe": "0"})
    with source, av.open(folder / "long.mkv", "w") as target:
        streams = [target.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = streams[packet.stream.index]
                target.mux(packet)
    return str(folder / "long.mkv")


def _seconds_and_peak_bytes(video: str) -> tuple[float, int]:
    """Memory counts this process and the one that decodes."""
    sizes = []

    def watch() -> None:
        while True:
            me = psutil.Process()
            sizes.append(sum(process.memory_info().rss for process in [me, *me.children()]))
            time.sleep(0.2)

    threading.Thread(target=watch, daemon=True).start()
    return seconds_in_a_loop([video]), max(sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=["baseline", "ray", "length"])
    parser.add_argument("paths", nargs="+")
    given = parser.parse_args()
    if given.comparison == "baseline":
        against_baseline(given.paths[0], given.paths[1:])
    elif given.comparison == "ray":
        against_a_loop([source.address for source in find_videos(given.paths)])
    else:
        against_itself(given.paths[0])
