"""Scoring of stored features with Ray Data."""

import math
from collections.abc import Iterator, Mapping, Sequence

from adsray.analysis.analyzer import analyze_entry
from adsray.core.results import Analysis, Failure
from adsray.distributed.actors import MOST_BLOCKS, Pool, Stage, through_actors
from adsray.distributed.capacity import capacity
from adsray.distributed.cluster import ray_running
from adsray.features.store import Entry, Store
from adsray.model.model import Model

_VIDEOS_PER_BLOCK = 16
"""One video is scored in about the time that Ray takes to hand it over."""
_ACTOR_BYTES = 2**30


class Analyze(Stage):
    def load(self, model: Model) -> None:
        self._model = model

    def work(self, item: tuple[Entry, str, Sequence[str]]) -> Analysis | Failure:
        entry, description, brands = item
        return analyze_entry(entry, self.store, self._model, description, brands)


def analyze_on_ray(
    entries: Sequence[Entry],
    store: Store,
    model: Model,
    descriptions_by_address: Mapping[str, str],
    brands_by_address: Mapping[str, Sequence[str]] = {},
) -> Iterator[Analysis | Failure]:
    """A result for each entry, in their order. The model travels to the actors, so they need no folder."""
    if not entries:
        return
    items = [
        (entry, descriptions_by_address.get(entry.address, ""), brands_by_address.get(entry.address, ()))
        for entry in entries
    ]
    blocks = min(math.ceil(len(items) / _VIDEOS_PER_BLOCK), MOST_BLOCKS)
    with ray_running():
        pools = [Pool(Analyze, capacity().cpus, _ACTOR_BYTES)]
        yield from through_actors(
            "adsray-analyze", items, pools, (store, model), blocks=blocks, in_order=True
        )
