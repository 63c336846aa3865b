"""What passes between the deployments. They share no disk, so a video travels in Ray's object store."""

import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Literal, NamedTuple, Protocol

from adsray.core import storage
from adsray.core.errors import AdsrayError, VideoError
from adsray.core.outages import DiskFullError
from adsray.core.results import Result
from adsray.serving.schemas import Identity

CHUNK_BYTES = 8 * 2**20
Chunk = Callable[[], bytes]
Task = Literal["analysis", "structure", "interestingness"]


@dataclass(frozen=True)
class Upload:
    chunks: Sequence[Chunk]

    def copy_to(self, file: IO[bytes]) -> None:
        for chunk in self.chunks:
            file.write(chunk())


@dataclass(frozen=True)
class BucketObject:
    address: str
    max_bytes: int

    def copy_to(self, file: IO[bytes]) -> None:
        try:
            with storage.opened(self.address, "read") as (files, path), files.open(path) as source:
                if source.size > self.max_bytes:
                    raise VideoError("too_large", f"the object is over the limit of {self.max_bytes:,} bytes")
                shutil.copyfileobj(source, file, CHUNK_BYTES)
        except (VideoError, DiskFullError):
            raise
        except AdsrayError as error:
            if isinstance(error.__cause__, FileNotFoundError):
                raise VideoError("not_found", "there is no such object") from error
            raise VideoError("unavailable", f"the object cannot be read: {error.__cause__}") from error


Video = Upload | BucketObject


class AnalysisRequest(NamedTuple):
    name: str
    video: Video
    description: str
    task: Task


class Answer(NamedTuple):
    result: Result
    model_id: str
    seconds_by_stage: dict[str, float]


class Backend(Protocol):
    """What the HTTP interface needs of the deployments behind it."""

    def keep(self, content: bytes) -> Chunk:
        """Puts a piece of an upload where a decoder can get it, for as long as the result is held."""

    async def answer(self, request: AnalysisRequest) -> Answer: ...

    async def identity(self) -> Identity: ...

    async def is_ready(self) -> bool: ...

    def record_queue_depth(self, videos: int) -> None: ...

    def record_answer(self, outcome: str, model_id: str, seconds_by_stage: Mapping[str, float]) -> None: ...


class Stopwatch:
    """Each stage lasts from the end of the one before, so they add up to the whole."""

    def __init__(self) -> None:
        self.seconds_by_stage: dict[str, float] = {}
        self._last = time.monotonic()

    def end(self, stage: str) -> None:
        now = time.monotonic()
        self.seconds_by_stage[stage], self._last = now - self._last, now
