"""Faults of the storage, for which no video is to blame: a bucket that stops answering, or a full disk."""

from __future__ import annotations

import errno
import functools
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from adsray.core.errors import AdsrayError

if TYPE_CHECKING:
    from adsray.core.storage import Address

PATIENCE_S = 120.0
_PAUSE_S = 1.0
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)

Rest = ParamSpec("Rest")
Answer = TypeVar("Answer")

logger = logging.getLogger(__name__)
_known_protocols: set[str] = set()


class OutageError(AdsrayError):
    """The storage does not answer. That is no one video's fault, so it ends the run."""


class DiskFullError(OutageError):
    """Unlike other outages, it does not pass by itself."""


def is_outage(error: BaseException) -> bool:
    """Whether the same request may succeed later."""
    import aiohttp
    import requests
    from botocore import exceptions as boto

    cut_off = (
        *(aiohttp.ClientConnectionError, aiohttp.ClientPayloadError),
        *(boto.ConnectionError, boto.HTTPClientError, boto.IncompleteReadError),
        *(requests.ConnectionError, requests.Timeout),  # gcsfs makes a 502 into the first.
        *(ConnectionError, TimeoutError),
    )
    for cause in _causes(error):
        if isinstance(cause, boto.ClientError):
            return cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode") in _PASSING_STATUSES
        # aiohttp's errors have a `status`, and those of gcsfs and Google's other clients a `code`.
        if (getattr(cause, "status", None) or getattr(cause, "code", None)) in _PASSING_STATUSES:
            return True
    return any(isinstance(cause, cut_off) for cause in _causes(error))


@contextmanager
def reporting_full_disk() -> Iterator[None]:
    """Any library may be the one to meet a full disk, and few say more than an error number."""
    try:
        yield
    except AdsrayError:
        raise
    except Exception as error:
        if not any(map(_is_lack_of_space, _causes(error))):
            raise
        raise DiskFullError(
            "there is no space left on the disk. Free some or, if it is the temporary folder that is full, "
            "set TMPDIR to a folder with room"
        ) from error


def _is_lack_of_space(error: BaseException) -> bool:
    # Libraries that are not written in Python pass on the system's words without its number.
    words = (os.strerror(errno.ENOSPC), "No usable temporary directory")
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or any(
        w in str(error) for w in words
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def expect_answers(address: Address) -> None:
    """This kind of storage is set up rightly, so from now on its silence is an outage."""
    _known_protocols.add(_protocol(address))


def patient(
    request: Callable[Concatenate[Address, Rest], Answer],
) -> Callable[Concatenate[Address, Rest], Answer]:
    """Repeat a request during an outage, since botocore and s3fs give up within a second.

    Storage that has never answered is misnamed, and fails at once.
    """

    @functools.wraps(request)
    def repeated(address: Address, /, *arguments: Rest.args, **options: Rest.kwargs) -> Answer:
        deadline = None
        while True:
            try:
                answer = request(address, *arguments, **options)
            except OutageError as error:
                deadline = _wait(address, error, deadline)
            else:
                expect_answers(address)
                return answer

    return repeated


def _protocol(address: Address) -> str:
    return os.fspath(address).rpartition("://")[0]


def _wait(address: Address, error: OutageError, deadline: float | None) -> float:
    if isinstance(error, DiskFullError) or _protocol(address) not in _known_protocols:
        raise error
    if deadline is None:
        logger.warning("%s. Trying again for %g s.", error, PATIENCE_S)
        deadline = time.monotonic() + PATIENCE_S
    if time.monotonic() > deadline:
        raise OutageError(f"{error}. Gave up after {PATIENCE_S:g} s") from error
    time.sleep(_PAUSE_S)
    return deadline
