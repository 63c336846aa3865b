"""Sends items through stages on Ray Data. A stage is a pool of actors that load their models once."""

import logging
import pickle
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray.data

from adsray.core.errors import AdsrayError
from adsray.core.outages import expect_answers
from adsray.distributed.capacity import memory_to_ask
from adsray.features.store import FORMAT, Store

MOST_BLOCKS = 20_000
"""A block is what an actor is handed, and what a lost one costs. The driver makes each by itself."""
_RETRIES = 32
"""Ray Data's own default has no limit. Until Ray finds a node dead, which may take a minute, a block
that was on it spends one every few seconds."""


class Stage(ABC):
    """The dashboard shows a stage under its class's name.

    A row holds one pickled item, or an error that is no one video's fault and so ends the run.
    """

    def __init__(self, store: Store, *arguments: Any) -> None:
        self.store = store
        self._fault: AdsrayError | None = None
        expect_answers(store.address)  # The driver has had some.
        try:
            if not FORMAT.marks(store.address):
                raise AdsrayError(
                    f"a worker cannot see {store.address}. On a cluster, keep the store in a bucket"
                )
            self.load(*arguments)
        except AdsrayError as error:
            self._fault = error  # Raised here, it would reach the user as an actor's death.

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        [item] = map(pickle.loads, batch["pickled"])
        if not (self._fault or isinstance(item, AdsrayError)):
            try:
                item = self.work(item)
            except AdsrayError as error:
                self._fault = error  # The rest of the block need not wait for the same fault.
        return {"pickled": np.array([pickle.dumps(self._fault or item)], object)}

    @abstractmethod
    def load(self, *arguments: Any, **options: Any) -> None: ...

    @abstractmethod
    def work(self, item: Any) -> Any: ...


@dataclass(frozen=True)
class Pool:
    stage: type[Stage]
    most_actors: int
    memory_bytes: int
    """Asked of Ray for each actor, so that a machine with many cores and little memory starts fewer."""
    cpus: float = 1
    gpus: float = 0


def through_actors(
    name: str,
    items: Sequence[Any],
    pools: Sequence[Pool],
    arguments: tuple[Store, *tuple[Any, ...]],
    *,
    blocks: int,
    in_order: bool = False,
) -> Iterator[Any]:
    """What the last stage makes of each item. `items` are cut into `blocks` runs of neighbours."""
    _quieten_ray_data()
    rows: ray.data.Dataset = ray.data.from_items(
        [{"pickled": pickle.dumps(item)} for item in items], override_num_blocks=blocks
    )
    rows.set_name(name)
    rows.context.execution_options.preserve_order = in_order
    for pool in pools:
        rows = _mapped(rows, pool, arguments, blocks)
    for batch in rows.iter_batches(batch_size=None, prefetch_batches=0):
        for item in map(pickle.loads, batch["pickled"]):
            if isinstance(item, AdsrayError):
                raise item
            yield item


def _mapped(rows: ray.data.Dataset, pool: Pool, arguments: tuple[Any, ...], blocks: int) -> ray.data.Dataset:
    actors = min(pool.most_actors, blocks)
    return rows.map_batches(
        pool.stage,
        batch_size=1,
        fn_constructor_args=arguments,
        compute=ray.data.ActorPoolStrategy(
            min_size=1,
            max_size=actors,
            initial_size=actors,
            # A second block hides Ray's pause between two, but in a short job it may wait
            # behind a long one while another actor is idle.
            max_tasks_in_flight_per_actor=1 if blocks < 16 * actors else 2,
        ),
        num_cpus=pool.cpus,
        num_gpus=pool.gpus,
        memory=memory_to_ask(pool.memory_bytes),
        max_task_retries=_RETRIES,
    )


def _quieten_ray_data() -> None:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # Retries have no other way in.
