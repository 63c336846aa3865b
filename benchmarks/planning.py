"""What it costs to plan an extraction of many videos, 99% of which are done.

    python benchmarks/planning.py s3://BUCKET/scratch /tmp/store --videos 100000

Both addresses are scratch. They are filled with empty files, which planning never opens.
"""

import argparse
import logging
import multiprocessing
import resource
import time
from collections import Counter

from adsray.core import storage
from adsray.features.pipeline import plan
from adsray.features.recipe import FeaturesConfig, Recipe
from adsray.features.store import Entry, Store
from adsray.media.inputs import find_videos

ROWS_PER_INDEX_FILE = 100


class Requests(logging.Handler):
    """Counts the S3 client's requests by method, from its own log."""

    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        if record.msg.startswith("CALL") and isinstance(record.args, tuple):
            self.counts[str(record.args[0])] += 1


def make_empty(folder: str, names: list[str]) -> None:
    if not storage.exists(folder):
        files, path = storage.locate(folder)
        files.makedirs(path, exist_ok=True)
        files.pipe({f"{path}/{name}": b"" for name in names})


def fill(videos: str, address: str, count: int, recipe: Recipe) -> None:
    make_empty(videos, [f"{number}.mp4" for number in range(count)])
    done = [Entry(*source, f"{n:032x}") for n, source in enumerate(find_videos([videos])) if n % 100]
    store = Store(address, create=True)
    for start in range(0, len(done), ROWS_PER_INDEX_FILE):
        store.record(done[start : start + ROWS_PER_INDEX_FILE])
    for key in recipe.keys.values():
        make_empty(storage.join(address, "features", key), [f"{entry.content}.parquet" for entry in done])


def measure(videos: str, address: str, recipe: Recipe) -> None:
    requests = Requests()
    logging.getLogger("s3fs").addHandler(requests)
    logging.getLogger("s3fs").setLevel(logging.DEBUG)
    started = time.process_time()
    sources = find_videos([videos])
    listed = time.process_time()
    to_do = sum(bool(task.missing) for task in plan(sources, Store(address), recipe))
    print(f"{len(sources) - to_do} done and {to_do} to do")
    print(f"CPU time: listing {listed - started:.1f} s, planning {time.process_time() - listed:.1f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")
    print(f"S3 requests: {dict(requests.counts)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", help="where the videos go")
    parser.add_argument("store")
    parser.add_argument("--videos", type=int, default=100_000)
    given = parser.parse_args()
    default = Recipe.pin(FeaturesConfig())
    if not storage.exists(given.store):
        # In another process, so that its memory is not counted.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(fill, (given.folder, given.store, given.videos, default))
    measure(given.folder, given.store, default)
