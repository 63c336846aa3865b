"""Addresses: a local path or any fsspec URL, such as s3://bucket/key."""

import os
import uuid
from pathlib import Path

import fsspec
import platformdirs
from fsspec.implementations.local import LocalFileSystem

from adsray.core.errors import AdsrayError

Address = str | os.PathLike[str]


def locate(address: Address) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system that holds an address, and the path within it."""
    # Other processes write to the same buckets, so a remembered listing would be stale.
    return fsspec.url_to_fs(os.fspath(address), use_listings_cache=False)


def absolute(address: Address) -> str:
    """The same address in a form that means the same in any working directory."""
    files, path = locate(address)
    return path if isinstance(files, LocalFileSystem) else files.unstrip_protocol(path)


def is_local(address: Address) -> bool:
    return isinstance(locate(address)[0], LocalFileSystem)


def join(address: Address, *names: str) -> str:
    return "/".join([os.fspath(address).rstrip("/"), *names])


def exists(address: Address) -> bool:
    files, path = locate(address)
    return files.exists(path)


def list_names(folder: Address) -> list[str]:
    """The sorted names in a folder, or none if it does not exist."""
    files, path = locate(folder)
    try:
        return sorted(entry.rstrip("/").rpartition("/")[2] for entry in files.ls(path, detail=False))
    except FileNotFoundError:
        return []


def read_bytes(address: Address) -> bytes:
    files, path = locate(address)
    try:
        return files.cat_file(path)
    except FileNotFoundError:
        raise AdsrayError(f"{address}: no such file") from None
    except OSError as error:
        raise AdsrayError(f"{address}: cannot be read: {error.strerror or error}") from error


def write_bytes(address: Address, content: bytes) -> None:
    """Write a whole file or nothing. Object stores do that themselves; a disk needs a rename."""
    files, path = locate(address)
    try:
        if isinstance(files, LocalFileSystem):
            partial = Path(path).with_name(f".{uuid.uuid4().hex}.partial")
            partial.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content)
            partial.replace(path)
        else:
            files.pipe_file(path, content)
    except OSError as error:
        raise AdsrayError(f"{address}: cannot be written: {error.strerror or error}") from error


def cache_folder() -> Path:
    """Where adsray keeps what it can make again."""
    return Path(os.environ.get("ADSRAY_CACHE") or platformdirs.user_cache_dir("adsray"))
