"""The pipeline's first stage for several requests at once. It is told what is needed, and knows no model."""

import asyncio
import math
import os
import sys
import tempfile
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from adsray.core.errors import VideoError
from adsray.core.sandbox import Sandbox, Sandboxes
from adsray.features.decoding import Decoded, Needs, decode, load_scanners
from adsray.features.extractors.scanned import Captions
from adsray.serving.backend import Video

Piece = Decoded | VideoError
"""The first is empty, and says that the video's turn has come. Ray passes an error on as a value."""
Decode = Callable[[Video, Needs], AsyncGenerator[Piece, None]]
GRACE_S = 2.0
"""How long a video that nobody waits for may go on. A new child process costs about as much."""


class DecoderPool:
    """A child process for each thread, and one video in each. The others wait in the order they came."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="decode")
        self._sandboxes = Sandboxes(threads)
        self._sandboxes.run_in_each(load_scanners, Needs.of([Captions()], "pyav"))

    async def decode(self, video: Video, needs: Needs) -> AsyncGenerator[Piece, None]:
        loop = asyncio.get_running_loop()
        outbox: asyncio.Queue[Piece | None] = asyncio.Queue()
        give_up_at = math.inf

        def work() -> None:
            with self._sandboxes.borrowed() as sandbox:
                for piece in self._pieces(sandbox, video, needs):
                    if time.monotonic() > give_up_at:
                        sandbox.close()
                        break
                    loop.call_soon_threadsafe(outbox.put_nowait, piece)

        working = loop.run_in_executor(self._pool, work)
        working.add_done_callback(lambda _: outbox.put_nowait(None))
        try:
            while (piece := await outbox.get()) is not None:
                yield piece
            await working
        finally:
            working.cancel()
            give_up_at = time.monotonic() + GRACE_S

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._sandboxes.close()

    def _pieces(self, sandbox: Sandbox, video: Video, needs: Needs) -> Iterator[Piece]:
        yield Decoded()
        try:
            with _saved(video) as path:
                yield from sandbox.stream(decode, path, needs, self._threads)
        except VideoError as error:
            yield VideoError(error.code, error.message)  # Without the traceback, which holds pictures.


@contextmanager
def _saved(video: Video) -> Iterator[Path]:
    """On Linux the file has no name, so that not even a replica that is killed can leave it behind."""
    if sys.platform == "linux":
        with tempfile.TemporaryFile() as file:
            video.copy_to(file)
            file.flush()
            yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")
    else:  # On Windows, another process can open a temporary file only once it is closed.
        with tempfile.TemporaryDirectory(prefix="adsray-", ignore_cleanup_errors=True) as scratch:
            with (path := Path(scratch, "video")).open("wb") as named:
                video.copy_to(named)
            yield path
