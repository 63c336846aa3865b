"""Runs a generator in a child process, so that a file that hangs or crashes the decoder costs no more."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

from adsray.core.errors import AdsrayError, VideoError
from adsray.core.outages import reporting_full_disk

Item = TypeVar("Item")
PATIENCE_S = 120.0
_MOST_ITEMS_AHEAD = 64
"""How far the child may work on while its parent is busy with other things, such as loading."""


class Sandbox:
    """The child lives from call to call, so what it has loaded stays loaded. One call at a time.

    It is not started by `multiprocessing`, which would run the user's script again, or fork threads.
    """

    def __init__(self, patience_s: float = PATIENCE_S) -> None:
        self._patience_s = patience_s
        self._child: Any = None
        self._in_a_call = False

    def stream(self, generator: Callable[..., Iterable[Item]], *arguments: object) -> Iterator[Item]:
        """The child sets to work at once, not only when the first item is asked for."""
        # A call that was not read to its end would pass its remaining items to this one.
        if self._child is None or self._in_a_call or self._child.poll() is not None:
            self._start()
        self._in_a_call = True
        with suppress(OSError):  # A child that has just died is reported when it does not reply.
            _send(self._child.stdin, _pickled((generator, arguments)))
        return self._items()

    def _items(self) -> Iterator[Any]:
        while (message := self._receive())[0] == "item":
            yield message[1]
        self._in_a_call = False
        if message[0] == "error":
            raise message[1]

    def close(self) -> None:
        if self._child is not None:
            with suppress(OSError), self._child:
                self._child.kill()

    def _start(self) -> None:
        self.close()
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            process_group=0 if os.name == "posix" else None,  # Ctrl-C is the parent's to handle.
        )

    def _receive(self) -> tuple[str, Any]:
        timed_out = threading.Event()

        def give_up() -> None:
            timed_out.set()
            self._child.kill()

        watchdog = threading.Timer(self._patience_s, give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            return pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            if timed_out.is_set():
                raise VideoError("timeout", f"the decoder hung for {self._patience_s:g} s") from None
            raise VideoError("crashed", f"the decoder crashed with status {self._child.wait()}") from None
        finally:
            watchdog.cancel()


class Sandboxes:
    """A pool of children. Each starts when it is first borrowed."""

    def __init__(self, count: int) -> None:
        self._all = [Sandbox() for _ in range(count)]
        self._idle: queue.LifoQueue[Sandbox] = queue.LifoQueue()  # The last one used has the warmest caches.
        self._closed = False
        for sandbox in self._all:
            self._idle.put(sandbox)

    @contextmanager
    def borrowed(self) -> Iterator[Sandbox]:
        sandbox = self._idle.get()
        try:
            if self._closed:
                raise CancelledError
            yield sandbox
        finally:
            self._idle.put(sandbox)

    def run_in_each(self, generator: Callable[..., Iterable[object]], *arguments: object) -> None:
        with ThreadPoolExecutor(len(self._all)) as pool:
            list(pool.map(lambda sandbox: list(sandbox.stream(generator, *arguments)), self._all))

    def close(self) -> None:
        """Calls that are under way fail at once, so that an interruption waits for no decoder."""
        self._closed = True
        for sandbox in self._all:
            sandbox.close()


def _pickled(message: object) -> bytes:
    return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(message)
    pipe.flush()


def _serve_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no process group to shield it.
    inward, outward = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # On Windows, a pending read of it can stall an import.
    os.dup2(2, 1)  # What libraries print must not land among the replies.
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    replies: queue.Queue[bytes] = queue.Queue(_MOST_ITEMS_AHEAD)
    threading.Thread(target=_listen, args=[calls, inward], daemon=True).start()
    threading.Thread(target=_reply, args=[replies, outward], daemon=True).start()
    while True:
        generator, arguments = calls.get()
        try:
            with reporting_full_disk():
                for item in generator(*arguments):
                    replies.put(_pickled(("item", item)))
            replies.put(_pickled(("done", None)))
        except AdsrayError as error:
            replies.put(_pickled(("error", error)))
        except Exception as error:
            traceback.print_exc()
            replies.put(_pickled(("error", VideoError("crashed", f"reading failed with {error!r}"))))


def _reply(replies: queue.Queue[bytes], pipe: IO[bytes]) -> None:
    with suppress(OSError):  # The parent has gone.
        while True:
            _send(pipe, replies.get())


def _listen(calls: queue.SimpleQueue[Any], pipe: IO[bytes]) -> None:
    """Ends the child with its parent, even while the decoder hangs."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve_parent()
