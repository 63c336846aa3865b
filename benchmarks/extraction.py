"""How fast videos are analysed without speech, against a baseline and against adsray itself.

    python benchmarks/extraction.py throughput VIDEO...   with model loading left out on every side
    python benchmarks/extraction.py first VIDEO...        a fresh process for each video, from start to exit
    python benchmarks/extraction.py length VIDEO          the video ten times over, against itself

Run `adsray download` first. `--baseline SCRIPT` names another pipeline than baseline.py. It takes videos
and `--tuned`, and prints JSON with the seconds that it worked as `work_s`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import av
import psutil

import adsray
from adsray.demo.ads import render_ad
from adsray.features.runtime import usable_threads


def seconds_to_analyze(videos: list[str]) -> float:
    """Made-up ads go first, one for each decoder, so that all is loaded."""
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(usable_threads()):
            render_ad(Path(scratch, "ads", f"{seed}.mp4"), seed)
        adsray.analyze(f"{scratch}/ads", store=f"{scratch}/store", speech=False)
        started = time.perf_counter()
        results = adsray.analyze(videos, store=f"{scratch}/store", speech=False)
        seconds = time.perf_counter() - started
    assert all(isinstance(result, adsray.Analysis) for result in results)
    return seconds


def run(*arguments: str) -> tuple[float, bytes]:
    started = time.perf_counter()
    printed = subprocess.run([sys.executable, *arguments], stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - started, printed


def compare_throughput(videos: list[str], baseline: str) -> None:
    ours_s = seconds_to_analyze(videos)
    print(f"adsray          {ours_s:6.1f} s")
    for name, flags in [("baseline", []), ("tuned baseline", ["--tuned"])]:
        work_s = json.loads(run(baseline, *flags, *videos)[1])["work_s"]
        print(f"{name:<15} {work_s:6.1f} s  {work_s / ours_s:.1f} times as long")


def compare_first_answers(videos: list[str], baseline: str) -> None:
    shares = []
    for video in videos:
        with tempfile.TemporaryDirectory() as store:
            ours_s, _ = run("-m", "adsray", "analyze", video, "--store", store, "--no-speech")
        theirs_s, _ = run(baseline, video)
        shares.append(ours_s / theirs_s)
        print(f"{Path(video).name}: adsray {ours_s:.1f} s, baseline {theirs_s:.1f} s, {shares[-1]:.3f} of it")
    print(f"median share {median(shares):.3f}, worst {max(shares):.3f}")


def compare_lengths(video: str) -> None:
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
    """Memory counts this process and those that decode."""
    sizes = []

    def watch() -> None:
        while True:
            me = psutil.Process()
            sizes.append(sum(process.memory_info().rss for process in [me, *me.children()]))
            time.sleep(0.2)

    threading.Thread(target=watch, daemon=True).start()
    return seconds_to_analyze([video]), max(sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=["throughput", "first", "length"])
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--baseline", default=str(Path(__file__).with_name("baseline.py")))
    given = parser.parse_args()
    if given.comparison == "length":
        compare_lengths(given.videos[0])
    else:
        compare = compare_throughput if given.comparison == "throughput" else compare_first_answers
        compare(given.videos, given.baseline)
