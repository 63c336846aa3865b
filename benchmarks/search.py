"""A search over many scenes, against one plain matrix product over them.

    python benchmarks/search.py --store STORE --scenes 100000

The store's own scenes, with their captions, are repeated with a little noise until there are enough.
"""

import argparse
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import pyarrow as pa

from adsray.features.spec import vectors_of, vectors_table
from adsray.features.store import Store
from adsray.search.index import SceneIndex
from adsray.search.scenes import scene_table
from adsray.structure.vectors import unit

ROUNDS = 40


def enlarged(store: Store, count: int) -> SceneIndex:
    entries = store.videos()
    real = scene_table(entries, store, None)
    copies, rows = np.divmod(np.arange(count), len(real))
    many = real.take(rows)
    noise = np.random.default_rng(0).standard_normal((count, vectors_of(real).shape[1]), np.float32)
    contents = [
        f"{copy}/{content}" for copy, content in zip(copies, many["content"].to_pylist(), strict=True)
    ]
    many = many.drop_columns(["content", "vector"]).append_column("content", pa.array(contents))
    many = many.append_column("vector", vectors_table(unit(vectors_of(real)[rows] + noise / 100))["vector"])
    named = [
        entry._replace(name=f"{copy}/{entry.name}", content=f"{copy}/{entry.content}")
        for copy in range(copies[-1] + 1)
        for entry in entries
    ]
    start = time.perf_counter()
    index = SceneIndex(many, named, None)
    print(f"{count:,} scenes, in memory after {time.perf_counter() - start:.2f} s\n")
    return index


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--store", required=True)
    parser.add_argument("--scenes", type=int, default=100_000)
    arguments = parser.parse_args()
    index = enlarged(Store(arguments.store), arguments.scenes)
    vectors, example = index.vectors, index.by_words("a dog")[0]
    searches: dict[str, Callable[[], object]] = {
        "one matrix product": lambda: vectors @ vectors[0],
        "by an example": lambda: index.like(example.video, example.start_s),
        "by words": lambda: index.by_words("a dog on a beach"),
        "by a word that many captions have": lambda: index.by_words("the"),
        "by words never embedded before": lambda: index.by_words(f"a dog and {time.time_ns()} cats"),
    }
    rounds = [[milliseconds(search) for search in searches.values()] for _ in range(ROUNDS)]
    medians = [median(times) for times in zip(*rounds, strict=True)]
    print("| search | ms | against the product |\n|---|---|---|")
    for name, taken in zip(searches, medians, strict=True):
        print(f"| {name} | {taken:.1f} | {taken / medians[0]:.2f} |")


if __name__ == "__main__":
    main()
