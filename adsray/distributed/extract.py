"""Extraction with Ray Data: one stage on CPUs, or two where the cluster can have GPUs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ray.util.metrics import Counter

from adsray.core.errors import VideoError
from adsray.distributed.actors import MOST_BLOCKS, Pool, Stage, through_actors
from adsray.distributed.capacity import capacity
from adsray.distributed.cluster import ray_running
from adsray.features.filling import Job, fill, finish_job, prepared_job
from adsray.features.recipe import Recipe
from adsray.features.stages import EncodeStage, Extractor, PrepareStage
from adsray.features.store import Entry, Store

_ACTORS_PER_GPU = 2
_ACTOR_BYTES = 3 * 2**29


class _Extracting(Stage):
    models_type: type[Extractor | PrepareStage | EncodeStage]

    def load(self, recipe: Recipe, keys: frozenset[str]) -> None:
        recipe.check_weights()
        self.recipe = recipe
        self.models: Any = self.models_type(recipe, threads=1)
        self.models.load(keys)


class Extract(_Extracting):
    """Both stages on one core. Where there is no GPU, nothing is gained by sending pictures around."""

    models_type = Extractor

    def work(self, job: Job) -> Entry:
        return fill(job, self.store, self.models)


class Prepare(_Extracting):
    models_type = PrepareStage

    def work(self, job: Job) -> Job:
        with prepared_job(job, self.store, self.recipe, self.models) as started:
            try:
                return replace(started, prepared=list(started.prepared))
            except VideoError as error:
                return Job(started.entry.failed(error), started.missing)


class Encode(_Extracting):
    models_type = EncodeStage

    def work(self, job: Job) -> Entry:
        return finish_job(job, self.store, self.recipe, self.models)


def extract_on_ray(jobs: Sequence[Job], store: Store, recipe: Recipe) -> Iterator[Entry]:
    """Each video's row for the index, as soon as its features are in the store."""
    keys = frozenset().union(*(job.missing for job in jobs))
    blocks = min(len(jobs), MOST_BLOCKS)
    # Jobs come by size. Dealt like cards, no block gets all the long videos.
    dealt = [job for block in range(blocks) for job in jobs[block::blocks]]
    with ray_running():
        videos = Counter("adsray_videos", "Videos extracted", tag_keys=("outcome",))
        video_seconds = Counter("adsray_video_seconds", "Seconds of video extracted")
        for entry in through_actors("adsray-extract", dealt, _pools(), (store, recipe, keys), blocks=blocks):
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
