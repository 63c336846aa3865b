"""Extraction with Ray Data: videos are dealt to actors that load their models once."""

import logging
import pickle
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import ray.data
from ray.util.metrics import Counter

from adsray.core.errors import AdsrayError, VideoError
from adsray.distributed.capacity import capacity
from adsray.distributed.cluster import ray_running
from adsray.features.filling import Job, fill, finish_job, prepared_job
from adsray.features.recipe import Recipe
from adsray.features.stages import EncodeStage, Extractor, PrepareStage
from adsray.features.store import FORMAT, Entry, Store

MOST_BLOCKS = 2000
_RETRIES = 8
"""After lost actors. Ray Data's own default has no limit."""
_ACTORS_PER_GPU = 2
_ACTOR_BYTES = 3 * 2**29
"""Asked of Ray, so that a machine with many cores and little memory starts fewer actors."""


class _Stage(ABC):
    """A row holds one pickled job or entry, or an error that is no one video's fault."""

    def __init__(self, store: Store, recipe: Recipe, keys: frozenset[str]) -> None:
        self.store = store
        self.recipe = recipe
        self._unfit: AdsrayError | None = None
        try:
            if not FORMAT.marks(store.address):
                raise AdsrayError(
                    f"a worker cannot see {store.address}. On a cluster, keep the store in a bucket"
                )
            recipe.check_weights()
            self.load(keys)
        except AdsrayError as error:
            self._unfit = error  # Raised here, it would reach the user as an actor's death.

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        [item] = map(pickle.loads, batch["pickled"])
        try:
            item = self._unfit or (self.work(item) if isinstance(item, Job) else item)
        except AdsrayError as error:
            item = error
        return {"pickled": np.array([pickle.dumps(item)], object)}

    @abstractmethod
    def load(self, keys: frozenset[str]) -> None: ...

    @abstractmethod
    def work(self, job: Job) -> Job | Entry: ...


class Extract(_Stage):
    """Both stages on one core. Where there is no GPU, nothing is gained by sending pictures around."""

    def load(self, keys: frozenset[str]) -> None:
        self._extractor = Extractor(self.recipe, threads=1)
        self._extractor.load(keys)

    def work(self, job: Job) -> Entry:
        return fill(job, self.store, self._extractor)


class Prepare(_Stage):
    def load(self, keys: frozenset[str]) -> None:
        self._stage = PrepareStage(self.recipe, threads=1)
        self._stage.load(keys)

    def work(self, job: Job) -> Job:
        with prepared_job(job, self.store, self.recipe, self._stage) as started:
            try:
                return replace(started, prepared=list(started.prepared))
            except VideoError as error:
                return Job(started.entry.failed(error), started.missing)


class Encode(_Stage):
    def load(self, keys: frozenset[str]) -> None:
        self._stage = EncodeStage(self.recipe, threads=1)
        self._stage.load(keys)

    def work(self, job: Job) -> Entry:
        return finish_job(job, self.store, self.recipe, self._stage)


def extract_on_ray(jobs: Sequence[Job], store: Store, recipe: Recipe) -> Iterator[Entry]:
    """Each video's row for the index, as soon as its features are in the store."""
    with ray_running():
        _quieten_ray_data()
        videos = Counter("adsray_videos", "Videos extracted", tag_keys=("outcome",))
        video_seconds = Counter("adsray_video_seconds", "Seconds of video extracted")
        for batch in _pipeline(jobs, store, recipe).iter_batches(batch_size=None, prefetch_batches=0):
            for item in map(pickle.loads, batch["pickled"]):
                if isinstance(item, AdsrayError):
                    raise item
                videos.inc(tags={"outcome": "failed" if item.error else "done"})
                if item.duration_s:
                    video_seconds.inc(item.duration_s)
                yield item


def _pipeline(jobs: Sequence[Job], store: Store, recipe: Recipe) -> ray.data.Dataset:
    keys = frozenset().union(*(job.missing for job in jobs))
    rows: ray.data.Dataset = ray.data.from_items(
        [{"pickled": pickle.dumps(job)} for job in jobs], override_num_blocks=min(len(jobs), MOST_BLOCKS)
    )
    rows.set_name("adsray-extract")
    for stage, most_actors, resources in _stages():
        actors = min(most_actors, len(jobs))
        rows = rows.map_batches(
            stage,
            batch_size=1,
            fn_constructor_args=(store, recipe, keys),
            compute=ray.data.ActorPoolStrategy(
                min_size=1,
                max_size=actors,
                initial_size=actors,
                # A second video hides Ray's pause between two, but in a short job it may wait
                # behind a long one while another actor is idle.
                max_tasks_in_flight_per_actor=1 if len(jobs) < 16 * actors else 2,
            ),
            memory=_ACTOR_BYTES,
            max_task_retries=_RETRIES,
            **resources,
        )
    return rows


def _stages() -> list[tuple[type[_Stage], int, dict[str, Any]]]:
    cpus, gpus = capacity()
    if not gpus:
        return [(Extract, cpus, {"num_cpus": 1})]
    on_gpu = {"num_cpus": 0, "num_gpus": 1 / _ACTORS_PER_GPU}
    return [(Prepare, cpus, {"num_cpus": 1}), (Encode, gpus * _ACTORS_PER_GPU, on_gpu)]


def _quieten_ray_data() -> None:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # Retries have no other way in.
