"""Addresses: a local path or any fsspec URL, such as s3://bucket/key."""

import io
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import fsspec
import platformdirs
from fsspec.implementations.local import LocalFileSystem

from adsray.core.errors import AdsrayError
from adsray.core.outages import DiskFullError, OutageError, is_outage, patient, reporting_full_disk

Address = str | os.PathLike[str]
_NOTE = "adsray"


def locate(address: Address) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system that holds an address, and the path within it."""
    # `fsspec.url_to_fs` would cut a name at `::`, and take one that starts with `data:` for a URL.
    url = os.fspath(address) if "://" in os.fspath(address) else f"file://{os.fspath(address)}"
    try:
        kind = fsspec.get_filesystem_class(url.partition("://")[0])
        # Other processes write to the same buckets, so a remembered listing would be stale.
        return kind(use_listings_cache=False, **kind._get_kwargs_from_urls(url)), kind._strip_protocol(url)
    except (ValueError, ImportError) as error:
        raise AdsrayError(f"{address}: {error}") from error


def absolute(address: Address) -> str:
    """The same address in a form that means the same in any working directory."""
    files, path = locate(address)
    return path if isinstance(files, LocalFileSystem) else files.unstrip_protocol(path)


def is_local(address: Address) -> bool:
    return isinstance(locate(address)[0], LocalFileSystem)


def join(address: Address, *names: str) -> str:
    return "/".join([os.fspath(address).rstrip("/"), *names])


@contextmanager
def opened(address: Address, verb: str) -> Iterator[tuple[fsspec.AbstractFileSystem, str]]:
    """As `locate`, and what goes wrong inside names the address."""
    try:
        with reporting_full_disk():
            yield locate(address)
    except DiskFullError as error:
        raise DiskFullError(f"{address}: cannot be {verb}: {error}") from error
    except AdsrayError:
        raise
    except FileNotFoundError as error:
        raise AdsrayError(f"{address}: no such file or folder") from error
    except Exception as error:  # Each kind of file system has errors of its own, with no common base.
        reason = getattr(error, "strerror", None) or str(error) or repr(error)
        message = f"{address}: cannot be {verb}: {reason}"
        if is_local(address):
            raise AdsrayError(message) from error
        if isinstance(error, PermissionError):
            message += ". Check the credentials, and what they allow"
        raise (OutageError if is_outage(error) else AdsrayError)(message) from error


@patient
def exists(address: Address) -> bool:
    # fsspec's own `exists` answers no when the storage cannot be reached.
    with opened(address, "reached") as (files, path), suppress(FileNotFoundError, NotADirectoryError):
        return bool(files.info(path))
    return False


@patient
def list_names(folder: Address) -> list[str]:
    """The sorted names in a folder, or none if it does not exist."""
    with opened(folder, "listed") as (files, path), suppress(FileNotFoundError):
        return sorted(entry.rstrip("/").rpartition("/")[2] for entry in files.ls(path, detail=False))
    return []


@patient
def size_bytes(address: Address) -> int:
    """Zero where the storage does not tell."""
    with opened(address, "read") as (files, path):
        return files.size(path) or 0


@patient
def read_bytes(address: Address) -> bytes:
    with opened(address, "read") as (files, path):
        # Otherwise s3fs spends a request on the size, to see whether it can read in parts.
        return files.cat_file(path, **({"max_concurrency": 1} if "s3" in files.protocol else {}))


@patient
def download(address: Address, file: Path) -> None:
    with opened(address, "read") as (files, path):
        files.get_file(path, str(file))


@patient
def write_bytes(address: Address, content: bytes) -> None:
    """Write a whole file or nothing. Object stores do that themselves; a disk needs a rename."""
    with opened(address, "written") as (files, path):
        if isinstance(files, LocalFileSystem):
            _replace(Path(path), io.BytesIO(content))
        else:
            files.pipe_file(path, content)


@patient
def upload(address: Address, file: Path, note: str = "") -> None:
    """As `write_bytes`, for a file that may not fit in memory. S3 and most Linux disks keep the note."""
    with opened(address, "written") as (files, path), file.open("rb") as content:
        if isinstance(files, LocalFileSystem):
            _replace(Path(path), content, note)
        else:
            files.put_file(str(file), path, **({"Metadata": {_NOTE: note}} if "s3" in files.protocol else {}))


@patient
def read_note(address: Address) -> str | None:
    with opened(address, "read") as (files, path):
        if isinstance(files, LocalFileSystem) and sys.platform == "linux":
            with suppress(OSError):
                return os.getxattr(path, f"user.{_NOTE}").decode(errors="replace")
        return files.metadata(path).get(_NOTE) if "s3" in files.protocol else None


def is_stream(address: Address) -> bool:
    """A pipe, a device, or a file that the shell has opened, as in `--out /dev/stdout >> log`."""
    if not is_local(address):
        return False
    with opened(address, "reached") as (_, path):
        is_special = Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())
    return is_special or bool(re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", path))


def _replace(target: Path, content: BinaryIO, note: str = "") -> None:
    if is_stream(target):
        with target.open("ab") as stream:
            shutil.copyfileobj(content, stream)
        return
    target = target.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            _copy_access(target, partial)  # First, so that nobody else can read it meanwhile.
            if note and sys.platform == "linux":
                with suppress(OSError):
                    os.setxattr(partial, f"user.{_NOTE}", note.encode())
            shutil.copyfileobj(content, file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _copy_access(old: Path, new: Path) -> None:
    """The mode, access list, group and owner, as far as the disk has them and this user may give them."""
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)
        if sys.platform != "win32":
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)


@patient
def remove(address: Address) -> None:
    with opened(address, "removed") as (files, path):
        files.rm_file(path)


def check_writable(folder: Address) -> None:
    """Find out before long work, not after it."""
    if "/runtime_resources/working_dir_files/" in absolute(folder):
        raise AdsrayError(f"{folder}: Ray deletes a job's folder when the job ends. Write to a bucket")
    probe = join(folder, f".{uuid.uuid4().hex}.probe")
    write_bytes(probe, b"")
    remove(probe)


def cache_folder() -> Path:
    """Where adsray keeps what it can make again."""
    return Path(os.environ.get("ADSRAY_CACHE") or platformdirs.user_cache_dir("adsray"))
