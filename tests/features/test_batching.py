import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.features.runtime import Batcher


def submitted_together(arrays, batch_size):
    """The futures, and the size of each batch that ran. The network doubles, and fails on a negative."""
    sizes, all_waiting = [], threading.Event()

    def forward(rows):
        sizes.append(len(rows))
        if (rows < 0).any():
            raise RuntimeError("a bad picture")
        return 2 * rows

    with ThreadPoolExecutor(1) as worker, ThreadPoolExecutor(len(arrays)) as videos:
        worker.submit(all_waiting.wait)
        batcher = Batcher(forward, worker, batch_size)
        futures = [videos.submit(batcher, array) for array in arrays]
        while len(batcher._waiting) < sum(map(len, arrays)):
            time.sleep(0.001)
        all_waiting.set()
    return futures, sizes


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(1, 12), min_size=1))
def test_each_video_gets_its_own_rows_from_full_batches(lengths):
    arrays = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
    futures, sizes = submitted_together(arrays, batch_size=8)
    assert [future.result().tolist() for future in futures] == [(2 * array).tolist() for array in arrays]
    assert set(sizes[:-1]) <= {8}


def test_no_video_waits_for_ever_once_the_workers_are_shut_down():
    def forward(rows):
        time.sleep(0.001)
        return rows

    for _ in range(20):
        workers, videos = ThreadPoolExecutor(2), ThreadPoolExecutor(8)
        batcher = Batcher(forward, workers, batch_size=1)
        futures = [videos.submit(batcher, np.arange(200)) for _ in range(8)]
        time.sleep(0.03)
        workers.shutdown(cancel_futures=True)
        assert all(isinstance(each.exception(30), CancelledError | RuntimeError | None) for each in futures)


def test_a_bad_video_harms_none_in_its_batch():
    (first, bad, last), sizes = submitted_together(np.array([[1], [-1], [3]]), 8)
    assert sizes == [3, 1, 1, 1]
    assert (first.result(), last.result()) == (2, 6)
    assert isinstance(bad.exception(), RuntimeError)
