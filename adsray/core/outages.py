"""Waits for a bucket that has stopped answering. botocore and s3fs give up on one within a second."""

from __future__ import annotations

import functools
import logging
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from fsspec.utils import get_protocol

from adsray.core.errors import AdsrayError

if TYPE_CHECKING:
    from adsray.core.storage import Address

PATIENCE_S = 120.0
_PAUSE_S = 1.0

Rest = ParamSpec("Rest")
Answer = TypeVar("Answer")

logger = logging.getLogger(__name__)
_known_protocols: set[str] = set()


class OutageError(AdsrayError):
    """The storage does not answer. That is no one video's fault, so it ends the run."""


def is_outage(error: BaseException) -> bool:
    """Whether the same request may succeed later. s3fs passes on botocore's errors, or chains them."""
    import aiohttp
    from botocore import exceptions as boto

    if isinstance(answer := error.__cause__, boto.ClientError):
        status = answer.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        return status in (429, 500, 502, 503, 504)
    cut_off = (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, boto.IncompleteReadError)
    return isinstance(
        error, (*cut_off, boto.ConnectionError, boto.HTTPClientError, ConnectionError, TimeoutError)
    )


def expect_answers(address: Address) -> None:
    """This kind of storage is set up rightly, so from now on its silence is an outage."""
    _known_protocols.add(get_protocol(os.fspath(address)))


def patient(
    request: Callable[Concatenate[Address, Rest], Answer],
) -> Callable[Concatenate[Address, Rest], Answer]:
    """Repeat a request during an outage. Storage that has never answered is misnamed, and fails at once."""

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


def _wait(address: Address, error: OutageError, deadline: float | None) -> float:
    if get_protocol(os.fspath(address)) not in _known_protocols:
        raise error
    if deadline is None:
        logger.warning("%s. Trying again for %g s.", error, PATIENCE_S)
        deadline = time.monotonic() + PATIENCE_S
    if time.monotonic() > deadline:
        raise OutageError(f"{error}. Gave up after {PATIENCE_S:g} s") from error
    time.sleep(_PAUSE_S)
    return deadline
