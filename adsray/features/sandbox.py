"""Runs a generator in a child process, so that a file that hangs or crashes the decoder costs no more."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, TypeVar

from adsray.core.errors import AdsrayError, VideoError

Item = TypeVar("Item")
PATIENCE_S = 120.0


class Sandbox:
    """The child lives from call to call, so what it has loaded stays loaded. One call at a time.

    It is not started by `multiprocessing`, which would run the user's script again, or fork threads.
    """

    def __init__(self, patience_s: float = PATIENCE_S) -> None:
        self._patience_s = patience_s
        self._child: Any = None
        self._in_a_call = False

    def stream(self, generator: Callable[..., Iterable[Item]], *arguments: object) -> Iterator[Item]:
        # A call that was not read to its end would pass its remaining items to this one.
        if self._child is None or self._in_a_call or self._child.poll() is not None:
            self._start()
        self._in_a_call = True
        _send(self._child.stdin, (generator, arguments))
        while (message := self._receive())[0] == "item":
            yield message[1]
        self._in_a_call = False
        if message[0] == "error":
            raise message[1]

    def close(self) -> None:
        if self._child is not None:
            with suppress(BrokenPipeError), self._child:
                self._child.kill()
            self._child = None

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


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve_parent() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What libraries print must not land among the replies.
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[calls], daemon=True).start()
    while True:
        generator, arguments = calls.get()
        try:
            for item in generator(*arguments):
                _send(replies, ("item", item))
            _send(replies, ("done", None))
        except AdsrayError as error:
            _send(replies, ("error", error))
        except Exception as error:
            traceback.print_exc()
            _send(replies, ("error", VideoError("crashed", f"reading failed with {error!r}")))


def _listen(calls: queue.SimpleQueue[Any]) -> None:
    """Ends the child with its parent, even while the decoder hangs."""
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve_parent()
