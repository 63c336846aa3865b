"""Which objects a caller may name: only those below a folder in a bucket that the operator allows."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

_IN_A_BUCKET = re.compile(r"(s3|gs)://[a-z0-9][a-z0-9._-]*(/.*)?")
# fsspec chains file systems at `::`, and s3fs reads a version after `?`.
_NOT_A_PLAIN_NAME = re.compile(r"::|[?\\\x00-\x1f]")


def is_allowed(address: str, prefixes: Iterable[str]) -> bool:
    return _is_plain(address) and address.startswith(tuple(prefixes))


def _is_plain(address: str) -> bool:
    """Nothing on the way to the bucket could take it for another address."""
    if not _IN_A_BUCKET.fullmatch(address) or _NOT_A_PLAIN_NAME.search(address):
        return False
    return not {"", ".", ".."} & set(address.partition("://")[2].split("/"))


def _as_folder(prefix: str) -> str:
    """With a slash at its end, so that s3://ads does not allow s3://ads-private."""
    if "*" in prefix or not _is_plain(prefix.removesuffix("/")):
        raise ValueError(f"{prefix!r} is not a bucket or a folder in one, such as s3://ads/in")
    return f"{prefix.removesuffix('/')}/"


Prefix = Annotated[str, AfterValidator(_as_folder)]
