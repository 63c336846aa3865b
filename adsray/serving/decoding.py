"""The first stage for several requests at once. It is told what to make, and knows no model."""

import asyncio
import math
import os
import queue
import sys
import tempfile
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from adsray.core.errors import VideoError
from adsray.core.sandbox import Sandbox
from adsray.features.prepare import ClipPicture, Order, Prepared, load_models, prepare
from adsray.media.types import Reader
from adsray.serving.jobs import Video

Progress = list[Prepared] | VideoError
"""Empty when the video's turn has come. An error is sent as a value, which Ray leaves as it is."""
Decode = Callable[[Video, Order, Reader], AsyncGenerator[Progress, None]]
GRACE_S = 2.0
"""How long a video that nobody waits for may go on. A new child process costs about as much."""
_PICTURES_PER_MESSAGE = 4


class Decoding:
    """A child process for each thread, and one video in each. The others wait in the order they came."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="decode")
        self._sandboxes = [Sandbox() for _ in range(threads)]
        self._idle: queue.LifoQueue[Sandbox] = queue.LifoQueue()  # The last one used has the warmest caches.
        for sandbox in self._pool.map(_warmed, self._sandboxes):
            self._idle.put(sandbox)

    async def decode(self, video: Video, order: Order, reader: Reader) -> AsyncGenerator[Progress, None]:
        loop = asyncio.get_running_loop()
        outbox: asyncio.Queue[Progress | None] = asyncio.Queue()
        give_up_at = math.inf

        def work() -> None:
            with self._borrowed() as sandbox:
                for progress in self._progress(sandbox, video, order, reader):
                    if time.monotonic() > give_up_at:
                        sandbox.close()
                        break
                    loop.call_soon_threadsafe(outbox.put_nowait, progress)

        working = loop.run_in_executor(self._pool, work)
        working.add_done_callback(lambda _: outbox.put_nowait(None))
        try:
            while (progress := await outbox.get()) is not None:
                yield progress
            await working
        finally:
            working.cancel()
            give_up_at = time.monotonic() + GRACE_S

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for sandbox in self._sandboxes:
            sandbox.close()

    @contextmanager
    def _borrowed(self) -> Iterator[Sandbox]:
        sandbox = self._idle.get()
        try:
            yield sandbox
        finally:
            self._idle.put(sandbox)

    def _progress(self, sandbox: Sandbox, video: Video, order: Order, reader: Reader) -> Iterator[Progress]:
        items: list[Prepared] = []
        yield []
        try:
            with _saved(video) as path:
                for item in sandbox.stream(prepare, path, order, reader, self._threads):
                    items.append(item)
                    if len(items) == _PICTURES_PER_MESSAGE or not isinstance(item, ClipPicture):
                        yield items
                        items = []
        except VideoError as error:
            yield VideoError(error.code, error.message)  # Without the traceback, which holds pictures.


def _warmed(sandbox: Sandbox) -> Sandbox:
    list(sandbox.stream(load_models))
    return sandbox


@contextmanager
def _saved(video: Video) -> Iterator[Path]:
    """On Linux the file has no name, so that not even a replica that is killed can leave it behind."""
    nameless = sys.platform == "linux"
    with (tempfile.TemporaryFile if nameless else tempfile.NamedTemporaryFile)() as file:
        video.copy_to(file)
        file.flush()
        yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}" if nameless else file.name)
