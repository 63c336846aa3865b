import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.features.runtime.batching import Batcher


def submitted_together(arrays, batch_size, cancelled=()):
    """The futures, and the size of each batch that ran. The network doubles, and fails on a negative."""
    sizes, all_waiting = [], threading.Event()

    def forward(rows):
        sizes.append(len(rows))
        if (rows < 0).any():
            raise RuntimeError("a bad picture")
        return 2 * rows

    with ThreadPoolExecutor(1) as worker:
        worker.submit(all_waiting.wait)
        futures = list(map(Batcher(forward, worker, batch_size).submit, arrays))
        for index in cancelled:
            futures[index].cancel()
        all_waiting.set()
    return futures, sizes


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 8), min_size=1))
def test_each_video_gets_its_own_rows_from_as_few_batches_as_their_order_allows(lengths):
    arrays = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
    futures, sizes = submitted_together(arrays, batch_size=8)
    assert [future.result().tolist() for future in futures] == [(2 * array).tolist() for array in arrays]
    assert max(sizes) <= 8
    assert all(np.add(sizes[:-1], sizes[1:]) > 8)


def test_a_bad_or_cancelled_video_harms_none_in_its_batch():
    (first, bad, _, last), sizes = submitted_together(np.array([[1], [-1], [2], [3]]), 8, cancelled=[2])
    assert sizes == [3, 1, 1, 1]
    assert (first.result(), last.result()) == (2, 6)
    assert isinstance(bad.exception(), RuntimeError)
