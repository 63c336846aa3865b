"""Extraction with Ray Data: one stage on CPUs, or two where the cluster can have GPUs."""

from collections.abc import Generator, Sequence

from ray.util.metrics import Counter

from adsray.distributed.actors import MOST_BLOCKS, Pool, Stage, through_actors
from adsray.distributed.capacity import capacity
from adsray.distributed.cluster import ray_running
from adsray.features.pipeline import Pipeline, Task
from adsray.features.recipe import Recipe
from adsray.features.store import Entry, Store

_ACTORS_PER_GPU = 2
_ACTOR_BYTES = 3 * 2**29


class Extract(Stage):
    """Both stages on one core. Where there is no GPU, nothing is gained by sending pictures around."""

    decodes = encodes = True

    def load(self, recipe: Recipe, names: frozenset[str]) -> None:
        recipe.check_weights()
        self._pipeline = Pipeline(recipe, threads=1)
        if self.decodes:
            self._pipeline.warm_up_decoders(names)
        if self.encodes:
            self._pipeline.warm_up_encoders(names)

    def work(self, task: Task) -> Task | Entry:
        task = self._pipeline.decode(task, self.store) if self.decodes else task
        return self._pipeline.encode(task, self.store) if self.encodes else task


class Prepare(Extract):
    encodes = False


class Encode(Extract):
    decodes = False


def extract_on_ray(tasks: Sequence[Task], store: Store, recipe: Recipe) -> Generator[Entry, None, None]:
    """Each video's row for the index, as soon as its features are in the store."""
    names = frozenset().union(*(task.missing for task in tasks))
    blocks = min(len(tasks), MOST_BLOCKS)
    # The largest go first, so that no worker starts a long video when the others are nearly done.
    # Dealt like cards, no block gets all of them.
    by_size = sorted(tasks, key=lambda task: -task.entry.size)
    dealt = [task for block in range(blocks) for task in by_size[block::blocks]]
    with ray_running():
        videos = Counter("adsray_videos", "Videos extracted", tag_keys=("outcome",))
        video_seconds = Counter("adsray_video_seconds", "Seconds of video extracted")
        for entry in through_actors("adsray-extract", dealt, _pools(), (store, recipe, names), blocks=blocks):
            videos.inc(tags={"outcome": "failed" if entry.error else "done"})
            if entry.duration_s:
                video_seconds.inc(entry.duration_s)
            yield entry


def _pools() -> list[Pool]:
    cpus, gpus = capacity()
    if not gpus:
        return [Pool(Extract, cpus, _ACTOR_BYTES)]
    return [
        Pool(Prepare, cpus, _ACTOR_BYTES),
        Pool(Encode, gpus * _ACTORS_PER_GPU, _ACTOR_BYTES, cpus=0, gpus=1 / _ACTORS_PER_GPU),
    ]
